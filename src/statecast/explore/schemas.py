"""A plain value for a JSON Schema. It only gives the shape: each call gets values of its own."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from statecast.explore.nouns import NAMES, terms
from statecast.values import Json, Pointer

Schema = Mapping[str, Any]

ANY_WORD = "harbour"  # For a text of which the schema says nothing.

_DEPTH = 4
_PROSE = frozenset({"description", "body", "comment", "note", "text", "message", "summary", "content", "title"})
_FORMATS = {
    "date-time": "2031-03-04T00:00:00Z",
    "date": "2031-03-04",
    "email": "ada@example.com",
    "uri": "https://example.com/page",
    "url": "https://example.com/page",
    "uuid": "5f1c9a52-7d3e-4b68-9a41-2c8e6d0b7f13",
    "color": "#3a7bd5",
    "colour": "#3a7bd5",
    "website": "https://example.com/page",
    "password": "Harbour-lantern-42!",
}


class Sampler:
    """For one operation."""

    def __init__(self) -> None:
        self.optional: dict[Pointer, Json] = {}
        self.choices: dict[Pointer, list[Json]] = {}

    def request(self, schema: Schema, place: Pointer, *, is_entity: bool = False) -> Json:
        """With its required members. An entity also gets a name, or failing that one other member."""
        schema = _flat(schema)
        if choices := [choice for choice in schema.get("enum", ()) if choice is not None]:
            self.choices[place] = choices
            return schema["default"] if schema.get("default") in choices else choices[0]
        if _type_of(schema) == "array":
            is_plain = _type_of(_flat(schema.get("items", {}))) != "object"
            return [self.request(schema.get("items", {}), place if is_plain else (*place, 0), is_entity=is_entity)]
        if _type_of(schema) != "object":
            return _plain(schema, next((step for step in reversed(place) if isinstance(step, str)), ""))
        members = {
            name: member for name, member in schema.get("properties", {}).items() if not _flat(member).get("readOnly")
        }
        required = [name for name in members if name in _listed(schema.get("required"))]
        if is_entity:
            telling = sorted(
                members, key=lambda name: (name != "data", name not in ("name", "title"), name not in _PROSE)
            )
            needs_one = not required and schema.get("additionalProperties", False) is False
            wanted = [name for name in telling[:1] if needs_one or name in NAMES or name == "data"]
            required += [name for name in wanted if name not in required]
        value = {}
        for name, member in members.items() if len(place) <= _DEPTH else ():
            sample = self.request(member, (*place, name), is_entity=is_entity and name in required)
            if name in required:
                value[name] = sample
            elif sample not in ({}, [{}]):
                self.optional[(*place, name)] = sample
        return value

    def answer(self, schema: Schema | None, depth: int = 0, name: str = "") -> Json:
        if schema is None or depth > _DEPTH:
            return None
        schema = _flat(schema)
        if _type_of(schema) == "array":
            return [self.answer(schema.get("items", {}), depth + 1, name)]
        if _type_of(schema) == "object":
            return {key: self.answer(member, depth + 1, key) for key, member in schema.get("properties", {}).items()}
        return _plain(schema, name) if schema else None


def _flat(schema: Any, depth: int = 0) -> Schema:
    """All the parts of an `allOf`, and the first alternative that is not null."""
    if not isinstance(schema, Mapping) or depth > _DEPTH:
        return {}
    alternatives = [
        other
        for other in [*schema.get("oneOf", ()), *schema.get("anyOf", ())]
        if _flat(other, depth + 1).get("type") != "null"
    ]
    flat = {name: value for name, value in schema.items() if name not in ("allOf", "oneOf", "anyOf")}
    for part in (_flat(part, depth + 1) for part in [*schema.get("allOf", ()), *alternatives[:1]]):
        both = (
            {"properties": {**part.get("properties", {}), **flat.get("properties", {})}} if "properties" in part else {}
        )
        flat = {**part, **flat, **both, "required": [*_listed(part.get("required")), *_listed(flat.get("required"))]}
    return flat | ({"enum": [flat["const"]]} if "const" in flat else {})


def _listed(names: Any) -> list[str]:
    return list(names) if isinstance(names, list) else []


def _type_of(schema: Schema) -> str:
    given = schema.get("type") or ("object" if "properties" in schema else "array" if "items" in schema else "string")
    return str(next((name for name in given if name != "null"), "string") if isinstance(given, list) else given)


def _plain(schema: Schema, name: str) -> Json:
    kind, last = _type_of(schema), "".join(terms(name)[-1:])
    if kind == "boolean":
        return bool(schema.get("default"))
    if kind in ("integer", "number"):
        number: float = 4 if kind == "integer" else 4.5
        with suppress(TypeError):
            number = max(min(number, schema.get("maximum", number)), schema.get("minimum", number))
        return number
    if known := _FORMATS.get(schema.get("format", "")) or _FORMATS.get(last):
        return known
    given = [schema.get("example"), *_listed(schema.get("examples")), schema.get("default")]
    if example := next((example for example in given if isinstance(example, str) and example), None):
        return example
    return "Quiet harbour" if last in _PROSE else ANY_WORD
