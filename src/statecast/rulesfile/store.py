"""`store`: the episode's state, as a handler reads and changes it.

Everything goes in and comes out as a copy, so a handler cannot reach into a state. Its changes go into a `Transaction`,
which is dropped unless the handler ends well.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from statecast.capture import blank_template, match_template, parameters_of
from statecast.engine.transaction import Change, Transaction
from statecast.model.types import VALUE, EntityType, split_view_field
from statecast.model.written import COUNTERS
from statecast.rules.facts import Call
from statecast.rules.generated import Generated
from statecast.rules.links import Reader
from statecast.rulesfile.generators import Fresh, Serial, Time, alphabets_like, format_like
from statecast.rulesfile.guessed import Constants, mark, unmarked
from statecast.state import Entity, Key, Where
from statecast.values import MISSING, Json, Pointer, at, clone, format_pointer, same, text_of
from statecast.values.clocks import ClockFormat

_NO_CALL = Call("", [], {}, None)


class Shelves:
    """What a store needs to know of a model, worked out once."""

    def __init__(self, types: Mapping[str, EntityType], clock: ClockFormat) -> None:
        self.clock = clock
        self.hold(types)

    def hold(self, types: Mapping[str, EntityType]) -> None:
        by_preference = sorted(types.values(), key=lambda type_: (type_.is_document, len(type_.scope_fields)))
        self.types = {type_.template: type_ for type_ in reversed(by_preference) if type_.name != COUNTERS}
        self.types |= {type_.name: type_ for type_ in by_preference if type_.name != COUNTERS}

    def find(self, collection: str) -> tuple[EntityType, Key]:
        """The type that a template or a concrete path names, and the scope that the path gives."""
        type_ = self.types.get(collection)
        return (type_, ()) if type_ else self._match(collection)

    @lru_cache(maxsize=4096)  # noqa: B019 - There is one for each environment.
    def _match(self, collection: str) -> tuple[EntityType, Key]:
        path = str(collection).rstrip("/")
        for type_ in reversed(self.types.values()):
            if blank_template(type_.template) == blank_template(path):
                return type_, ()
        fits = ((type_, match_template(type_.template, path)) for type_ in self.types.values())
        if found := [(type_, tuple(map(unquote, scope))) for type_, scope in fits if scope is not None]:
            return min(found, key=lambda fit: (fit[0].is_document, len(fit[1])))
        known = ", ".join(sorted({type_.template for type_ in self.types.values()})) or "none"
        raise LookupError(f"no type is called {collection!r}. Declare it with rules.type(), or use one of: {known}")


class ReadOnlyStore:
    """An entity's key is the values of its collection's parameters, then its id. A concrete path gives the former."""

    __slots__ = ("_constants", "_is_stale", "_shelves", "_used_guess")

    def __init__(self, shelves: Shelves) -> None:
        self._shelves = shelves
        self._constants: Constants | None = None
        self._is_stale = self._used_guess = False

    def _reader(self) -> Reader:
        raise NotImplementedError

    def get(self, collection: str, *key: object) -> Any:
        """A copy of the entity or document, or None."""
        type_, scope = self._shelves.find(collection)
        reader = self._reader()
        entity = _held(reader, type_, scope, key)
        return self._open(reader, type_, entity) if entity else None

    def all(self, collection: str, /, *scope: object, **fields: object) -> list[Any]:
        """Copies of the entities, oldest first. `fields` keeps those that have these values, or a list with them."""
        type_, given = self._shelves.find(collection)
        if len(parts := (*given, *map(_text, scope))) > len(type_.scope_fields):
            raise TypeError(f"{type_.template} has {len(type_.scope_fields)} parameters. Filter by name: field=value")
        reader = self._reader()
        stored = {name for name, value in fields.items() if value is not None and name not in type_.derived}
        where: Where = tuple(((name,), _text(fields[name])) for name in stored)
        found = reader.state.find(type_.name, (*enumerate(parts), *where))
        for name in fields.keys() - stored:
            wanted = {_text(fields[name]), *[""] * (fields[name] is None)}  # MISSING is spelled so.
            found = [entity for entity in found if text_of(reader.value(entity, name)) in wanted]
        return [self._open(reader, type_, entity) for entity in found]

    def _open(self, reader: Reader, type_: EntityType, entity: Entity) -> Any:
        fields = clone(reader.complete(entity))
        if not "".join(fields).isascii():
            fields = {name: value for name, value in fields.items() if not split_view_field(name)}
        if uncertain := reader.uncertain_so_far(entity):
            self._used_guess = True
            self._is_stale |= () in uncertain
            fields, constants = mark(fields, filter(None, uncertain))
            self._remember(entity, constants, type_)
        return fields.get(VALUE) if type_.is_document else fields

    def _remember(self, entity: Entity, places: list[Pointer], type_: EntityType) -> None:
        for place in places:
            if self._constants is None:
                self._constants = Constants()
            found = place[type_.is_document :], at(entity.fields, place)
            self._constants.setdefault(entity.key[-1], set()).add(found)


class FieldStore(ReadOnlyStore):
    __slots__ = ("_own",)

    def __init__(self, shelves: Shelves, reader: Reader) -> None:
        super().__init__(shelves)
        self._own = reader

    def _reader(self) -> Reader:
        return self._own


class Store(ReadOnlyStore):
    __slots__ = ("_call", "_made_guess", "_tokens", "_transaction")

    def __init__(self, shelves: Shelves, transaction: Transaction, call: Call = _NO_CALL) -> None:
        super().__init__(shelves)
        self._transaction, self._call = transaction, call
        self._tokens, self._made_guess = 0, False

    def _reader(self) -> Reader:
        return self._transaction.model.reader(self._transaction.state)

    def put(self, collection: str, entity: Any, *scope: object, replacing: object = None) -> Any:
        """Creates the entity, or replaces the one with its id, and gives it back. `replacing` is a renamed one's id."""
        type_, given = self._shelves.find(collection)
        transaction = self._transaction
        fields, guesses = unmarked({VALUE: entity} if type_.is_document else entity)
        if (id_ := type_.id_of(fields)) is None or not (id_ or type_.is_document):
            raise ValueError(
                f"an entity of {type_.name} needs {format_pointer(type_.id_pointers[0])}, as text or an integer"
            )
        was = id_ if replacing is None else _text(replacing)
        parts = (*given, *map(_text, scope))
        if len(parts) != len(type_.scope_fields):
            parts = self._scope_of(type_, parts, fields, was)
        old = transaction.state.get(type_.name, (*parts, was))
        if guesses:
            guesses = [place for place in guesses if place[:1] != () and place[0] not in type_.derived] + [()] * (
                () in guesses
            )
            self._made_guess |= not (old and old.uncertain.issuperset(guesses))
            self._remember(Entity("", (id_,), fields), [p for p in guesses if p and _is_constant(at(fields, p))], type_)
        if old is None:
            position = transaction.state.next_position * (-1 if type_.placement == "first" else 1)
            transaction.replace(
                Change(None, Entity(type_.name, (*parts, id_), fields, position, (), frozenset(guesses)))
            )
        elif (new := _updated(transaction, type_, old, (*parts, id_), fields, guesses)) is not old:
            transaction.replace(Change(old, new))
        return entity

    def delete(self, collection: str, *key: object, cascade: bool = False) -> bool:
        """Whether there was such an entity. `cascade` also does what the capture showed a delete to do to others."""
        type_, scope = self._shelves.find(collection)
        if not (entity := _held(self._reader(), type_, scope, key)):
            return False
        if cascade:
            self._transaction.delete(entity)
        else:
            self._transaction.replace(Change(entity, None))
        return True

    def now(self, like: Json = None, *, plus: float = 0) -> Any:
        """The episode's time, `plus` seconds, written as a recorded example is or as most recorded times are."""
        format_ = self._shelves.clock if like is None else format_like(like)
        return self._draw(Time(("now",), format_, None, plus))

    def uuid(self) -> Any:
        return self._token(())

    def token(self, like: str) -> Any:
        """Random-looking text of a recorded example's length and alphabet."""
        return self._token(alphabets_like(like))

    def next_id(self, name: str, *, first: int = 1) -> Any:
        """The next number of a collection's ids, or of a counter by any name that does not start with a slash."""
        if not name.startswith("/"):
            return self._count(name, first)
        type_, _ = self._shelves.find(name)
        mark_ = type_.name, type_.id_pointers[0], None
        last = self._transaction.state.marks.get(mark_) or 0
        number = self._draw(Serial((type_.name,), max(last + 1, first)))
        self._transaction.state = self._transaction.state.marked(mark_, max(number, last))
        return number

    def _count(self, name: str, first: int) -> Any:
        old = self._transaction.state.get(COUNTERS, ("",))
        counters = old.fields[VALUE] if old and isinstance(old.fields[VALUE], dict) else {}
        last = counters.get(name)
        number = self._draw(Serial((name,), max(last + 1, first) if type(last) is int else first))
        new = Entity(COUNTERS, ("",), {VALUE: counters | {name: number}}, old.position if old else 0)
        self._transaction.replace(Change(old, new))
        return number

    def _token(self, alphabets: tuple[str, ...]) -> Any:
        self._tokens += 1
        return self._draw(Fresh(("token", self._tokens), alphabets))

    def _draw(self, rule: Generated) -> Json:
        return self._transaction.mint(rule, self._transaction.facts(self._call, ""))

    def _scope_of(self, type_: EntityType, given: Key, fields: Json, id_: str) -> Key:
        """What the call leaves out comes from the entity's fields, or from the one entity that has its id."""
        names = parameters_of(type_.template)
        values = [at(fields, pointer or (name,)) for pointer, name in zip(type_.scope_fields, names, strict=True)]
        if len(given) < len(names):
            if all(isinstance(value, str | int) for value in values[len(given) :]):
                return (*given, *map(_text, values[len(given) :]))
            if len(held := self._transaction.state.find(type_.name, (*enumerate(given), (len(names), id_)))) == 1:
                return held[0].key[:-1]
        raise TypeError(f"write store.put({', '.join([repr(type_.template), 'entity', *names])})")


def _held(reader: Reader, type_: EntityType, scope: Key, given: tuple[object, ...]) -> Entity | None:
    key = (*scope, *map(_text, given), *([""] if type_.is_document else []))
    if len(key) == len(type_.scope_fields) + 1:
        return reader.state.get(type_.name, key)
    if type_.is_document or len(key) != 1 or scope:
        names = [*parameters_of(type_.template), *([] if type_.is_document else ["id"])]
        raise TypeError(f"{type_.template} takes {', '.join(names) or 'no key'}")
    found = reader.state.find(type_.name, ((len(type_.scope_fields), key[0]),))
    return found[0] if found else None


def _updated(
    transaction: Transaction, type_: EntityType, old: Entity, key: Key, fields: Json, guesses: list[Pointer]
) -> Entity:
    """`old` itself if nothing changes."""
    if not "".join(old.fields).isascii():
        _keep_view_fields(old.fields, fields)
    for place in old.uncertain:
        held = at(old.fields, place)
        if not place or ((_is_constant(held) or held is MISSING) and at(fields, place) is held):
            guesses.append(place)
    uncertain = frozenset(guesses)
    if fields == old.fields and uncertain == old.uncertain and same(fields, old.fields):
        return old
    position = transaction.state.next_position if type_.placement == "rewritten" else old.position
    new = Entity(old.type, key, fields, position, (), uncertain)
    return transaction._settled(old, new) if type_.formulas else new


def _keep_view_fields(old: Json, new: Json) -> None:
    """A value that one learned route shows otherwise is kept, and follows the common one where the two were equal."""
    for stored, value in old.items():
        if parts := split_view_field(stored):
            follows = parts[1] in new and same(value, old.get(parts[1], MISSING))
            new[stored] = new[parts[1]] if follows else value


def _is_constant(value: Json) -> bool:
    return value is None or isinstance(value, bool)


def _text(value: object) -> str:
    return value if type(value) is str else text_of(unmarked(value)[0])
