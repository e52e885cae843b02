"""Each root field as a tool. Its arguments are the field's, and `fields` is the selection."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from statecast.capture.names import unused_tool_name
from statecast.capture.record import Operation
from statecast.capture.styles.graphql.exchanges import Call
from statecast.capture.styles.graphql.parsing import read_document
from statecast.capture.styles.graphql.schema import Root
from statecast.capture.styles.graphql.selections import Field, selection_text, written
from statecast.errors import Refusal
from statecast.values import Json, kind_of, quoted


def tool_of(path: str, root: Root, calls: Sequence[Call], taken: set[str]) -> Operation:
    """`calls` are those that succeeded, if any did."""
    sent = [dict(call.field.arguments) for call in calls]
    schema: dict[str, Json] = _schema(sent) | {"additionalProperties": True}
    properties = schema.setdefault("properties", {})
    for name, type_ in root.types.items():
        properties.setdefault(name, {})["description"] = f"Of GraphQL type {type_}."
    schema["required"] = [
        name for name, type_ in root.types.items() if type_.endswith("!") and all(name in s for s in sent)
    ]
    description = f"A GraphQL {root.kind}."
    if root.member.shape:
        default = quoted(selection_text(root.example[-1].fields), 600)
        advice = f"What to answer with, as a GraphQL selection of recorded fields. By default {default}."
        properties[selection_argument(root)] = {"type": "string", "description": advice}
    if example := max(sent, key=lambda arguments: len(str(arguments)), default=None):
        description += f" Recorded with {quoted(example, 300)}."
    taken.add(tool := unused_tool_name(root.name, taken))
    return Operation(
        root.name, "POST", path, tool=tool, description=description, schema=schema, reads=root.kind == "query"
    )


def selection_argument(root: Root) -> str:
    return "_fields" if any("fields" in arguments for arguments in root.member.variants) else "fields"


def request_body(root: Root, given: Mapping[str, Json]) -> dict[str, Json]:
    arguments, selected = dict(given), root.example[-1]
    selection = arguments.pop(selection_argument(root), None)
    if odd := [name for name in arguments if not (name.isascii() and name.isidentifier())]:
        raise Refusal("invalid_argument", f"{root.name} has no argument {quoted(odd[0])}.")
    if selection is not None:
        if not isinstance(selection, str):
            raise Refusal("invalid_argument", f'{selection_argument(root)} must be a text such as "id name".')
        text = selection if selection.lstrip().startswith("{") else f"{{ {selection} }}"
        selected = selected._replace(fields=read_document(text, None, {}).fields)
    field = Field(selected.name, selected.name, arguments, selected.fields, (), root.types, frozenset(root.enums))
    for namespace in root.example[:-1]:
        field = Field(namespace.name, namespace.name, fields=(field,))
    return written(root.kind, field)


def _schema(values: Sequence[Json]) -> dict[str, Json]:
    """It describes what was sent and forbids nothing, since a recording shows only part of an input type."""
    objects = [value for value in values if isinstance(value, dict)]
    if objects:
        names = dict.fromkeys(name for value in objects for name in value)
        return {"type": "object", "properties": {n: _schema([o[n] for o in objects if n in o]) for n in names}}
    if lists := [value for value in values if isinstance(value, list)]:
        return {"type": "array", "items": _schema([element for value in lists for element in value])}
    kinds = sorted({kind_of(value) for value in values})
    return {"type": kinds[0]} if len(kinds) == 1 and kinds != ["null"] else {}
