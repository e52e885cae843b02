"""Which entities an agent can find, by making the reads that it would make."""

from collections.abc import Iterator
from typing import NamedTuple

from statecast.engine.calls import recorded_call
from statecast.environment import Environment
from statecast.errors import Refusal
from statecast.model.types import Address, EntityType
from statecast.model.views import ListView
from statecast.rules.facts import Call, Source
from statecast.state import Entity
from statecast.values import MISSING, Json, put, text_of

_MOST_VARIANTS = 8


class Sighting(NamedTuple):
    call: Call
    is_usual: bool  # A list shows it without being asked for more, as for closed issues too.


class Sight:
    def __init__(self, environment: Environment) -> None:
        self._model, self._environment = environment._model, environment
        self._ids: dict[str, set[str | None]] = {}

    def of(self, entity: Entity) -> Sighting | None:
        for call, is_usual in sorted(self._lists(entity), key=lambda sighting: not sighting.is_usual):
            if entity.key[-1] in self._listed(self._model.types[entity.type], call):
                return Sighting(call, is_usual)
        return None

    def _lists(self, entity: Entity) -> Iterator[Sighting]:
        model = self._model
        for tool, route in model.routes.items():
            view, listing = model.views.get(tool), model.written.listings.get(tool)
            if listing and listing.hidden:
                continue
            if isinstance(view, ListView) and view.type == entity.type:
                address, needed = view.address, sorted(view.needed, key=str)
            elif tool in model.written.handlers and route.template == entity.type and not route.changes_state:
                address, needed = tuple((("path", part), part) for part in range(len(route.parameters))), []
            else:
                continue
            recorded = {repr((r.query, r.body)): recorded_call(route, r) for r in route.records if r.succeeded}
            calls = sorted(recorded.values(), key=lambda call: len(repr((call.query, call.body))))[:_MOST_VARIANTS]
            for index, call in enumerate(calls):
                if aimed := _aimed(call, address, entity):
                    bare = _bare(aimed, [*dict(address), *needed])
                    yield Sighting(bare, True)
                    yield Sighting(aimed, index == 0 and not self._listed(model.types[entity.type], bare))

    def _listed(self, type_: EntityType, call: Call) -> set[str | None]:
        if (name := repr(call)) not in self._ids:
            self._ids[name] = set()
            try:
                result = self._environment.episode()._run(call)
            except Refusal:
                return set()
            if result.provenance["source"] == "state" and not result.provenance.get("stale"):
                self._ids[name] = set(_ids_in(type_, result.body))
        return self._ids[name]


def _ids_in(type_: EntityType, body: Json) -> Iterator[str | None]:
    """Of the outermost objects that have one, since those inside them are other entities."""
    if isinstance(body, list):
        for element in body:
            own = type_.id_of(element) if isinstance(element, dict) else text_of(element)
            yield from _ids_in(type_, element) if own is None else [own]
    elif isinstance(body, dict):
        for name, member in body.items():
            yield from [name, type_.id_of(member)] if isinstance(member, dict) else ()
            yield from _ids_in(type_, member)


def with_value(call: Call, source: Source, value: Json) -> Call:
    part = str(source[0])
    if part == "path":
        return call._replace(path=[text_of(value) if i == source[1] else old for i, old in enumerate(call.path)])
    if part != "body":
        value = [text_of(element) for element in value] if isinstance(value, list) else text_of(value)
    held = getattr(call, part)
    return call._replace(**{part: put({} if held is None else held, source[1:], value)})


def spelled_like(recorded: Json, text: str) -> Json:
    """An id as the capture sent ids: as a number, or as text."""
    if isinstance(recorded, list):
        return [spelled_like(next(iter(recorded), ""), text)]
    return int(text) if type(recorded) is int and text.isdecimal() else text


def _aimed(call: Call, address: Address, entity: Entity) -> Call | None:
    for source, attribute in address:
        if not (texts := entity.texts(attribute)):
            return None
        call = with_value(call, source, spelled_like(call.get(source), texts[0]))
    return call


def _bare(call: Call, kept: list[Source]) -> Call:
    bare = call._replace(query={}, body=None if call.body is None else {})
    for source in kept:
        if (value := call.get(source)) is not MISSING:
            bare = with_value(bare, source, value)
    return bare
