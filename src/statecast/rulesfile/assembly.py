"""Putting a rules file's types, fields, starting state and handlers into what was learned."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from statecast.capture import Capture, blank_template, parameters_of
from statecast.engine.transaction import Transaction
from statecast.learn import Learned, Verdict
from statecast.learn.observe.survey.places import shared_parameters
from statecast.learn.staleness import outdated_recordings
from statecast.model import Model
from statecast.model.types import DOCUMENT, VALUE, EntityType
from statecast.model.written import COUNTERS, Listing, Written
from statecast.rules.generated import generate
from statecast.rules.links import Link
from statecast.rulesfile.declarations import TypeRule
from statecast.rulesfile.generators import usual_format
from statecast.rulesfile.handlers import FieldHandler, RouteHandler
from statecast.rulesfile.program import Program
from statecast.rulesfile.routing import route_at
from statecast.rulesfile.store import Shelves, Store
from statecast.rulesfile.unlearning import with_optional, without_field, without_tools, without_type
from statecast.state import Entity, Layout, State
from statecast.values import Pointer

_NO_RULE = "the rules file has no handler for it"


def nothing_learned(capture: Capture) -> Learned:
    """Every read replays, and any write outdates it."""
    writes = frozenset(route.tool for route in capture.routes if route.changes_state and not route.is_session)
    related = {route.tool: writes for route in capture.routes}
    model = Model(capture, {}, State({}), related=related, outdated=outdated_recordings(capture, related))
    return Learned(model, replayed={route.tool: _NO_RULE for route in capture.routes})


def assembled(program: Program, learned: Learned, capture: Capture) -> Learned:
    """`capture` also has the routes that no record is of."""
    model = replace(learned.model, capture=capture)
    for rule in program.rules._types:
        model = _with_type(program, model, rule)
    for rule in program.rules._types:
        model = _with_references(program, model, rule)
    model = _with_layouts(program, model)
    shelves = Shelves(model.types, usual_format(capture))
    model = _with_fields(program, model, shelves)
    shelves.hold(model.types)
    model = _with_handlers(program, _with_start(program, model, shelves), shelves)
    verdicts = {}
    for route in (route for route in capture.routes if route.changes_state):
        known = learned.verdicts.get(route.tool)
        if route.tool in model.written.handlers:
            verdicts[route.tool] = Verdict(None, "rules", known.type if known else None)
        elif known and (known.reason or route.tool in model.plans):
            verdicts[route.tool] = replace(known, plan=model.plans.get(route.tool, known.plan))
        else:
            verdicts[route.tool] = Verdict(None, "none", None, "no-state-target", _NO_RULE)
    mismatches = (
        found for found in learned.mismatches if model.written.handlers.keys().isdisjoint((found.tool, *found.after))
    )
    return replace(learned, model=model, verdicts=verdicts, mismatches=tuple(mismatches))


def type_named(model: Model, name: str) -> EntityType | None:
    fits = [
        type_
        for type_ in model.types.values()
        if blank_template(name) in map(blank_template, (type_.name, type_.template))
    ]
    return min(fits, key=lambda type_: type_.is_document, default=None)


def _existing(program: Program, model: Model, name: str, line: int) -> EntityType:
    if type_ := type_named(model, name):
        return type_
    known = ", ".join(type_.template for type_ in model.types.values() if type_.name != COUNTERS) or "none"
    raise program.error(line, f"no type is called {name!r}. The types are: {known}")


def _with_type(program: Program, model: Model, rule: TypeRule) -> Model:
    """A learned type by that name stays, unless the file gives it another identity."""
    name = DOCUMENT * rule.is_document + rule.name
    if known := type_named(model, name):
        if known.is_document == rule.is_document and rule.id in (None, *known.id_pointers):
            return model
        if known.name not in model.start.tables:
            raise program.error(rule.line, f"{rule.name} is declared twice, in two ways")
        model = without_type(model, known.name)
    id_pointers = () if rule.is_document else (rule.id or ("id",),)
    type_ = EntityType(name, id_pointers, (None,) * len(parameters_of(name)))
    return replace(model, types={**model.types, name: type_})


def _with_references(program: Program, model: Model, rule: TypeRule) -> Model:
    types, on_delete = dict(model.types), dict(model.on_delete)
    source = _existing(program, model, DOCUMENT * rule.is_document + rule.name, rule.line).name
    for pointer, collection in rule.references:
        target = _existing(program, model, collection, rule.line)
        if not any(link.field == pointer for link in types[source].links):
            shared = shared_parameters(types[source].template, target.template)
            link = Link(source, pointer, target.name, len(target.scope_fields), shared)
            on_delete[link] = "keep"
            types[source] = replace(types[source], links=(*types[source].links, link))
            types[target.name] = replace(types[target.name], incoming=(*types[target.name].incoming, link))
    return replace(model, types=types, on_delete=on_delete)


def _with_layouts(program: Program, model: Model) -> Model:
    """An index for each part of a key and each field that the file names, and a count of each type's ids."""
    asked: dict[str, list[Pointer]] = {}
    for name, rule in _type_rules(program, model):
        asked.setdefault(name, []).extend((*rule.indexed, *dict(rule.references)))
    entities = [entity for name in model.types if name in model.start.tables for entity in model.start.find(name)]
    entities.sort(key=lambda entity: entity.position)
    types = dict(model.types)
    if program.rules._routes and "next_id" in program.source.text:
        types[COUNTERS] = EntityType(COUNTERS, (), ())
        entities.append(Entity(COUNTERS, ("",), {VALUE: {}}))
    layouts = {}
    for name, type_ in types.items():
        length = len(type_.scope_fields) + 1
        layout = model.start.tables[name].layout if name in model.start.tables else Layout(length)
        indexed = (*layout.indexed, *(range(length) if length > 1 else ()), *asked.get(name, ()))
        counted = (*layout.counted, *type_.id_pointers[:1])
        layouts[name] = replace(layout, indexed=tuple(dict.fromkeys(indexed)), counted=tuple(dict.fromkeys(counted)))
    start = State.of(layouts, entities)
    for mark, value in model.start.marks.items():
        start = start.marked(mark, max(value, start.marks.get(mark) or 0))
    return replace(model, types=types, start=start)


def _type_rules(program: Program, model: Model) -> Iterator[tuple[str, TypeRule]]:
    for rule in program.rules._types:
        yield _existing(program, model, DOCUMENT * rule.is_document + rule.name, rule.line).name, rule


def _with_fields(program: Program, model: Model, shelves: Shelves) -> Model:
    for rule in program.rules._fields:
        type_ = _existing(program, model, rule.type, rule.line)
        pointer = (VALUE, *rule.pointer) if type_.is_document else rule.pointer
        if pointer in (*type_.id_pointers, *type_.scope_fields):
            raise program.error(rule.line, "a field rule cannot give an entity's id or collection. Write a handler")
        model = without_field(model, type_.name, pointer)
        type_, member = model.types[type_.name], str(pointer[0])
        handler = FieldHandler(program, rule, pointer, type_.name, shelves, type_.derived.get(member))
        model = replace(
            model, types={**model.types, type_.name: replace(type_, derived={**type_.derived, member: handler})}
        )
    return model


def _with_start(program: Program, model: Model, shelves: Shelves) -> Model:
    transaction = Transaction(model, model.start, generate)
    store = Store(shelves, transaction)
    with program.as_bad_input():
        for function in program.rules._starts:
            function(store)
    return replace(model, start=transaction.state.with_history(model.start.history).without_journal())


def _with_handlers(program: Program, model: Model, shelves: Shelves) -> Model:
    listings: dict[str, Listing] = {}
    for tool in program.rules._tools:
        name = route_at(program, model.capture.routes, tool.address).tool
        earlier = listings.get(name, Listing())
        listings[name] = Listing(
            tool.description or earlier.description,
            tool.hidden or earlier.hidden,
            earlier.required + tool.required,
            earlier.optional + tool.optional,
        )
        model = with_optional(model, name, tool.optional)
    handlers = {}
    for rule in program.rules._routes:
        route = route_at(program, model.capture.routes, rule.address)
        names = parameters_of(rule.address.template)
        parameters = names if len(names) == len(route.parameters) else route.parameters
        specimens = {record.status: record for record in route.records if not record.answer_problem}
        handlers[route.tool] = RouteHandler(program, rule, parameters, route.changes_state, specimens, shelves)
    written = Written(program.source, handlers, listings, *_roles(program, model))
    model, whole = without_tools(replace(model, written=written, related=_related(model, handlers)), handlers.keys())
    for name, handler in handlers.items():
        handler.learned = whole if name in whole.plans or not handler.changes_state else None
    return model


def _related(model: Model, handlers: Mapping[str, RouteHandler]) -> dict[str, frozenset[str]]:
    """Nothing tells which recordings an unrecorded write outdates."""
    unknown = {tool for tool, handler in handlers.items() if handler.changes_state and not model.routes[tool].records}
    return {tool: model.related.get(tool, frozenset()) | unknown for tool in model.routes}


def _roles(program: Program, model: Model) -> tuple[dict[str, tuple[Pointer, ...]], dict[str, tuple[Pointer, ...]]]:
    generated: dict[str, tuple[Pointer, ...]] = {}
    derived: dict[str, tuple[Pointer, ...]] = {}
    for name, rule in _type_rules(program, model):
        root = (VALUE,) if rule.is_document else ()
        generated[name] = (*generated.get(name, ()), *(root + pointer for pointer in rule.generated))
        derived[name] = (*derived.get(name, ()), *(root + pointer for pointer in rule.derived))
    return generated, derived
