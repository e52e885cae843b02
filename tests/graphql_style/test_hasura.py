import pytest
from graphql_style.applications import BOOKS, Library, used_library
from graphql_style.twins import Twins

from statecast import Refusal

SHELVES = "{ authors { name books { title year } } }"


@pytest.fixture
def twins():
    return Twins(used_library, Library)


@pytest.mark.parametrize(
    "arguments",
    [
        "where: {author_id: {_eq: 3}}",
        'where: {title: {_ilike: "%la%"}}',
        "where: {_or: [{year: {_lte: 1930}}, {id: {_in: [3, 4]}}]}",
        "where: {year: {_neq: 1961}}, order_by: {year: desc}, limit: 2",
        "order_by: {id: desc}, offset: 3",
    ],
)
def test_filters_orders_and_pages_that_were_never_recorded_are_read_by_their_words(twins, arguments):
    assert twins.agree(f"{{ books({arguments}) {{ id title }} }}")["books"]


def test_an_aggregate_counts_what_its_filter_selects(twins):
    twins.agree("{ books_aggregate(where: {author_id: {_eq: 3}}) { aggregate { count } } }")


@pytest.mark.parametrize("where", ['{title: {_regex: "^A"}}', "{pages: {_eq: 3}}"])
def test_a_filter_with_an_unknown_word_is_refused_and_not_ignored(twins, where):
    with pytest.raises(Refusal, match=r"_regex|pages"):
        twins.copy(f"{{ books(where: {where}) {{ id }} }}")


def test_an_insert_shows_on_both_sides_of_its_relation(twins):
    twins.agree(
        'mutation { insert_books_one(object: {title: "Maze", year: 1962, author_id: 2}) { id author { name } } }'
    )
    twins.agree(BOOKS)
    twins.agree(SHELVES)


def test_a_bulk_insert_is_one_create_for_each_object(twins):
    objects = [{"title": f"Part {number}", "year": 1990 + number, "author_id": number} for number in (1, 2, 3)]
    twins.agree("mutation($o: Any!) { insert_books(objects: $o) { affected_rows returning { id year } } }", o=objects)
    twins.agree(SHELVES)


def test_an_update_by_key_takes_any_recorded_column(twins):
    twins.agree("mutation { update_books_by_pk(pk_columns: {id: 1}, _set: {year: 1929}) { title year } }")
    assert twins.agree("mutation { update_books_by_pk(pk_columns: {id: 50}, _set: {year: 2}) { id } }")
    twins.agree(BOOKS)


@pytest.mark.parametrize("where", ["{author_id: {_eq: 3}}", "{id: {_eq: 50}}", "{year: {_gt: 3000}}"])
def test_an_update_or_a_delete_by_filter_takes_what_the_filter_selects(twins, where):
    twins.agree(f"mutation {{ update_books(where: {where}, _set: {{lent: true}}) {{ affected_rows }} }}")
    twins.agree(BOOKS)
    twins.agree(f"mutation {{ delete_books(where: {where}) {{ affected_rows }} }}")
    twins.agree(BOOKS)


def test_a_delete_answers_the_entity_as_it_was(twins):
    twins.agree("mutation { delete_books_by_pk(id: 3) { title author { name } } }")
    twins.agree(SHELVES)


def test_an_error_has_the_path_and_the_place_of_the_field_that_failed(twins):
    twins.agree("""mutation {
      first: update_books_by_pk(pk_columns: {id: 1}, _set: {year: 1930}) { year }
      second: insert_books_one(object: {title: "Fiasco", year: 1, author_id: 1}) { id }
    }""")
    twins.agree(BOOKS)
