"""The members that a write can be tried with, and the values that each can take."""

from collections import Counter
from collections.abc import Iterator, Sequence

from statecast.explore.examples import BODY, QUERY, name_of
from statecast.explore.nouns import ACCESS_SETTINGS, CHOICES, EDITS, KEYS, NAMES, terms
from statecast.explore.operations import Operation, Reference
from statecast.explore.things import Thing, World
from statecast.explore.values import Inventor
from statecast.live.answers import is_key
from statecast.values import MISSING, Json, Pointer, kind_of, same, text_of
from statecast.values.clocks import read_clock

_COMPUTED = frozenset(
    {"count", "counter", "total", "size", "url", "link", "href", "hash", "index", "revision", "number"}
)
_STAMPS = frozenset({"created", "updated", "modified", "last", "closed", "creation"})
_ELSEWHERE = frozenset({"host", "hostname", "address", "addr", "endpoint", "server", "path", "command", "cmd", "dir"})
_LINKS = frozenset({"url", "website", "homepage"})
_PAIRS = ("open", "closed"), ("public", "private")


class Members:
    def __init__(self, operations: Sequence[Operation], world: World, inventor: Inventor) -> None:
        self._operations, self._world, self._inventor = operations, world, inventor
        self._uses: dict[tuple[Operation, Pointer], Counter[str]] = {}

    def value(self, operation: Operation, place: Pointer, model: Json, old: Json = MISSING) -> Json:
        """Another value for a member, and where it can be, not the `old` one."""
        name, random = name_of(place), self._inventor.random
        if isinstance(model, bool):
            return self._least_used(operation, place, [True, False], model, old)
        if isinstance(model, list):
            known = [element for value in self._seen(operation, name) if isinstance(value, list) for element in value]
            elements = [element for element in [*model, *known] if is_key(element)]
            like = random.choices(elements, k=random.randint(1, 3)) if elements else []
            return list(dict.fromkeys(self.value(operation, place, element) for element in like))
        if choices := self.choices(operation, place, model):
            return self._least_used(operation, place, choices, model, old)
        if place[0] == QUERY or self._is_a_fields_name(operation, place, model):
            return model
        if not _ELSEWHERE.isdisjoint(terms(name)[-1:]) and "/" in str(model):
            return model
        is_a_label = terms(name) == ("key",) and (not operation.creates or any(isinstance(s, int) for s in place[2:]))
        if is_a_label and not edits(operation) and random.random() < 0.5:  # One that is there already is overwritten.
            return model
        model = "https://example.com" if model == "" and not _LINKS.isdisjoint(terms(name)) else model
        return self._inventor.like(model, is_name=is_name(place))

    def _least_used(self, operation: Operation, place: Pointer, choices: list[Json], model: Json, old: Json) -> Json:
        uses = self._uses.setdefault((operation, place), Counter([text_of(model)]))
        others = [choice for choice in choices if not same(choice, old)] or choices
        choice = min(self._inventor.random.sample(others, len(others)), key=lambda choice: uses[text_of(choice)])
        uses[text_of(choice)] += 1
        return choice

    def choices(self, operation: Operation, place: Pointer, model: Json) -> list[Json]:
        """The values of a member that only takes certain ones. Empty for any other."""
        for example in operation.examples:
            if place in example.choices:
                return example.choices[place]
        name = name_of(place)
        last = terms(name)[-1:]
        seen = Counter(
            value
            for value in [*self._seen(operation, name), model]
            if is_key(value) and kind_of(value) == kind_of(model)
        )
        is_foreign_key = not KEYS.isdisjoint(last) and len(terms(name)) > 1
        is_word = isinstance(model, str) and " " not in model and not read_clock(model) and not is_name(place)
        repeats = is_word and seen.total() >= 4 and len(seen) <= seen.total() / 2
        if not (
            is_foreign_key or repeats or not (CHOICES | _ELSEWHERE | {"timezone", "zone", "locale"}).isdisjoint(last)
        ):
            return []
        return list(
            dict.fromkeys([*seen, *(other for pair in _PAIRS if not seen.keys().isdisjoint(pair) for other in pair)])
        )

    def _is_a_fields_name(self, operation: Operation, place: Pointer, model: Json) -> bool:
        """As in {"primaryKey": "id"}. Another word would be accepted, and break what is later put into the entity."""
        is_told = len(parts := terms(name_of(place))) > 1 and parts[-1] in ("key", "field", "column", "attribute", "by")
        is_real = isinstance(model, str) and operation.model.is_recorded
        return is_told and is_real and any(model in thing.fields for thing in self._world.others)

    def _seen(self, operation: Operation, name: str) -> Iterator[Json]:
        kinds = {operation.kind, operation.subject or operation.kind}
        for thing in (thing for kind in kinds for thing in self._world.of(kind, own=False)):
            yield thing.fields.get(name)
        for other in self._operations:
            for example in other.examples if other.writes and other.kind in kinds else ():
                sent = other.members_in(example) if example.is_recorded and example.succeeded else {}
                yield from (value for place, value in sent.items() if name_of(place) == name)

    def widen(self, operation: Operation, thing: Thing | None) -> None:
        """Give a create or an edit the members of its siblings, and an edit those that the entity shows."""
        if not (edits(operation) or operation.creates) or isinstance(operation.model.arguments[BODY], list):
            return
        wrapper = _wrapper(operation)
        for other in self._operations:
            if other is not operation and other.kind == operation.kind and (other.creates or edits(other)):
                start = _wrapper(other)
                for place, value in other.members.items():
                    reference = other.references.get(place)
                    if place[: len(start)] == start and not (
                        reference and (reference.is_target or not operation.path_places)
                    ):
                        self._offer(operation, (*wrapper, *place[len(start) :]), value, reference)
        has_ids = any(name_of(place).endswith("_id") for other in self._operations for place in other.members)
        is_documented = any(example.is_documented for example in operation.examples)
        shown = thing.entity if thing and not is_documented else None
        for name, value in sorted((shown or {}).items(), key=lambda pair: CHOICES.isdisjoint(terms(pair[0]))):
            if isinstance(value, dict) and has_ids and "id" in value and f"{name}_id" not in (shown or {}):
                name, value = f"{name}_id", value["id"]
            elif value is None or value == "":
                value = next((seen for seen in self._seen(operation, name) if seen), value)
            is_fixed = len(self.choices(operation, (*wrapper, name), value)) == 1
            is_link = any(o.creates and o.kind == terms(name)[:-1] for o in self._operations)  # To others' entities.
            if may_be_set(name, value) and not (is_fixed or is_link):
                self._offer(operation, (*wrapper, name), value, None)

    def _offer(self, operation: Operation, place: Pointer, value: Json, reference: Reference | None) -> None:
        is_new = place not in operation.members and place not in operation.extras
        in_path = {other.kind for where, other in operation.references.items() if where[0] != BODY}
        is_key_of_its_own = terms(name_of(place)) in (("id",), ("uid",)) or (reference and reference.kind in in_path)
        if is_new and not is_key_of_its_own and not any(isinstance(step, int) for step in place):
            operation.extras[place] = value
            if reference:
                operation.references[place] = reference


def edits(operation: Operation) -> bool:
    """Whether it changes the fields of one entity, rather than doing something to it."""
    is_on_the_item = operation.own_place is not None or not EDITS.isdisjoint(operation.verbs)
    has_fields = isinstance(operation.model.arguments[BODY], dict) and not operation.deletes
    return operation.writes and operation.subject == operation.kind and is_on_the_item and has_fields


def is_name(place: Pointer) -> bool:
    parts = terms(name_of(place))
    return not NAMES.isdisjoint(parts[-1:]) or parts in (("id",), ("uid",))


def is_about_access(place: Pointer) -> bool:
    return any(not ACCESS_SETTINGS.isdisjoint(terms(step)) for step in place[1:] if isinstance(step, str))


def _wrapper(operation: Operation) -> Pointer:
    """Where the entity lies in the body, as in {"issue": {…}}."""
    place: Pointer = (BODY,)
    firsts = {p[1] for p in operation.members if p[0] == BODY and len(p) > 1 and p not in operation.targets} - {
        "permissions"
    }
    if len(firsts) == 1 and isinstance(operation.model.arguments[BODY][first := firsts.pop()], dict):
        is_wrapper = first in ("data", "variables", "params", "input") or terms(str(first)) == operation.kind
        return (*place, first) if is_wrapper else place
    return place


def may_be_set(name: str, value: Json) -> bool:
    parts = set(terms(name))
    if isinstance(value, bool):
        return True
    is_plain = isinstance(value, str | int | float) and "/" not in str(value)
    is_stamp = read_clock(value) is not None and (not _STAMPS.isdisjoint(parts) or name.endswith(("_at", "At")))
    is_counter = isinstance(value, int) and not isinstance(value, bool) and name.endswith("s") and value == 0
    return (
        is_plain
        and not (is_stamp or is_counter)
        and (_COMPUTED | _ELSEWHERE).isdisjoint(parts)
        and not name.startswith("_")
    )
