import pytest
from graphql_style.applications import ADD_TASK, NEW_PROJECT, SEARCH, TASK, TASKS, Planner, used_planner
from graphql_style.twins import Twins

from statecast import Refusal


@pytest.fixture
def twins():
    return Twins(used_planner, Planner)


def test_mutations_that_answer_with_a_flag_still_have_their_effects(twins):
    first, second, _ = (task["id"] for task in twins.agree(TASKS)["tasks"])
    twins.agree("mutation($a: ID!, $b: ID!) { toggleTask(id: $a) removeTask(id: $b) }", a=first, b=second)
    assert [task["done"] for task in twins.agree(TASKS)["tasks"]] == [True, False]
    twins.agree("{ projects { tasks { text } } }")


def test_an_error_that_quotes_an_id_quotes_the_new_one_as_a_guess(twins):
    answer = twins.copy(TASK, id="nothing")
    assert answer.body == twins.live.answer({"query": TASK, "variables": {"id": "nothing"}})
    assert list(answer.uncertain) == ["/errors/0/message"]


def test_the_arms_of_a_union_tell_success_from_rejection(twins):
    taken = twins.agree(NEW_PROJECT, name="Work", uncertain=["/data/createProject/message"])
    assert taken == {"createProject": {"__typename": "NameTakenError", "message": "Work is taken"}}
    created = twins.copy(NEW_PROJECT, name="Shed").body["data"]["createProject"]
    assert created == {"__typename": "Project", "id": created["id"], "name": "Shed"}
    assert created["id"] in [project["id"] for project in twins.copy("{ projects { id } }").body["data"]["projects"]]


def test_the_parts_of_a_value_object_from_two_selections_are_one_value(twins):
    first = twins.agree(TASKS)["tasks"][0]
    twins.agree("query($id: ID!) { task(id: $id) { place { city zip } } }", id=first["id"])
    sent = {"in": first["project"]["id"], "text": "Oil the gate", "at": {"city": "Ely", "zip": "CB7"}}
    id_ = twins.copy(ADD_TASK, **sent).body["data"]["addTask"]["id"]
    shown = twins.copy("query($id: ID!) { task(id: $id) { place { zip city } project { name } } }", id=id_)
    assert shown.body["data"]["task"] == {"place": sent["at"], "project": {"name": "Home"}}


def test_an_argument_that_looks_like_an_equality_and_is_a_search_is_not_read_as_one(twins):
    assert len(twins.agree('{ tasks(text: "the") { text } }')["tasks"]) == 3


def test_settings_are_a_document(twins):
    twins.agree('mutation { updateSettings(theme: "neon") { theme pageSize } }')
    twins.agree("{ settings { pageSize theme } }")


def test_a_search_replays_its_members_and_refuses_a_new_term(twins):
    assert {found["__typename"] for found in twins.agree(SEARCH, term="or")["search"]} == {"Project", "Task"}
    with pytest.raises(Refusal):
        twins.copy(SEARCH, term="tap")


def test_a_recorded_search_is_stale_after_a_write(twins):
    twins.copy(NEW_PROJECT, name="Porch")
    assert twins.copy(SEARCH, term="or").stale


def test_a_mutation_about_no_entity_is_withheld(twins):
    with pytest.raises(Refusal, match="send_reminder"):
        twins.copy('mutation { sendReminder(email: "bo@example.com") }')
