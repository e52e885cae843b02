"""Tool schemas in the dialect that vendors' clients convert, and quoted numbers and booleans in a body."""

from pathlib import Path

import pytest
from builder import Capture

import statecast
from statecast.environment.parameters import portable

CAPTURES = Path(__file__).parents[2] / "captures"


def item(id_, **changes):
    return {"id": id_, "name": "tea", "qty": 2, "sold": False, "code": "7", "sizes": [1], "note": None} | changes


def sent(entity):
    return {name: value for name, value in entity.items() if name != "id"}


def shop():
    jam, oil = item(2, name="jam", qty=4, sold=True, code="8", sizes=[2, 3]), item(3, name="oil", qty=9, note="new")
    capture = Capture().get("/items", [item(1)]).get("/items/1", item(1))
    return capture.post("/items", sent(jam), jam).post("/items", sent(oil), oil).get("/items", [item(1), jam, oil])


def nodes(schema):
    yield schema
    below = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for inner in [*below, schema["items"]] if "items" in schema else below:
        yield from nodes(inner)


@pytest.mark.parametrize("name", ["netbox", "json_server"])
def test_every_part_of_a_schema_has_one_type_or_a_choice_of_them(name):
    for tool in statecast.load(CAPTURES / f"{name}.har").tools:
        for node in nodes(tool.input_schema):
            assert isinstance(node.get("type"), str) != ("anyOf" in node), (tool.name, node)
            assert (node.get("type") == "array") == ("items" in node)
            assert "additionalProperties" not in node and node.get("required") != []


def test_arguments_and_items_have_the_types_that_were_recorded():
    tools = {tool.name: tool.input_schema["properties"] for tool in shop().load().tools}
    members = tools["post_items"]["body"]["properties"]
    assert tools["get_items_by_id"]["id"]["type"] == "integer"
    assert members["sizes"]["items"] == {"type": "number"}
    assert members["note"]["anyOf"] == [{"type": "null"}, {"type": "string"}]


def test_a_styles_own_schema_is_put_in_the_dialect():
    given = {"type": "object", "additionalProperties": False, "properties": {"ids": {"type": ["array", "null"]}}}
    unknown = {"anyOf": [{"type": "string"}, {"type": "number"}]}
    ids = {"anyOf": [{"type": "array", "items": unknown}, {"type": "null"}]}
    assert portable(given) == portable(portable(given)) == {"type": "object", "properties": {"ids": ids}}


def test_the_server_takes_either_spelling_of_an_id_and_refuses_an_unknown_argument():
    episode = shop().load().episode()
    assert episode.call("get_items_by_id", {"id": "1"}).body == episode.call("get_items_by_id", {"id": 1}).body
    with pytest.raises(statecast.Refusal, match="no argument"):
        episode.call("get_items_by_id", {"id": 1, "colour": "red"})


def test_a_quoted_number_or_boolean_is_taken_where_the_capture_shows_that_type_alone():
    episode = shop().load().episode()
    body = {"name": "true", "qty": "5", "sold": "true", "code": "5", "sizes": ["2.5", 3], "note": "1"}
    wanted = body | {"qty": 5, "sold": True, "sizes": [2.5, 3]}
    assert sent(episode.call("post_items", {"body": body}).body) == wanted
    assert sent(episode.request("POST", "/items", body | {"name": "9"}).body) == wanted | {"name": "9"}


@pytest.mark.parametrize("text", ["five", "05", " 5", "true", "NaN", "9" * 30, "0.12345678901234567", "\u0665"])
def test_text_that_is_not_exactly_a_number_is_refused(text):
    with pytest.raises(statecast.Refusal, match="JSON type number"):
        shop().load().episode().call("post_items", {"body": sent(item(0, qty=text))})


def test_a_quoted_number_is_not_taken_once_the_application_rejected_one():
    body = sent(item(0, qty="5"))
    episode = shop().post("/items", body, {"error": "qty must be a number"}, 422).load().episode()
    assert episode.request("POST", "/items", body).status == 422


def test_strictly_a_quoted_number_is_refused():
    with pytest.raises(statecast.Refusal, match="JSON type number"):
        shop().load(strict=True).episode().call("post_items", {"body": sent(item(0, qty="5"))})
