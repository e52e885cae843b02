from datetime import UTC, datetime

import pytest
from builder import START
from styles.jobs import NEW, Jobs

from statecast.values.clocks import read_clock

MOMENT = datetime(2026, 3, 5, 14, 7, 9, tzinfo=UTC).timestamp()
SPELLINGS = [
    "2026-03-05T14:07:09Z",
    "2026-03-05 14:07:09",
    "2026-03-05T15:07:09.000+0100",
    "2026-03-05 09:07:09-05",
    "2026-03-05 14:07:09 UTC",
    "2026-03-05 19:37:09 +0530",
    "2026-03-05 14:07:09.000 +0000 UTC",
    "2026-03-05 15:07:09.0000000 +01:00",
    "2026-03-05 14:07:09,000",
    "2026-03-05T15:07:09+01:00[Europe/Paris]",
    "2026/03/05 14:07:09 +0000",
    "05.03.2026 14:07:09",
    "20260305T140709Z",
    "Thu, 05 Mar 2026 14:07:09 GMT",
    "Thu, 5 Mar 2026 06:07:09 -0800",
    "Thu, 05 Mar 2026 09:07:09 EST",
    "05 Mar 2026 14:07:09 +0000",
    "Thursday, 05-Mar-26 14:07:09 GMT",
    "Thu Mar  5 14:07:09 2026",
    "Thu Mar 05 14:07:09 +0000 2026",
    "Thu Mar 05 2026 14:07:09 GMT+0000 (Coordinated Universal Time)",
    "Mar 5, 2026, 2:07:09 PM",
    "/Date(1772719629000)/",
    "/Date(1772719629000+0100)/",
    "1772719629",
    "1772719629.000000",
    1772719629,
    1772719629.0,
    1772719629000,
    1772719629000000,
]


@pytest.mark.parametrize("spelled", SPELLINGS)
def test_a_time_is_read_and_written_back_as_it_was_spelled(spelled):
    instant, format_ = read_clock(spelled)
    assert (instant, format_.write(instant)) == (MOMENT, spelled)


@pytest.mark.parametrize(
    "text",
    [
        "1/2/2026 10:00:00",
        "Thu, 31 Feb 2026 14:07:09 GMT",
        "Due Thu, 05 Mar 2026 14:07:09",
        "00:1a:22:33:44:55",
        "/Date(5)/",
    ],
)
def test_what_is_ambiguous_or_no_time_is_not_read_as_one(text):
    assert read_clock(text) is None


@pytest.mark.parametrize(
    "like", ["Thu, 05 Mar 2026 14:07:09 GMT", "/Date(1772719629000)/", "2026-03-05 19:37:09 +0530", "1772719629.000000"]
)
def test_a_write_is_stamped_in_the_applications_spelling(like):
    write = read_clock(like)[1].write

    class Stamped(Jobs):
        def made(self, id_, fields):
            now = write(START.timestamp() + (self._next or -86400 * id_))
            return {"id": id_, **fields, "created": now, "updated": now}

        def changed(self, job, fields):
            return job | fields | {"updated": write(START.timestamp() + self._next)}

    capture = Stamped()
    episode = capture.episode(strict=True)
    created, updated = episode.request("POST", "/api/jobs", NEW), episode.request("PATCH", "/api/jobs/4", {"points": 1})
    for stamp in (created.body["created"], updated.body["updated"]):
        assert write(instant := read_clock(stamp)[0]) == stamp
        assert abs(instant - START.timestamp() - capture._next) < 20
    assert updated.body["created"] == capture.jobs[4]["created"]
