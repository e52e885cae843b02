"""The clock, sequences and tokens."""

import uuid

from builder import StrictCapture as Capture
from serving.samples import note, notebook, refusal, state_of


def events(first="0b1e7c52-9a44-4c1d-8f6e-2d3a5b7c9e10", second="7f3d2a91-5c68-4e0b-a1d4-6b8c0e2f4a57"):
    old = {"id": first, "name": "launch", "created": "2025-06-01T08:00:00.000Z"}
    new = {"id": second, "name": "party", "created": "2026-01-01T00:00:20.050Z"}
    capture = Capture().get("/events", [old]).get(f"/events/{first}", old).post("/events", {"name": "party"}, new)
    return capture.get(f"/events/{second}", new)


def add_event(episode):
    return episode.request("POST", "/events", {"name": "talk"}).body


def add_note(episode):
    return episode.request("POST", "/notes", {"title": "x"}).body["id"]


def test_the_clock_starts_after_the_last_record_and_moves_a_second_before_each_write():
    environment = events().load()
    episode = environment.episode()
    assert environment.inspect(estimate=False)["write_clock"] == "2026-01-01T00:00:31Z"
    assert [add_event(episode)["created"] for _ in range(2)] == ["2026-01-01T00:00:32.000Z", "2026-01-01T00:00:33.000Z"]


def test_reads_and_refusals_move_neither_the_clock_nor_the_counter():
    environment = events().load()
    episode = environment.episode()
    episode.request("GET", "/events")
    refusal(episode, "POST", "/events", {"name": 7})
    assert add_event(episode) == add_event(environment.episode())


def test_a_reset_restarts_the_clock_and_the_counter():
    episode = events().load().episode()
    first = [add_event(episode), add_event(episode)]
    episode.reset()
    assert [add_event(episode), add_event(episode)] == first
    assert uuid.UUID(first[0]["id"]) != uuid.UUID(first[1]["id"])


def test_a_load_restarts_the_clock_and_skips_the_uuids_that_are_held():
    episode = events().load().episode()
    first = add_event(episode)
    episode.add(episode.get())
    second = add_event(episode)
    assert second["created"] == first["created"] and second["id"] != first["id"]


def test_another_capture_generates_other_uuids():
    longer = events().get("/health", {"up": True})
    assert add_event(events().load().episode())["id"] != add_event(longer.load().episode())["id"]


def test_a_token_keeps_the_recorded_length_and_characters():
    made = add_event(events("k3x9q2mw7z", "p8r4t6vy1n").load().episode())["id"]
    assert len(made) == 10 and made.isalnum() and made == made.lower() and made != "p8r4t6vy1n"


def test_a_sequence_reuses_neither_a_starting_value_nor_a_generated_one():
    episode = notebook().load().episode()
    episode.request("DELETE", "/notes/2")
    assert add_note(episode) == 3
    episode.request("DELETE", "/notes/3")
    assert add_note(episode) == 4


def test_a_reset_and_a_load_restart_the_sequences():
    episode = notebook().load().episode()
    episode.add(state_of(note(40, "loaded")))
    assert add_note(episode) == 41
    episode.add(state_of(note(1, "loaded")))
    assert add_note(episode) == 2
    episode.reset()
    assert add_note(episode) == 3


def test_a_fork_carries_on_the_clock_and_the_sequences():
    episode = notebook().load().episode()
    episode.request("DELETE", f"/notes/{add_note(episode)}")
    assert add_note(episode.fork()) == add_note(episode) == 4
