import pytest
from graphql_style.applications import (
    CLOSE_ISSUE,
    COMMENT,
    CREATE_ISSUE,
    DELETE_ISSUE,
    ISSUES,
    LABEL,
    OPEN_ISSUE,
    UNLABEL,
    UPDATE_ISSUE,
    Tracker,
    global_id,
    issue,
    used_tracker,
)
from graphql_style.twins import Twins

from statecast import Refusal

NEW = {"title": "Broken link", "body": "On the front page", "assigneeId": global_id("User", 2)}


@pytest.fixture
def twins():
    return Twins(used_tracker, Tracker)


def walk(twins):
    titles, page = [], {"hasNextPage": True, "endCursor": None}
    while page["hasNextPage"]:
        issues = twins.agree(ISSUES, after=page["endCursor"])["issues"]
        titles, page = titles + [edge["node"]["title"] for edge in issues["edges"]], issues["pageInfo"]
    return titles


def test_a_create_gets_the_next_global_id_and_shows_in_every_operation(twins):
    created = twins.agree(CREATE_ISSUE, input=NEW | {"clientMutationId": "mine"})["issueCreate"]
    assert created == {"issue": {"id": issue(6)}, "clientMutationId": "mine", "userErrors": []}
    twins.agree(OPEN_ISSUE, id=issue(6))
    assert walk(twins)[-1] == "Broken link"


def test_an_update_shows_in_the_list_the_item_and_the_node(twins):
    twins.agree(UPDATE_ISSUE, input={"id": issue(2), "title": "Misprint", "assigneeId": global_id("User", 2)})
    assert "Misprint" in walk(twins)
    twins.agree(OPEN_ISSUE, id=issue(2))
    twins.agree("query($id: ID!) { node(id: $id) { ... on Issue { title assignee { login } } } }", id=issue(2))


def test_node_fetches_a_type_that_it_was_never_recorded_with(twins):
    query = "query($id: ID!) { node(id: $id) { id ... on Issue { title } ... on User { login } } }"
    assert twins.agree(query, id=global_id("User", 3))["node"]["login"] == "cy"


def test_a_new_selection_of_known_fields_is_answered(twins):
    twins.agree(
        """query($brief: Boolean = true) {
          some: issues(first: 2) { nodes { heading: title body @skip(if: $brief) ...Who labels { name } } }
          me: viewer { name }
        } fragment Who on Issue { assignee { name login } }"""
    )


def test_a_value_that_was_never_shown_of_one_entity_is_uncertain_under_its_alias(twins):
    twins.agree(f'{{ it: issue(id: "{issue(5)}") {{ title text: body }} }}', uncertain=["/data/it/text"])


def test_a_list_that_was_never_shown_of_one_owner_is_not_passed_off_as_empty(twins):
    query = f'{{ issue(id: "{issue(5)}") {{ comments(first: 5) {{ totalCount }} }} }}'
    twins.agree(query, uncertain=["/data/issue/comments"])


def test_a_field_that_the_application_has_and_the_capture_lacks_is_refused_by_name(twins):
    with pytest.raises(Refusal, match=r'no field "secretScore" on Issue.*title'):
        twins.copy("{ issues(first: 1) { nodes { secretScore } } }")


def test_a_refused_selection_runs_no_earlier_mutation(twins):
    both = 'mutation { issueDelete(id: "%s") { deletedId } closeIssue(input: {issueId: "%s"}) { issue { nope } } }'
    with pytest.raises(Refusal, match="nope"):
        twins.copy(both % (issue(1), issue(3)))
    assert "Leak" in walk(twins)


def test_user_errors_are_rejections_and_change_nothing(twins):
    assert twins.agree(CREATE_ISSUE, input=NEW | {"title": "Typo"})["issueCreate"]["issue"] is None
    assert twins.agree(UPDATE_ISSUE, input={"id": issue(50), "title": "Gone"})["issueUpdate"]["userErrors"]
    assert len(walk(twins)) == 5


def test_a_delete_answers_its_id_and_the_pages_close_up(twins):
    twins.agree(DELETE_ISSUE, id=issue(2))
    assert twins.agree(OPEN_ISSUE, id=issue(2)) == {"issue": None}
    assert len(walk(twins)) == 4


@pytest.mark.parametrize("id_", ["1", global_id("User", 1)])
def test_only_a_global_id_of_the_type_names_an_entity(twins, id_):
    assert twins.copy(OPEN_ISSUE, id=id_).body == {"data": {"issue": None}}


def test_an_action_moves_an_entity_out_of_a_filtered_list(twins):
    twins.agree(CLOSE_ISSUE, input={"issueId": issue(3)})
    twins.agree("{ issues(first: 10, states: [OPEN]) { nodes { title } } }")
    twins.agree("{ issues(first: 1, states: [CLOSED]) { totalCount nodes { title } } }")


def test_taking_a_label_off_an_issue_does_not_delete_the_label(twins):
    twins.agree(LABEL, input={"issueId": issue(1), "labelIds": [global_id("Label", 2)]})
    twins.agree(UNLABEL, input={"issueId": issue(1), "labelIds": [global_id("Label", 1)]})
    twins.agree(OPEN_ISSUE, id=issue(1))
    twins.agree("{ labels { id name } }")


def test_a_child_shows_under_its_owner_alone(twins):
    twins.agree(COMMENT, input={"issueId": issue(3), "body": "Me too"})
    assert twins.agree(OPEN_ISSUE, id=issue(3))["issue"]["comments"]["totalCount"] == 1
    twins.agree(OPEN_ISSUE, id=issue(1))


def test_an_entity_is_found_by_a_handle(twins):
    twins.agree('{ a: user(login: "cy") { id name } b: user(login: "nobody") { id } }')
