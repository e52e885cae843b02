"""An operation with nothing left to look up: variables, fragments and directives are already applied."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

import orjson

from statecast.values import Json

TYPENAME = "__typename"


class Field(NamedTuple):
    key: str  # In the answer: its alias, or else its name.
    name: str
    arguments: Mapping[str, Json] = {}
    fields: tuple[Field, ...] = ()
    conditions: tuple[str, ...] = ()  # The types of the fragments that it stands in.
    types: Mapping[str, str] = {}  # Of the arguments that were given as one variable.
    enums: frozenset[str] = frozenset()  # The arguments and input fields that were given as bare words.
    location: tuple[int, int] = (1, 1)  # Line and column.


class Document(NamedTuple):
    """The operation that a request picks."""

    kind: str  # "query", "mutation" or "subscription".
    fields: tuple[Field, ...]
    directives: frozenset[str]  # Other than @skip and @include.


def merged(fields: Iterable[Field]) -> list[Field]:
    """One field for each key of the answer, with all that is selected under that key."""
    by_key: dict[str, Field] = {}
    for field in fields:
        earlier = by_key.get(field.key)
        by_key[field.key] = earlier._replace(fields=earlier.fields + field.fields) if earlier else field
    return list(by_key.values())


def size_of(field: Field) -> int:
    return 1 + sum(map(size_of, field.fields))


def canonical(value: Json) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def written(kind: str, field: Field) -> dict[str, Json]:
    """The body of a request for this one root field."""
    variables: dict[str, tuple[str, Json]] = {}
    selection = _write(field, variables)
    declared = ", ".join(f"${name}: {type_}" for name, (type_, _) in variables.items())
    text = f"{kind} ({declared}) {{ {selection} }}" if declared else f"{kind} {{ {selection} }}"
    return {"query": text, "variables": {name: value for name, (_, value) in variables.items()}}


def _write(field: Field, variables: dict[str, tuple[str, Json]]) -> str:
    arguments = []
    for name, value in field.arguments.items():
        if name in field.types:
            variable = f"{name}{len(variables)}" if name in variables else name
            variables[variable] = field.types[name], value
            arguments.append(f"{name}: ${variable}")
        else:
            arguments.append(f"{name}: {_literal(name, value, field.enums)}")
    text = field.name if field.key == field.name else f"{field.key}: {field.name}"
    if arguments:
        text += f"({', '.join(arguments)})"
    if field.fields:
        text += f" {{ {' '.join([_write(inner, variables) for inner in field.fields])} }}"
    for condition in reversed(field.conditions):
        text = f"... on {condition} {{ {text} }}"
    return text


def _literal(name: str, value: Json, enums: frozenset[str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_literal(name, element, enums) for element in value)}]"
    if isinstance(value, dict):
        # A key that is no name stays quoted, so that it is a syntax error and never a part of the document.
        pairs = ((key if key.isidentifier() else canonical(key), _literal(key, value[key], enums)) for key in value)
        return "{" + ", ".join(f"{key}: {text}" for key, text in pairs) + "}"
    return value if name in enums and isinstance(value, str) and value.isidentifier() else canonical(value)


def selection_text(fields: Iterable[Field]) -> str:
    """With no variables, and one fragment for each run of fields that stand in it."""
    parts = []
    for conditions, run in groupby(fields, key=lambda field: field.conditions):
        text = " ".join(_bare_text(field) for field in run if field.name)
        for condition in reversed(conditions):
            text = f"... on {condition} {{ {text} }}"
        parts.append(text)
    return " ".join(parts)


def _bare_text(field: Field) -> str:
    text = _write(field._replace(fields=(), conditions=(), types={}), {})
    return f"{text} {{ {selection_text(field.fields)} }}" if field.fields else text
