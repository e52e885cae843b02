import pytest
from builder import START, Capture

from statecast.capture import read_capture
from statecast.errors import UsageError

ZERO = START.timestamp()


def ordinals(capture):
    return [record.ordinal for record in capture.records]


def test_records_are_in_start_order_and_keep_their_ordinals():
    capture = Capture().get("/a", {}, at=20).get("/b", {}, at=0).get("/c", {}, at=20).read()
    assert ordinals(capture) == [1, 0, 2]
    assert [record.position for record in capture.records] == [0, 1, 2]


def test_dates_are_compared_as_instants():
    capture = Capture().get("/a", {}).get("/b", {})
    capture.entries[0]["startedDateTime"] = "2026-01-01T00:30:00.123456789Z"
    capture.entries[1]["startedDateTime"] = "2026-01-01T02:00:00.1234567+02:00"
    assert ordinals(capture.read()) == [1, 0]


@pytest.mark.parametrize("date", [None, {}, "yesterday"])
def test_a_missing_start_time_gives_file_order_and_a_clock_from_the_bodies(date):
    capture = Capture().get("/a", {"at": "2026-01-01T00:01:00Z"}, at=20).get("/b", {"id": 1_900_000_000}, at=0)
    capture.entries[1]["startedDateTime"] = date
    read = capture.read()
    assert (ordinals(read), read.timed, read.write_clock) == ([0, 1], False, ZERO + 60)
    assert read.records[0].end < read.records[1].start


def test_one_time_on_every_entry_is_no_time():
    capture = Capture().get("/a", {}, at=0).put("/a", {}, at=0).get("/a", {}, at=0).read()
    assert (ordinals(capture), capture.timed, capture.write_clock) == ([0, 1, 2], False, 0)


def test_the_write_clock_is_the_end_rounded_up():
    assert Capture().get("/a", {}).get("/b", {}, seconds=2.5).read().write_clock == ZERO + 13


def test_an_overlap_of_less_than_the_clocks_tick_is_none():
    first, second, third = (
        Capture().put("/a", {}, seconds=1.0004).get("/a", {}, at=1, seconds=2).get("/b", {}, at=2).read().records
    )
    assert first.end < second.start
    assert second.end > third.start


def test_an_exact_repeat_is_dropped():
    capture = Capture().get("/a", {}, at=0).get("/a", {}, at=0).get("/a", {}).read()
    assert (ordinals(capture), capture.skipped) == ([0, 2], {"repeated entry": 1})


def test_several_files_are_one_timeline(tmp_path):
    late = Capture().get("/a", {}, at=50).get("/b", {}).save(tmp_path / "late.har")
    early = Capture().get("/c", {}).save(tmp_path / "early.har")
    capture = read_capture([late, early])
    assert (ordinals(capture), capture.name) == ([2, 0, 1], "late")


def test_the_evidence_id_depends_on_calls_and_times_alone():
    def evidence(path="/a", answer=(), at=0, **options):
        return Capture().get(path, list(answer), at=at).read(**options).evidence_id

    assert evidence() == evidence(answer=[1]) == evidence(routes=["/{x}"])
    assert len({evidence(), evidence(path="/b"), evidence(at=1)}) == 3
    assert evidence() == "ae5ee0aba8cad4c7366afa3c0e81d009b90db8dea8365c305701336b670ed821"


def two_origins():
    return Capture().get("http://other.test:81/a", {}).get("/a", {}).get("/b", {})


def test_the_primary_origin_has_the_most_json():
    capture = two_origins().read()
    assert (capture.origin, capture.skipped) == ("https://app.test", {"other origin": 1})


@pytest.mark.parametrize("origin", ["http://other.test:81", "other.test:81", "HTTP://Other.test:81/"])
def test_the_origin_option_overrides_it(origin):
    assert ordinals(two_origins().read(origin=origin)) == [0]


def test_an_origin_that_was_not_recorded_lists_those_that_were():
    with pytest.raises(UsageError, match=r"https://app\.test \(2\), http://other\.test:81 \(1\)"):
        two_origins().read(origin="nope.test")


def test_progress_is_reported():
    steps = []
    two_origins().read(progress=steps.append)
    assert steps[0] == "Reading app.har"
