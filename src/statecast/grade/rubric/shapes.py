"""The solution's state, and what counts of each entity."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from statecast.grade.rubric.things import Start, Thing, World
from statecast.grade.rubric.values import (
    ABSENT,
    Bag,
    Link,
    Steps,
    Text,
    canonical,
    covers,
    plain,
    pointer_of,
    seconds,
    value_at,
)

_LONGEST_EPISODE = 2 * 86400  # Its clock gains a second with each write, and a date stands for a whole day.
_PLAIN = {"id_pointer": "", "roles": {}, "ancestors": []}
_TOKEN = re.compile(r"(?!\d{4}-\d\d-\d\d)[\w-]{8,}")


class _Fixed(NamedTuple):
    """The role of a field whose place in the shape `value` takes."""

    value: Any


class Solution:
    """Prepared once for any number of episodes. `grade.solution` writes its `terms`."""

    def __init__(self, terms: dict[str, Any], start: Start) -> None:
        self.terms, self.start, self.end = terms, start, World(start, terms["changes"])
        self.removed = dict(self.end.removed) | {key: start.things[key] for key in terms["reborn"]}
        new = {key: thing for key, thing in self.end.changed.items() if not self.keeps(key)}
        self.created = {key: thing for key, thing in new.items() if not self.end.is_orphan(thing, terms["losses"])}
        changed = ((key, thing) for key, thing in self.end.changed.items() if key not in new)
        self.written = {key: thing for key, thing in changed if thing.spelled != start.things[key].spelled}
        self._tokens = self._generated_tokens()
        self._any_token = re.compile(f"({'|'.join(map(re.escape, sorted(self._tokens, key=len)[::-1])) or '(?!)'})")
        self._patterns: dict[str, dict[str, Any]] = {}
        self._starting_shapes: dict[str, dict[str, Any]] = {}

    def keeps(self, key: str) -> bool:
        """Whether it is a starting entity that is still there at the end."""
        return key in self.start.things and key not in self.removed

    def is_alike(self, key: str, thing: Thing) -> bool:
        """Whether `thing` is, in all that counts, what the start has at `key`."""
        return canonical(self.starting_shape(key)) == canonical(self.shape(thing, key))

    def allows(self, thing: Thing, change: str, pointer: str = "") -> bool:
        return any(
            rule["change"] in (None, change) and f"{pointer}/".startswith(f"{rule['field'] or ''}/")
            for rule in self.rules("allow", thing)
        )

    def rules(self, member: str, thing: Thing) -> list[dict[str, Any]]:
        """The task's `loose` or `allow` rules that concern `thing`."""
        places = (thing.path, thing.collection)
        return [rule for rule in self.terms[member] if any(covers(rule["path"], place) for place in places)]

    def pattern(self, key: str) -> dict[str, Any]:
        """The shape of the solution's entity, with links."""
        if key not in self._patterns:
            self._patterns[key] = self.shape(self.end[key], key, linked=True)
        return self._patterns[key]

    def starting_shape(self, key: str) -> dict[str, Any]:
        if key not in self._starting_shapes:
            self._starting_shapes[key] = self.shape(self.start.things[key], key)
        return self._starting_shapes[key]

    def shape(self, thing: Thing, key: str, linked: bool = False) -> dict[str, Any]:
        """What counts of `thing`, when it stands for the solution's entity `key`."""
        kind = self._kind(thing)
        roles = self._roles(kind["roles"], thing, key)
        place = unquote(thing.collection)
        if kind["id_pointer"] not in roles and value_at(thing.fields, kind["id_pointer"]) is None:
            place += f"/{thing.id}"
        # A write drops the values that a view kept for itself, which is no change of the caller's.
        before = self.start.things[key].views if self.keeps(key) else {}
        views = {name: before.get(name, {}) | thing.views.get(name, {}) for name in before | thing.views}
        owner = key if linked else None
        return {
            "place": self._link_text(place, kind["ancestors"]) if linked else place,
            "parts": {name: self._prune(part, (), roles, owner) for name, part in {"": thing.fields, **views}.items()},
        }

    def _kind(self, thing: Thing) -> Any:
        types = self.terms["types"]
        if thing.type:
            return types.get(thing.type, _PLAIN)
        return next((kind for kind in types.values() if covers(kind.get("document", "-"), thing.path)), _PLAIN)

    def _roles(self, roles: dict[str, Any], thing: Thing, key: str) -> dict[str, Any]:
        """The type's roles, with what stands in the shape for each generated value of this entity."""
        chosen, fitted = self.terms["chosen"].get(key, {}), {}
        for pointer, role in roles.items():
            value = value_at(thing.fields, pointer)
            if pointer not in chosen:
                fitted[pointer] = _Fixed(self._generated(value, pointer, key)) if role == "generated" else role
            elif anchor := chosen[pointer]:
                end, start = seconds(value), seconds(value_at(thing.fields, anchor))
                fitted[pointer] = _Fixed(f"({round(end - start)} seconds after {anchor})" if end and start else value)
        return fitted

    def _generated(self, value: Any, pointer: str, key: str) -> Any:
        """Whether a thing was archived counts, or whether a token was replaced, but not the time or the token."""
        if value is None or (isinstance(number := plain(value), int | float) and number < 10**9):
            return ABSENT  # A small number is a sequence's, or the 0 for "never".
        if self.keeps(key) and value == value_at(self.start.things[key].fields, pointer):
            return value
        time = seconds(value) if isinstance(number, str) else None
        is_chosen = time is not None and abs(time - self.terms["write_clock"]) > _LONGEST_EPISODE
        return value if is_chosen else "(generated)"

    def _prune(self, value: Any, steps: Steps, roles: dict[str, Any], owner: str | None) -> Any:
        pointer, without_indexes = _pointers(steps)
        role = roles.get(pointer) or roles.get(without_indexes)
        if role == "ignored":
            return ABSENT
        if isinstance(role, _Fixed):
            return role.value
        if isinstance(value, list):
            elements = (self._prune(element, (*steps, index), roles, owner) for index, element in enumerate(value))
            return (Bag if role else list)(element for element in elements if element is not ABSENT)
        if role:
            return self._reference(value, role, owner)
        if isinstance(value, dict):
            members = ((name, self._prune(member, (*steps, name), roles, owner)) for name, member in value.items())
            return {name: member for name, member in members if member is not ABSENT}
        return value if owner is None else self._link_value(value, pointer, owner)

    def _reference(self, value: Any, reference: dict[str, Any], owner: str | None) -> Any:
        target, pointer = reference["target"], reference["target_pointer"]
        if isinstance(value, dict) and reference["embedded"]:
            named = self._reference(value_at(value, reference["key"]), reference, owner)
            if named is ABSENT and value_at(value, reference["key"]) is not None:
                return ABSENT
            # A member that the target lacks, such as a role beside a copy of a user, is no copy.
            own = {name: member for name, member in value.items() if not self._is_member(target, name)}
            own[reference["key"][1:]] = None if named is ABSENT else named
            return {name: self._link_text(v) if owner and isinstance(v, str) else v for name, v in own.items()}
        if value is None:
            return ABSENT
        targets = self.end.with_value(target, pointer, value)
        if not targets and not reference.get("on_delete") and self._is_gone(target, pointer, value):
            return ABSENT  # No recording tells whether the application clears it, so an agent may.
        if owner is None or not targets:
            return plain(value)
        return Link(max(targets, key=lambda key: _shared_segments(key, owner)), pointer)

    def _is_member(self, type_: str, name: str) -> bool:
        return bool(self.start.index.with_member(type_, name) or self.end.index.with_member(type_, name))

    def _is_gone(self, type_: str, pointer: str, value: Any) -> bool:
        keys = self.start.index.with_value(type_, pointer, value)
        return any(key in self.end.removed and key not in self.terms["reusable"] for key in keys)

    def _link_value(self, value: Any, pointer: str, owner: str) -> Any:
        if parts := self.terms["links"].get(owner, {}).get(pointer):
            text = Text(part if isinstance(part, str) else Link(*part) for part in parts)
            return text if isinstance(value, str) else text[0]
        return self._link_text(value) if isinstance(value, str) else value

    def _link_text(self, text: str, ancestors: Sequence[str] = ()) -> str | Text:
        """`text` with links for the ids that cannot be there by chance: long ones, and segments of a path."""
        parts = Text()
        segments = text.split("/")
        for index, segment in enumerate(segments):
            for name in (segment, re.split(r"[\s?#.,)]", segment)[0]) if index else ():
                if key := self._created_at(segments[:index], name, ancestors):
                    parts.append(Link(key, None))
                    segment = segment.removeprefix(name)
                    break
            parts += [*(self._tokens.get(piece, piece) for piece in self._any_token.split(segment)), "/"]
        return Text(parts[:-1]) if any(isinstance(part, Link) for part in parts) else text

    def _created_at(self, before: list[str], name: str, ancestors: Sequence[str]) -> str | None:
        """The created entity that the segment `name` names after the segments `before`."""
        ranked = []
        for key in (*self.start.index.with_id(name), *self.end.index.with_id(name)):
            thing = self.end[key]
            if (listed := thing.collection.endswith(f"/{before[-1]}")) or thing.type in ancestors:
                ranked.append((listed, len(set(unquote(thing.collection).split("/")) & set(before)), key))
        return max(ranked)[2] if ranked and max(ranked)[2] in self.created else None

    def _generated_tokens(self) -> dict[str, Link]:
        tokens: dict[str, Link] = {}
        for key in self.created:
            for pointer, role in self.terms["types"].get(self.end[key].type, {}).get("roles", {}).items():
                value = value_at(self.end[key].fields, pointer)
                own_id = pointer == self.terms["types"][self.end[key].type]["id_pointer"]
                if (own_id or role == "generated") and isinstance(value, str) and _TOKEN.fullmatch(value):
                    tokens.setdefault(value, Link(key, pointer))
        return tokens


@lru_cache(maxsize=4096)
def _pointers(steps: Steps) -> tuple[str, str]:
    return pointer_of(steps), pointer_of(step for step in steps if isinstance(step, str))


def _shared_segments(a: str, b: str) -> int:
    return sum(ours == theirs for ours, theirs in zip(a.split("/")[:-1], b.split("/"), strict=False))
