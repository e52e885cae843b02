"""Answering a read from the state, where the view knows how, and from a recording where it does not."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from statecast.engine.calls import locate
from statecast.engine.replay import is_outdated, replay
from statecast.engine.results import Result, as_recorded
from statecast.errors import Refusal
from statecast.model import Model
from statecast.model.types import Address, EntityType, where_of
from statecast.model.views import Envelope, ItemView, ListView, View, line_of
from statecast.rules.conditions import Condition, Order
from statecast.rules.facts import Call
from statecast.rules.links import Link, Reader, raised
from statecast.rules.pages import Page
from statecast.rules.roles import Query, arguments_of, understand
from statecast.rules.selections import narrowed
from statecast.state import Entity, State, Where, effort
from statecast.values import ANY, MISSING, Json, Pointer, overlap, put, quoted

_PLAIN = Query()


class Listed(NamedTuple):
    result: Result
    shown: list[Entity]
    page: Page | None  # None when the members are the recorded ones.
    query: Query


def read(model: Model, state: State, call: Call) -> Result:
    view = model.views.get(call.tool)
    if view is None:
        return replay(model, state, call, "no view of this route reproduces its recordings")
    result = (
        _read_item(model, state, view, call) if isinstance(view, ItemView) else _read_list(model, state, view, call)
    )
    if result is None:
        return replay(model, state, call, "the state does not answer these arguments")
    if view.doubts:
        result.guessing(raised(view.doubts, state), model.strict)
    return result.labelled(is_unsettled(model, state, view.type)) if view.type in model.doubts else result


def is_unsettled(model: Model, state: State, type_: str) -> bool:
    return type_ in model.doubts and () in raised(model.doubts[type_], state)


def query_of(view: View, call: Call) -> Query | None:
    """What the call's arguments ask for. None when the view does not know one of them."""
    if not call.query and call.body is None:
        return None if view.needed else _PLAIN
    arguments = arguments_of(call)
    if not view.needed <= arguments.keys():
        return None
    for source, _ in view.addresses[0] if isinstance(view, ItemView) else ():
        arguments.pop(source, None)
    return understand(view.roles, arguments)


def _read_item(model: Model, state: State, view: ItemView, call: Call) -> Result | None:
    if (query := query_of(view, call)) is None:
        return None
    type_ = model.types[view.type]
    if entity := locate(state, view.type, view.addresses, call):
        result = show_item(model, state, view, call, entity, query)
        return result.labelled(_is_unwritten(model, state, view, call)) if type_.is_document else result
    if type_.is_document or (line_of(call) in view.unheld and not _has_created(model, state, view.type)):
        return None
    where = where_of(view.addresses[0], call)
    if view.absence is None:
        raise Refusal("missing_entity", f"{type_.name} holds no {quoted(where[-1][1])}. List it to see what it holds.")

    line = view.lines.get(line_of(call))
    if line and (not line.record.succeeded or line.record.answer is None):
        return as_recorded(line.record, "missing", view.type)
    is_sure = line or is_known_absent(model, state, type_, view.addresses, call, view.has_aliases)
    return as_recorded(view.absence, "missing", view.type).labelled(not is_sure)


def is_known_absent(
    model: Model, state: State, type_: EntityType, addresses: tuple[Address, ...], call: Call, has_aliases: bool = False
) -> bool:
    """Whether the application, too, lacks an entity that the state lacks."""
    where = where_of(addresses[0], call)
    if type_.is_document or locate(model.start, type_.name, addresses, call):
        return True
    if (type_.name, where[-1][1]) in state.history.removed or missing_parent(state, type_, where[:-1]):
        return True
    named_by = where[-1][0] if isinstance(where[-1][0], tuple) else type_.id_pointers[0]
    if (
        has_aliases
        or (not model.strict and _is_of_another_form(model, type_, where[-1][1]))
        or any(state.guessed(type_.name, lambda pointer: pointer == named_by))
    ):
        return False
    return state.history.loaded or is_listed(model, state, type_, where[:-1], hidden_too=True)


def _is_of_another_form(model: Model, type_: EntityType, name: str) -> bool:
    """Where ids are numbers, an application may well know an entity by a word too."""
    sample = next(iter(model.start.tables[type_.name].rows.values()), None)
    return sample is not None and sample.key[-1].isdecimal() and not name.isdecimal()


def _has_created(model: Model, state: State, type_: str) -> bool:
    plans = (model.plans.get(tool) for tool in state.history.called)  # A handler has none, and may create anything.
    return state.history.loaded or any(not p or (p.type == type_ and p.effect in ("create", "upsert")) for p in plans)


def _is_unwritten(model: Model, state: State, view: ItemView, call: Call) -> bool:
    """A document that no tool writes may be a summary of entities, which their writes would change."""
    written = any(plan.type == view.type for plan in model.plans.values())
    written |= bool(model.written.handlers) and state.tables[view.type] is not model.start.tables[view.type]
    return not written and not state.history.called.isdisjoint(model.related.get(call.tool, ()))


def show_item(model: Model, state: State, view: ItemView, call: Call, entity: Entity, query: Query) -> Result:
    reader, type_ = model.reader(state), model.types[view.type]
    line = view.lines.get(line_of(call))
    record = line.record if line and line.record.succeeded else view.record
    body = view.projection.into(view.record.answer, view.pointer, fields := reader.complete(entity))
    body, expanded = _expanded(reader, entity, query, body, view.pointer)
    collection = type_.collection(entity.key)
    provenance: dict[str, Json] = (
        {"source": "state", "view": "document", "path": collection}
        if type_.is_document
        else {"source": "state", "view": "item", "type": view.type, "collection": collection, "id": entity.key[-1]}
    )
    result, uncertain = Result.like(record, body, provenance, line is not None), reader.uncertain_so_far(entity)
    if uncertain or view.projection.usual or view.projection.untested:
        result.labelled(entity.is_stale).guessing(
            view.projection.guesses(fields, uncertain, view.pointer), model.strict
        )
    return result.guessing(expanded, model.strict)


def _expanded(reader: Reader, entity: Entity, query: Query, body: Json, root: Pointer) -> tuple[Json, list[Pointer]]:
    """The body with the related entities that the query asks for, and the places of the guesses among them."""
    guessed: list[Pointer] = []
    for pointer, derivation in query.expansions:
        value, guesses = reader.derive(derivation, entity, MISSING)
        body = put(body, root + pointer, value)
        guessed += dict.fromkeys(root + pointer + inner for inner in guesses)
    return body, guessed


def _read_list(model: Model, state: State, view: ListView, call: Call) -> Result | None:
    type_, where = model.types[view.type], where_of(view.address, call)
    if link := missing_parent(state, type_, where):
        if view.absence:
            return as_recorded(view.absence, "missing", link.target)
        if missing_parent(model.start, type_, where) is None or frozenset(where) not in type_.covers:
            raise Refusal("missing_entity", f"{link.target} holds nothing by that name. List it to see what it holds.")
    listed = show_list(model, state, view, call)
    return listed.result if listed else None


def missing_parent(state: State, type_: EntityType, where: Where) -> Link | None:
    """The link, if any, by which a list's path names an entity that the state lacks."""
    if not where or (frozenset(where) in type_.covers and state.count(type_.name, where)):
        return None
    given = dict(where)
    scope = tuple(given.get(part, "") for part in range(len(type_.scope_fields)))
    links = (link for link in type_.links if link.attribute in given)
    return next((link for link in links if not link.named(state, given[link.attribute], scope)), None)


def is_listed(model: Model, state: State, type_: EntityType, where: Where, hidden_too: bool) -> bool:
    """Whether the state holds every entity with these values: the capture listed them, or their parent is new."""
    for size in range(min(len(where), 4) + 1):
        for part in combinations(where, size):
            if (lifted := type_.covers.get(frozenset(part))) is not None and (lifted or not hidden_too):
                return True
    given = dict(where)
    given |= {part: given[pointer] for part, pointer in enumerate(type_.scope_fields) if pointer in given and pointer}
    scope = tuple(given.get(part, "") for part in range(len(type_.scope_fields)))
    for link in type_.links:
        parent = link.named(state, given[link.attribute], scope) if link.attribute in given else None
        if parent and not parent.ordinals and not model.start.get(parent.type, parent.key):
            return True
    return state.history.loaded and state.count(type_.name, where) > model.start.count(type_.name, where) == 0


def equalities(query: Query) -> Where:
    found = []
    for columns, operator, texts in query.conditions:
        if operator == "eq" and len(texts) == len(columns) == 1 and columns[0].entry is None:
            found.append((columns[0].pointer, texts[0]))
    return tuple(found)


def show_list(model: Model, state: State, view: ListView, call: Call) -> Listed | None:
    reader, type_, where = model.reader(state), model.types[view.type], where_of(view.address, call)
    query, line = query_of(view, call), view.lines.get(line_of(call))
    provenance: dict[str, Json] = {"source": "state", "view": "list", "type": view.type}
    if len(scope := [text for part, text in where if isinstance(part, int)]) == len(type_.scope_fields):
        provenance["collection"] = type_.collection((*scope, ""))
    envelope = next((each for each in view.envelopes if not each.when or call.get(each.when) is not MISSING), None)
    if query and envelope and (page := _page(model, reader, view, call, query)):
        record = line.record if line else envelope.record
        base = record.answer if page.is_cut or not envelope.uncertain_when_cut else envelope.record.answer
        members, guesses = _members(view, reader, page.shown, query, envelope.pointer or ())
        result = Result.like(
            record, _fill(envelope, base, page, members), provenance | {"membership": "all"}, bool(line)
        )
        result.total, result.limit = len(page.matched), page.limit
        if line is None or is_outdated(model, state, call.tool):
            guesses += [*envelope.uncertain, *(envelope.uncertain_when_cut if page.is_cut else ())]
            if _is_unordered(view, page, query) or _is_contested(
                view, page, query
            ):  # It decides the members only of a list that is cut.
                guesses.append(() if page.is_cut else envelope.pointer or ())
        guesses += [place for place, measure in envelope.measures if _is_guessed(state, view.type, measure.reads())]
        result.guessing(guesses, model.strict).labelled(_has_doubtful_members(view, page, query))
        return Listed(result, page.shown, page, query)
    if line is None or not line.record.succeeded:
        return None
    shown = [entity for key in line.members if (entity := state.get(view.type, key))]
    query = query or understand(view.roles, _shaping(view, call)) or _PLAIN
    members, guesses = _members(view, reader, shown, query, line.pointer)
    body = put(line.record.answer, line.pointer, members) if line.members else line.record.answer
    result = Result.like(line.record, body, provenance | {"membership": "recorded"}, True)
    result.guessing(guesses, model.strict).labelled(is_outdated(model, state, call.tool))
    return Listed(result, shown, None, query)


def _page(model: Model, reader: Reader, view: ListView, call: Call, query: Query) -> Page | None:
    """None where the state cannot tell what the list holds, or a recording tells it better."""
    state, where = reader.state, where_of(view.address, call)
    hidden_too = not view.habits.hides(query)
    type_ = model.types[view.type]
    is_all_held = type_.covers.get(frozenset())
    if not (view.envelopes and (is_all_held or is_listed(model, state, type_, where + equalities(query), hidden_too))):
        return None
    page = view.habits.run_on_state(call, reader, view.type, where, query)
    untouched = _is_unordered(view, page, query) and line_of(call) in view.lines and not state.history.called
    return None if untouched or (query.must_fit and page.has_more) else page


def _is_unordered(view: ListView, page: Page, query: Query) -> bool:
    return view.habits.order is None and not query.sort and len(page.matched) > 1 and not view.counts_only


def _is_contested(view: ListView, page: Page, query: Query) -> bool:
    """Whether another order that fits the capture would show this page otherwise."""
    rivals = () if query.sort or query.reverse or view.counts_only else view.habits.rivals
    for rival in rivals:
        if page.is_cut:  # It may put other entities on the page.
            ties = view.habits.order.keys if view.habits.order else ()
            habits, where = replace(view.habits, order=Order(rival.keys + ties)), where_of(view.address, page.call)
            theirs = habits.run_on_state(page.call, page.reader, view.type, where, query).shown
        else:
            theirs = rival.arrange(page.reader, page.shown)
        if [entity.key for entity in theirs] != [entity.key for entity in page.shown]:
            return True
    return False


def _shaping(view: ListView, call: Call) -> dict[tuple[str | int, ...], Json]:
    return {source: given for source, given in arguments_of(call).items() if source[-1] in view.projected_keys}


def _has_doubtful_members(view: ListView, page: Page, query: Query) -> bool:
    """Whether a guess decides which entities the list holds, or their order."""
    if query.rivals and len(narrowed(page.reader, page.matched, query.rivals)) < len(page.matched):
        return True
    reader, habits = page.reader, view.habits
    if view.type not in reader.doubts and not reader.state.tables[view.type].by_guess:
        return False
    keys = query.sort or (habits.order.keys if habits.order and not view.counts_only else ())
    order = [key.column.pointer for key in keys[:1] if key.column]
    conditions = habits.arrangement(query).conditions
    where = where_of(view.address, page.call)
    stale = (entity for entity in reader.state.guessed(view.type, lambda guess: not guess) if entity.meets(where))
    if any(all(condition.holds(reader, entity) for condition in conditions) for entity in stale):
        return True
    return guess_decides(page, view.type, where, conditions, order)


def guess_decides(page: Page, type_: str, where: Where, conditions: Sequence[Condition], order: list[Pointer]) -> bool:
    """Whether a guessed value decides which entities meet the conditions, or their order by these fields."""
    reader = page.reader
    doubted = [pointer for pointer in raised(reader.doubts.get(type_, {}), reader.state) if pointer]
    deciding = [*order, *(column.pointer for each in conditions for column in each.columns)]
    if _bears_on(doubted, deciding):
        return True
    for entity in reader.state.guessed(type_, lambda guess: bool(guess) and _bears_on([guess], deciding)):
        guesses = [pointer for pointer in entity.uncertain if pointer]
        unsure = [each for each in conditions if _bears_on(guesses, [column.pointer for column in each.columns])]
        may_match = entity.meets(where) and all(each in unsure or each.holds(reader, entity) for each in conditions)
        if may_match and (unsure or (len(page.matched) > 1 and _bears_on(guesses, order))):
            return True
    return False


def _is_guessed(state: State, type_: str, fields: list[Pointer]) -> bool:
    return bool(fields) and any(state.guessed(type_, lambda guess: _bears_on([guess], fields)))


def _bears_on(guesses: list[Pointer], columns: list[Pointer]) -> bool:
    """A column goes through arrays without a step."""
    return any(overlap(tuple(s for s in guess if s != ANY), column) for guess in guesses for column in columns)


def _members(
    view: ListView, reader: Reader, entities: list[Entity], query: Query, array: Pointer
) -> tuple[list[Json], list[Pointer]]:
    """The entities as the list shows them, and the places of the guesses among their values."""
    members: list[Json] = []
    guessed: dict[Pointer, list[int]] = {}
    for index, entity in enumerate(() if view.counts_only else effort.paced(entities)):
        shown = query.selected(view.projection.of(fields := reader.complete(entity)))
        if query.expansions:
            shown, expanded = _expanded(reader, entity, query, shown, ())
            for pointer in expanded:
                guessed.setdefault(pointer, []).append(index)
        members.append(shown)
        for pointer in view.projection.guesses(fields, reader.uncertain_so_far(entity), ()):
            if query.members is None or pointer[0] in query.members:
                guessed.setdefault(pointer, []).append(index)
    effort.free_later(members)
    places: list[Pointer] = []
    for pointer, indexes in guessed.items():
        steps: Sequence[str | int] = [ANY] if len(indexes) == len(entities) > 1 else indexes
        places += [(*array, step, *pointer) for step in steps]
    return members, places


def _fill(envelope: Envelope, body: Json, page: Page, members: list[Json]) -> Json:
    for pointer, measure in envelope.measures:
        body = put(body, pointer, measure.value(page))
    if envelope.pointer is None:
        return body
    return put(body, envelope.pointer, MISSING if envelope.omits_empty and not members else members)
