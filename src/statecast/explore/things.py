"""The entities that the explorer has seen, and above all which of them it made."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from statecast.capture.vocabulary import identity_rank, is_identity, suggests_identity
from statecast.explore.nouns import KEYS, Kind, terms
from statecast.live.answers import is_key, place_of_entity
from statecast.values import Json, at, nodes, text_of
from statecast.values.words import words

Fields = dict[str, Json]
Context = Mapping[Kind, "Thing"]

_OF_AN_ENVELOPE = frozenset({"code", "request", "trace", "next", "first", "last", "page", "max", "min"})
_LARGEST_ENVELOPE = 8  # In members beside its array.


@dataclass(eq=False)
class Thing:
    kind: Kind
    fields: Fields
    parents: dict[Kind, "Thing"] = field(default_factory=dict)  # Named by the address at which it was made or listed.
    entity: Json = None  # As last shown.
    is_own: bool = False
    is_gone: bool = False
    etag: str = ""
    made_by: str = ""  # The call, for a person to read.
    links: dict[str, list["Thing"]] = field(default_factory=dict)  # Named by members of the writes on it.
    borrowed: dict[str, tuple["Thing", str]] = field(default_factory=dict)  # Fields that are another thing's.

    def value(self, name: str) -> Json:
        if name in self.borrowed:
            lender, original = self.borrowed[name]
            return lender.value(original)
        return self.fields.get(name)

    @property
    def linked(self) -> list["Thing"]:
        return [thing for things in self.links.values() for thing in things]

    @property
    def context(self) -> dict[Kind, "Thing"]:
        """Itself, and what it belongs to."""
        found: dict[Kind, Thing] = {}
        for thing in [*self.linked, *self.parents.values()]:
            found |= {**thing.parents, thing.kind: thing}
        return found | {self.kind: self}

    def fits(self, context: Context) -> bool:
        """Whether it can be named in one call with these."""
        lenders = {lender.kind: lender for lender, _ in self.borrowed.values()}
        return all(context.get(kind, parent) is parent for kind, parent in (lenders | self.parents).items())

    def show(self, entity: Json) -> None:
        self.fields |= fields_of(entity)
        self.entity = entity

    def __str__(self) -> str:
        keys = [f"{name} {text_of(self.value(name))}" for name in keys_of(self.fields, self.kind)[:2]]
        return f"{' '.join(self.kind) or 'entity'} with {' and '.join(keys) or 'no known id'}, made by {self.made_by}"


class World:
    def __init__(self) -> None:
        self._things: dict[Kind, list[Thing]] = defaultdict(list)
        self._found: dict[tuple[object, ...], Thing] = {}
        self.own: list[Thing] = []  # In the order in which they were made.

    def of(self, kind: Kind, *, own: bool) -> list[Thing]:
        return [thing for thing in self._things[kind] if thing.is_own == own and not thing.is_gone]

    @property
    def others(self) -> list[Thing]:
        return list(self._found.values())

    @property
    def left(self) -> list[Thing]:
        return [thing for thing in self.own if not thing.is_gone]

    def find(self, kind: Kind, entity: Json, parents: Context) -> bool:
        """Note somebody else's entity, and tell whether it is news."""
        fields = fields_of(entity)
        keys = keys_of(fields, kind)
        has_id = bool(keys) and is_id(keys[0], kind)
        signature: tuple[object, ...] = (kind, *(text_of(fields[name]) for name in keys[: 1 if has_id else 3]))
        parents = {other: parent for other, parent in parents.items() if other != kind}
        twin = self._found.get(signature)
        if twin and not (twin.fits(parents) or fields == twin.fields):  # Each parent numbers its own.
            signature += tuple(parents.values())
            twin = self._found.get(signature)
        if twin:
            twin.fields = fields | twin.fields
            twin.parents = twin.parents or parents
        elif keys:
            self._found[signature] = thing = Thing(kind, fields, parents, entity)
            self._things[kind].append(thing)
        return bool(keys) and not twin

    def adopt(self, thing: Thing) -> None:
        thing.is_own = True
        self._things[thing.kind].append(thing)
        self.own.append(thing)


def entities_in(answer: Json) -> Iterator[Json]:
    """A list's members, or the one entity. A member that is only a name is an entity with that name."""
    members = rows_in(answer)
    for member in [answer] if members is None else members:
        if isinstance(member, dict):
            yield at(member, place_of_entity(member) if members is None or len(member) <= 2 else ())
        elif members is not None and is_key(member):
            yield {"name": member}


def rows_in(answer: Json) -> list[Json] | None:
    """None for an answer that is no list."""
    inner = at(answer, place_of_entity(answer))
    if not isinstance(inner, dict):
        return inner if isinstance(inner, list) else None
    if inner and all(isinstance(row, dict) and key in row.values() for key, row in inner.items()):
        return list(inner.values())  # By name, in an object.
    names = [name for name, value in inner.items() if is_key(value) and suggests_identity(name)]
    is_entity = any(_OF_AN_ENVELOPE.isdisjoint(words(name)) for name in names) and "jsonrpc" not in inner
    members = {name: value for name, value in inner.items() if name not in ("errors", "warnings", "links")}
    for holder in ("_embedded", "hits"):
        members |= inner[holder] if isinstance(inner.get(holder), dict) else {}
    arrays = [value for value in members.values() if isinstance(value, list)]
    return None if is_entity or len(members) - len(arrays) > _LARGEST_ENVELOPE else max(arrays, key=len, default=None)


def fields_of(entity: Json) -> Fields:
    """Flat: `{"owner": {"id": 3}}` has an `owner_id`. One with no id at its top is made of parts, which are opened."""
    if not isinstance(entity, dict):
        return {}
    fields = dict(entity)
    is_in_parts = not any(is_identity(name) and is_key(value) for name, value in entity.items())
    for place, value in nodes(entity, 2):
        if len(place) == 2:
            fields.setdefault(f"{place[0]}_{place[1]}", value)
            if is_in_parts or place[0] == "attributes":
                fields.setdefault(str(place[1]), value)
    return fields


def is_id(name: str, kind: Kind) -> bool:
    """`id`, or `run_id` in a run."""
    *qualifiers, last = terms(name) or ("",)
    return last in KEYS and set(qualifiers) <= set(kind)


def keys_of(fields: Fields, kind: Kind) -> list[str]:
    """The fields that may say which entity this is, likeliest first."""
    ranks = {}
    for name, value in fields.items():
        parts = words(name)
        if not (is_key(value) and parts):
            continue
        if is_id(name, kind):
            ranks[name] = -2 if len(parts) == 1 else -1
        elif is_identity(name) or (set(parts[:-1]) <= set(kind) and is_identity(parts[-1])):
            ranks[name] = identity_rank(name)
        elif parts in (kind[-1:], ("index",), ("iid",), ("title",), ("path",)):
            ranks[name] = identity_rank("number") + 20 * (parts[0] in ("title", "path"))
    return sorted(ranks, key=lambda name: ranks[name])
