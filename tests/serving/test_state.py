"""data/get, data/add, data/reset and data/diff."""

import json
from pathlib import Path

import pytest
from builder import StrictCapture as Capture
from serving.samples import fresh, ids, note, notebook, state_of

from statecast import StateError, UsageError

FIXTURE = Path(__file__).parents[1] / "fixtures" / "state-v1.json"
MILK = note(1, "milk")
MIB = 1024 * 1024


def shelves():
    def book(id_, shelf):
        return {"id": id_, "shelf_id": shelf, "title": "long title"}

    capture = notebook().get("/shelves/1/books/7", book(7, 1)).get("/shelves/2/books/8", book(8, 2))
    return capture.get("/shelves/1/books", [book(7, 1) | {"title": "long…"}]).load().episode()


def with_entity(**members):
    return state_of() | {"entities": [{"collection": "/notes", "fields": MILK} | members]}


def with_documents(*documents):
    return state_of() | {"documents": list(documents)}


def test_a_state_saved_in_version_1_always_loads():
    episode = shelves()
    episode.add(json.loads(FIXTURE.read_text(encoding="utf-8")))
    assert fresh(episode, "/notes") == [note(2, "eggs", True), note(5, "crème")]
    assert fresh(episode, "/settings") == {"zone": "EET", "rows": 25}
    assert fresh(episode, "/shelves/1/books/9")["title"] == "The whole title"
    assert episode.request("GET", "/shelves/1/books").body[0]["title"] == "The wh…"


def test_the_state_has_the_documented_members(environment, episode):
    assert episode.get() == {
        "format": "statecast-state/v1",
        "state_evidence_id": environment.evidence_id,
        "types": [{"collection_template": "/notes", "id_field": "id"}],
        "entities": [
            {"type": "/notes", "collection": "/notes", "id": str(row["id"]), "fields": row, "record_ordinals": cited}
            for row, cited in [(MILK, [0, 1]), (note(2, "eggs", True), [0, 2])]
        ],
        "documents": [{"path": "/settings", "value": {"zone": "UTC", "rows": 10}}],
    }


def test_written_entities_have_no_citations_and_load_back_unchanged(episode):
    episode.request("POST", "/notes", {"title": "x"})
    episode.request("PATCH", "/notes/1", {"done": True})
    saved = episode.get_json()
    assert ["record_ordinals" in each for each in episode.get()["entities"]] == [False, True, False]
    episode.reset()
    episode.add(json.loads(saved))
    assert episode.get_json() == saved


def test_a_load_replaces_the_entities_and_keeps_omitted_documents_at_their_start(episode):
    episode.request("PATCH", "/settings", {"zone": "EET"})
    episode.add(state_of(note(7, "only")))
    assert ids(episode, "/notes") == [7]
    assert fresh(episode, "/settings")["zone"] == "UTC"


def test_the_concrete_collection_decides_the_type(episode):
    episode.add(with_entity(type="/{anything}/else"))
    assert episode.get()["entities"][0]["type"] == "/notes"


def test_another_captures_state_loads_without_its_citations(episode):
    episode.add(episode.get() | {"state_evidence_id": "0" * 64})
    assert ["record_ordinals" in each for each in episode.get()["entities"]] == [False, False]


def test_an_inspect_report_loads_as_the_starting_state(environment, episode):
    episode.add(environment.inspect(estimate=False))
    assert episode.get() == environment.episode().get()


@pytest.mark.parametrize(
    ("state", "pointer"),
    [
        ([], ""),
        ({}, "/format"),
        ({"format": "statecast-state/v2"}, "/format"),
        ({"format": "statecast-state/v1", "entites": []}, "/entites"),
        (state_of() | {"docments": []}, "/docments"),
        (state_of() | {"entities": {}}, "/entities"),
        (state_of(MILK, MILK | {"id": "1"}), "/entities/1"),
        (state_of({"title": "no id"}), "/entities/0/fields/id"),
        (state_of({"id": True}), "/entities/0/fields/id"),
        (state_of(MILK | {"n": [2**64]}), "/entities/0/fields/n/0"),
        (state_of(MILK | {"a/b": float("inf")}), "/entities/0/fields/a~1b"),
        (state_of(MILK | {"__proto__": {}}), "/entities/0/fields/__proto__"),
        (state_of(MILK | {"title": "\ud800"}), "/entities/0/fields/title"),
        (with_entity(collection="/nothing"), "/entities/0/collection"),
        (with_entity(collection="/notes\ud800"), "/entities/0/collection"),
        (with_entity(fields=[]), "/entities/0/fields"),
        (with_entity(id="2"), "/entities/0/id"),
        (with_entity(id=2**64), "/entities/0/id"),
        (with_entity(feilds={}), "/entities/0/feilds"),
        (with_entity(record_ordinals=[10**18]), "/entities/0/record_ordinals/0"),
        (with_entity(view_fields={"/notes": {"n": float("nan")}}), "/entities/0/view_fields/~1notes/n"),
        (with_documents({"path": "/nothing", "value": 1}), "/documents/0/path"),
        (with_documents({"path": "/settings"}), "/documents/0/value"),
        (with_documents({"path": "/settings", "value": {"n": {1}}}), "/documents/0/value/n"),
        (with_documents(*[{"path": "/settings", "value": {}}] * 2), "/documents/1"),
    ],
)
def test_an_invalid_state_names_its_first_problem_and_changes_nothing(episode, state, pointer):
    episode.request("POST", "/notes", {"title": "kept"})
    before = episode.get_json()
    with pytest.raises(StateError) as caught:
        episode.add(state)
    assert (caught.value.pointer, episode.get_json()) == (pointer, before)
    assert str(caught.value).encode().startswith(pointer.encode())


def test_an_entity_whose_field_disagrees_with_its_collection_is_labelled():
    episode = shelves()
    episode.add(state_of(*[{"id": n, "shelf_id": n, "title": "x"} for n in (1, 2)], collection="/shelves/1/books"))
    assert [episode.request("GET", f"/shelves/1/books/{id_}").stale for id_ in (1, 2)] == [False, True]


def test_a_route_shows_the_common_field_of_a_loaded_entity_that_has_no_view_fields():
    episode, book = shelves(), {"id": 1, "shelf_id": 1, "title": "x"}
    episode.add(state_of(book, collection="/shelves/1/books"))
    assert fresh(episode, "/shelves/1/books") == [book]
    assert "view_fields" not in episode.get()["entities"][0]


def test_nesting_past_the_limit_is_refused(episode):
    deep = json.loads("[" * 128 + "]" * 128)
    episode.add(state_of(MILK | {"deep": deep[0]}))
    with pytest.raises(StateError, match="128 levels"):
        episode.add(state_of(MILK | {"deep": deep}))


def test_the_limit_counts_the_members_that_a_state_may_omit(episode):
    state = state_of(note(1, ""))
    state["entities"][0]["fields"]["title"] = "x" * (32 * MIB - len(json.dumps(state)))
    with pytest.raises(StateError, match="32 MiB"):
        episode.add(state)


def test_the_size_is_never_less_than_what_is_written(episode):
    empty = len(episode.get_json()) - episode.size
    for _ in range(20):
        episode.request("POST", "/notes", {"title": 'é"\n'})
    assert 0 <= episode.size + empty - len(episode.get_json()) < 20 * 10


def test_a_reset_goes_back_to_the_start_even_after_a_load(environment, episode):
    episode.add(state_of())
    episode.reset()
    assert episode.get() == environment.episode().get()


def test_an_episode_started_from_a_state_resets_to_it(environment):
    episode = environment.episode(state_of(note(7, "only")))
    episode.request("DELETE", "/notes/7")
    episode.reset()
    assert ids(episode, "/notes") == [7]
    assert ids(environment.episode(), "/notes") == [1, 2]


def test_the_diff_runs_from_the_last_load(episode):
    episode.add(state_of(MILK, note(2, "eggs"), note(3, "same")))
    episode.request("POST", "/notes", {"title": "x"})
    episode.request("PATCH", "/notes/1", {"done": True})
    episode.request("PATCH", "/notes/3", {"title": "same"})
    episode.request("DELETE", "/notes/2")
    episode.request("PATCH", "/settings", {"zone": "EET"})
    named = {"type": "/notes", "collection": "/notes"}
    assert episode.diff() == {
        "added": [named | {"id": "4", "fields": note(4, "x")}],
        "changed": [
            named | {"id": "1", "before": MILK, "after": note(1, "milk", True)},
            {"path": "/settings", "before": {"zone": "UTC", "rows": 10}, "after": {"zone": "EET", "rows": 10}},
        ],
        "removed": [named | {"id": "2", "fields": note(2, "eggs")}],
    }


def test_a_starting_state_past_the_limit_falls_back_to_replay():
    capture = Capture()
    for id_ in range(1, 6):
        capture.get(f"/notes/{id_}", note(id_, "x " * (7 * MIB // 2)))
    environment = capture.delete("/notes/1").load()
    assert environment.replay_only and "32 MiB" in environment.warnings[0]
    assert environment.episode().request("DELETE", "/notes/1").state["source"] == "recording"
    with pytest.raises(UsageError):
        environment.episode().get()
