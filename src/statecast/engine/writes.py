"""Applying a write: which entities the call is about, what happens to each, and what is answered."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NoReturn

from statecast.capture import Record
from statecast.engine.calls import call_for, locate
from statecast.engine.members import Admission
from statecast.engine.reads import (
    equalities,
    guess_decides,
    is_known_absent,
    is_listed,
    is_unsettled,
    missing_parent,
    read,
)
from statecast.engine.results import Result, as_recorded
from statecast.engine.transaction import Transaction
from statecast.errors import Refusal
from statecast.model import Model
from statecast.model.plans import Batch, Case, FieldRules, Form, Plan, Reply, Selector
from statecast.model.types import Address, where_of
from statecast.model.views import ListView
from statecast.rules.constraints import Taken
from statecast.rules.edits import Add
from statecast.rules.facts import Call, Facts, Mint, name_source
from statecast.rules.fields import Constant, Take
from statecast.rules.generated import Sequence, generate
from statecast.rules.links import Link
from statecast.rules.pages import Habits
from statecast.rules.roles import arguments_of, names_in, understand
from statecast.state import Entity, State
from statecast.values import ANY, MISSING, Json, Pointer, at, overlap, put, quoted, text_of
from statecast.values.words import words

_ID = str | int


class _Rejected(Exception):
    """The application itself would turn the call down, as it did in this record."""

    def __init__(self, record: Record, view: str, is_sure: bool = True) -> None:
        self.record, self.view, self.is_sure = record, view, is_sure


@dataclass(slots=True)
class _Written:
    case: Case
    entity: Entity
    facts: Facts


def write(model: Model, plan: Plan, state: State, call: Call, mint: Mint = generate) -> tuple[Result, Transaction]:
    transaction = Transaction(model, state, mint)
    try:
        result = _write(transaction, plan, call)
    except _Rejected as rejected:
        result, transaction = as_recorded(rejected.record, rejected.view, plan.type), Transaction(model, state, mint)
        transaction.is_sure = rejected.is_sure
    if plan.uncertain and (model.strict or result.succeeded):
        result.guessing(plan.uncertain, model.strict)
    if not transaction.is_sure:
        result.of_unknown_outcome()
    return result.labelled(is_unsettled(model, state, plan.type)), transaction


def split_call(call: Call, each: Pointer | None) -> list[Call] | None:
    """A call for each element of a bulk write's array. None for a call about one entity."""
    if each is None or not isinstance(elements := at(call.body, each), list):
        return None
    return [call._replace(body=put(call.body, each, element)) for element in elements]


def masked(call: Call, mask: str | None) -> Call:
    """The call without its field mask, and without the members that the mask leaves out."""
    if mask not in call.query or not isinstance(call.body, dict):
        return call
    kept = {words(name.partition(".")[0]) for name in names_in(call.query[mask])}
    body = {name: value for name, value in call.body.items() if words(name) in kept}
    return call._replace(query={name: value for name, value in call.query.items() if name != mask}, body=body)


def _write(transaction: Transaction, plan: Plan, call: Call) -> Result:
    call = masked(call, plan.mask) if plan.mask else call
    if plan.batch:
        return _write_batch(transaction, plan, plan.batch, call)
    if plan.empties is not None:
        _empty(transaction, plan, plan.empties, call)
    if plan.empties is not None and not plan.addresses:
        written = []
    elif plan.selector:
        bare = call._replace(query={})
        written = [_apply(transaction, plan, bare, each) for each in _select(transaction, plan, plan.selector, call)]
    elif (calls := split_call(call, plan.each)) is not None:
        if not calls and plan.empties is None:
            raise Refusal("invalid_body", "the array is empty. Name at least one entity.")
        written = list(_apply_each(transaction, plan, calls))
    else:
        if plan.each is not None and not plan.cases[0].reply:
            raise Refusal("invalid_body", f"{quoted(plan.each[-1]) if plan.each else 'the body'} must be an array.")
        one = _apply(transaction, plan, call, _held(transaction, plan, call))
        if not one.case.reply:
            raise Refusal("not_modelled", "the capture shows this only among other writes, so its answer is unknown.")
        return _answer(transaction, one.case.reply, [one], one.facts)
    assert plan.bulk_reply
    facts = replace(written[0].facts, call=call) if written else transaction.facts(call, plan.type)
    return _answer(transaction, plan.bulk_reply, written, facts)


def _apply_each(transaction: Transaction, plan: Plan, calls: list[Call]) -> Iterator[_Written]:
    is_set = plan.bulk_reply and plan.bulk_reply.view and all(case.kind != "update" for case in plan.cases)
    for call in calls:
        held = _held(transaction, plan, call)
        if not (held and is_set):  # A set takes a member that it already has, and stays as it is.
            yield _apply(transaction, plan, call, held)


def _empty(transaction: Transaction, plan: Plan, scope: Address, call: Call) -> None:
    model, state, where = transaction.model, transaction.state, where_of(scope, call)
    if link := missing_parent(state, model.types[plan.type], where):
        raise Refusal("missing_entity", f"{link.target} holds nothing by that name. List it to see what it holds.")
    transaction.tick(call.tool)
    for entity in state.find(plan.type, where):
        transaction.delete(entity, transaction.facts(call, plan.type, entity))


def _held(transaction: Transaction, plan: Plan, call: Call) -> Entity | None:
    lacking = [[source for source, _ in each if not isinstance(call.get(source), _ID)] for each in plan.addresses]
    if lacking and all(lacking):
        raise Refusal("invalid_body", f"{quoted(lacking[0][0][-1])} is required, as the text or number of an id.")
    return locate(transaction.state, plan.type, plan.addresses, call)


def _select(transaction: Transaction, plan: Plan, selector: Selector, call: Call) -> list[Entity]:
    model, state, where = transaction.model, transaction.state, where_of(selector.address, call)
    query = understand(selector.roles, arguments_of(call._replace(body=None)))
    if query is None or (selector.roles and not query.conditions):
        names = ", ".join(quoted(source[-1]) for source in selector.roles)
        raise Refusal("invalid_argument", f"this write needs a filter that the capture explains: {names}.")
    if not is_listed(model, state, model.types[plan.type], where + equalities(query), hidden_too=True):
        raise Refusal("not_modelled", "the capture never listed this collection in full. Name entities one by one.")
    views = (view for view in model.views.values() if isinstance(view, ListView) and view.type == plan.type)
    habits = Habits(next((view.habits.order for view in views), None))
    page = habits.run(call, model.reader(state), state.find(plan.type, where), query)
    if query.conditions and not model.strict and guess_decides(page, plan.type, where, query.conditions, []):
        raise Refusal("not_modelled", "a guess would decide which entities this filter selects. Name them one by one.")
    return page.shown


def _apply(transaction: Transaction, plan: Plan, call: Call, held: Entity | None) -> _Written:
    transaction.tick(call.tool)
    facts = transaction.facts(call, plan.type, held)
    cases = [case for case in plan.cases if (case.kind == "create") == (held is None)]
    if not cases and held is None:
        _missing(transaction, plan, call)
    case = _choose(cases, call)
    if case and case.kind == "create":
        facts.key = [text_of(rule.value(facts)) for rule in case.scope]
    is_suspect = _check_constraints(plan, facts, held)
    if case is None:
        if not cases:
            raise Refusal("duplicate_entity", "that entity already exists. Choose another name.")
        known = "; ".join(", ".join(map(quoted, each.tied_to or ())) for each in cases)
        raise Refusal("not_modelled", f"this write is modelled only for these path values: {known}.")
    admitted = Admission(case, call, facts.before, transaction.model.strict)
    transaction.is_sure &= admitted.is_sure and not (is_suspect or plan.is_fickle)
    if facts.may_guess:
        transaction.is_sure &= not (held and held.is_stale)
        transaction.is_sure &= not any(constraint.reads_a_guess(facts, held) for constraint, _ in plan.constraints)
    if held is None:
        transaction.is_sure &= transaction.model.strict or not _may_clash_unseen(transaction, plan, facts)
        entity = _create(transaction, plan, case, facts, admitted.rules)
    elif case.kind == "update":
        entity = transaction.update(held, facts, admitted.rules)
    else:
        transaction.delete(entity := held, facts)
    is_in_doubt = is_suspect or admitted.drops_a_value
    if case.kind != "delete" and (is_in_doubt or case.disturbs):
        for pointer in [()] * is_in_doubt + [pointer for link, pointer in case.disturbs if link is None]:
            entity = transaction.doubt(entity, pointer)
    if also := plan.also:
        if not (other := locate(transaction.state, also.type, also.addresses, call)):
            _missing(transaction, also, call)
        transaction.update(other, transaction.facts(call, also.type, other), also.cases[0].rules)
    if case.touches or case.disturbs or case.counted_in:
        _touch(transaction, case, call, [each for each in (held, entity) if each])
    if case.kind != "delete":
        facts.reader = transaction.model.reader(transaction.state)
    facts.key, facts.fields = list(entity.key), facts.reader.complete(entity)
    return _Written(case, entity, facts)


def _choose(cases: list[Case], call: Call) -> Case | None:
    fitting = [case for case in cases if not case.tied_to or case.tied_to == tuple(call.path[: len(case.tied_to)])]
    for case in fitting:
        if case.guard is None or case.guard.admits(call):
            return case
    if fitting and fitting[0].guard:
        known = sorted(text for case in fitting if case.guard for text in case.guard.texts)
        name = name_source(fitting[0].guard.source)
        raise Refusal("not_modelled", f"this write is modelled only with {name} as {', '.join(map(quoted, known))}.")
    return None


def _check_constraints(plan: Plan, facts: Facts, held: Entity | None) -> bool:
    """Gives whether the call is one that the application may turn down, in a way that was not recorded."""
    for constraint, record in plan.constraints:
        if constraint.broken(facts, held):
            if record:
                raise _Rejected(record, "constraint", not constraint.reads_a_guess(facts, held))
            raise Refusal("not_modelled", f"{constraint.describe()}, and the answer to that was not recorded.")
    for constraint, record in plan.suspicions:
        if constraint.broken(facts, held):
            if record:
                raise _Rejected(record, "constraint", is_sure=False)
            return True
    return False


def _may_clash_unseen(transaction: Transaction, plan: Plan, facts: Facts) -> bool:
    """A value must be unique under its parent, whose other children the capture never listed."""
    model = transaction.model
    for constraint, _ in plan.constraints:
        scope = constraint.scope(facts) if isinstance(constraint, Taken) else ()
        if scope and not is_listed(model, transaction.state, model.types[plan.type], scope, hidden_too=False):
            return True
    return False


def _missing(transaction: Transaction, plan: Plan, call: Call) -> NoReturn:
    model, type_ = transaction.model, transaction.model.types[plan.type]
    if plan.absence:
        is_absent = model.strict or is_known_absent(model, transaction.state, type_, plan.addresses, call)
        raise _Rejected(plan.absence, "missing", is_absent and (model.strict or not _may_create(model, plan, call)))
    if type_.is_document:
        raise Refusal("missing_entity", "the state holds no document at this path. Use the path that was recorded.")
    name = where_of(plan.addresses[0], call)[-1][1]
    raise Refusal("missing_entity", f"{type_.name} holds no {quoted(name)}. List it to see what it holds.")


def _may_create(model: Model, plan: Plan, call: Call) -> bool:
    """Where no other call makes such entities, a PUT or POST to a new name may, unless one was seen to fail."""
    route = model.routes[call.tool]
    if route.method not in ("PUT", "POST") or not route.template.endswith("}") or plan.absence in route.records:
        return False
    is_made_elsewhere = any(other.type == plan.type and other.effect == "create" for other in model.plans.values())
    return not (is_made_elsewhere or call.path[-1].isdecimal())


def _create(transaction: Transaction, plan: Plan, case: Case, facts: Facts, rules: FieldRules) -> Entity:
    model, scope = transaction.model, tuple(enumerate(facts.key))
    type_ = model.types[plan.type]
    if not all(facts.key):
        raise Refusal("invalid_body", f"the call must name the collection of {type_.name} that the entity goes into.")
    if (link := missing_parent(transaction.state, type_, scope)) and not case.tied_to:
        unseen = missing_parent(model.start, type_, scope) and frozenset(scope) in type_.covers
        if not unseen and is_listed(model, transaction.state, model.types[link.target], scope[: link.shared], False):
            if plan.absence:
                raise _Rejected(plan.absence, "missing")
            raise Refusal("missing_entity", f"{link.target} holds nothing by that name. Create it first.")
    entity = transaction.create(facts, rules)
    for spawn in case.spawns:
        about = transaction.facts(facts.call, spawn.type)
        about.primary = entity.fields
        about.key = [text_of(rule.value(about)) for rule in spawn.scope]
        transaction.create(about, spawn.rules, direct=False)
    return entity


def _touch(transaction: Transaction, case: Case, call: Call, versions: list[Entity]) -> None:
    def targets(link: Link) -> list[Entity]:
        return list(
            {each.key: each for entity in versions for each in link.targets(transaction.state, entity)}.values()
        )

    for link, clock, when in case.touches:
        for target in targets(link) if when is None or call.get(when) is not MISSING else ():
            facts = transaction.facts(call, link.target, target)
            transaction.update(target, facts, ((clock.pointer, clock),), direct=False)
    for link, pointer in case.counted_in:
        step = Add(pointer, Constant(1 if case.kind == "create" else -1))
        for target in targets(link):
            transaction.update(target, transaction.facts(call, link.target, target), ((pointer, step),), direct=False)
    for disturbed, pointer in case.disturbs:
        for target in targets(disturbed) if disturbed else ():
            transaction.disturbed.append(transaction.doubt(target, pointer))


def _answer(transaction: Transaction, reply: Reply, written: list[_Written], facts: Facts) -> Result:
    if reply.view:
        listed = read(transaction.model, transaction.state, facts.call._replace(tool=reply.view, query={}, body=None))
        return replace(listed, status=reply.record.status, record=reply.record, exact=False)
    body, guessed = render(reply.form, facts, transaction)
    guessed += _guesses(reply.form, written[0] if written else None)
    if reply.member and reply.members_at is not None:
        members = [render(reply.member, one.facts, transaction) for one in written]
        body = put(body, reply.members_at, [member for member, _ in members])
        if not reply.keeps_order and any(a.entity.position > b.entity.position for a, b in pairwise(written)):
            guessed.append(reply.members_at)
        for index, (one, (_, own)) in enumerate(zip(written, members, strict=True)):
            guessed += [(*reply.members_at, index, *place) for place in own + _guesses(reply.member, one)]
    type_ = transaction.model.types[facts.type]
    provenance: dict[str, Json] = {
        "source": "state",
        "view": written[0].case.kind if written else transaction.model.plans[facts.call.tool].effect,
    }
    if type_.is_document:
        provenance |= {"view": "document-write", "path": type_.collection(written[0].entity.key)}
    elif written:
        key = written[0].entity.key
        provenance |= {"type": type_.name, "collection": type_.collection(key), "id": key[-1]}
        if len(written) > 1:
            provenance["ids"] = [each.entity.key[-1] for each in written]
    location = reply.location.value(facts) if reply.location else None
    shows_doubt = any(each.entity.is_stale for each in written) and bool(reply.form.projection or reply.member)
    result = Result.like(reply.record, body, provenance, location=location)
    return result.labelled(shows_doubt).guessing(guessed, transaction.model.strict)


def _guesses(form: Form, written: _Written | None) -> list[Pointer]:
    """Where a rendered form shows a guess."""
    found = list(form.uncertain)
    if written is None:
        return found
    uncertain = written.facts.reader.uncertain_so_far(written.entity)
    if form.projection:
        found += form.projection.guesses(written.facts.fields, uncertain, form.pointer)
    for pointer, rule in form.slots if uncertain else ():
        inputs = [source[1:] for source in rule.reads() if source[0] == "fields"]
        if any(guess and overlap(guess, read) for guess in uncertain for read in inputs):
            found.append(pointer)
    return found


def render(form: Form, facts: Facts, transaction: Transaction) -> tuple[Json, list[Pointer]]:
    """The body, and the places at which its own rules guessed."""
    guessed: list[Pointer] = []
    body = form.projection.into(form.base, form.pointer, facts.fields) if form.projection else form.base
    for pointer, rule in form.slots:
        # What an answer generates, such as a job's number, belongs to no type.
        about = replace(facts, type="", guessed=False, reader=transaction.model.reader(transaction.state))
        value = rule.value(about)
        if value is MISSING and isinstance(rule, Take) and rule.source[0] == "fields" and facts.may_guess:
            value, about.guessed = at(form.base, pointer), True  # An entity from before the recording lacks it.
        guessed += [pointer] * about.guessed
        if isinstance(rule, Sequence):
            transaction.state = transaction.state.marked(rule.mark(about), rule.next(about))
        body = put(body, pointer, value)
    return body, guessed


def requests_in(batch: Batch, body: Json) -> list[tuple[str, str, Json]] | None:
    """The method, URL and body of each request in a batch. None when the body is no batch."""
    requests, defaults = at(body, batch.requests), at(body, batch.defaults) if batch.defaults else {}
    if not isinstance(requests, list) or not requests or not all(isinstance(each, dict) for each in requests):
        return None
    merged = [(defaults if isinstance(defaults, dict) else {}) | each for each in requests]
    if not all(isinstance(each.get("method"), str) and isinstance(each.get(batch.url), str) for each in merged):
        return None
    return [(each["method"].upper(), batch.prefix + each[batch.url], each.get(batch.body)) for each in merged]


def _write_batch(transaction: Transaction, plan: Plan, batch: Batch, call: Call) -> Result:
    model, reply = transaction.model, plan.bulk_reply
    assert reply
    assert reply.member
    if (requests := requests_in(batch, call.body)) is None:
        raise Refusal("invalid_body", f'send an array of requests, each with "method" and {quoted(batch.url)}.')
    transaction.tick(call.tool)
    uncertain = [(*batch.results, ANY, *pointer) for pointer in reply.member.uncertain]
    results: list[Json] = []
    stale = False
    for method, url, body in requests:
        inner = call_for(model.capture.routes, method, url, body)
        if not inner or not (inner_plan := model.plans.get(inner.tool)) or inner_plan.batch:
            raise Refusal("not_modelled", f"{quoted(method)} {quoted(url)} is no write that is served. Leave it out.")
        try:
            result = _write(transaction, inner_plan, inner)
        except _Rejected as rejected:
            advice = f"{quoted(url)} would answer {rejected.record.status}, and the capture shows no batch that fails."
            raise Refusal("not_modelled", f"{advice} Put it right or leave it out.") from None
        stale |= () in inner_plan.uncertain or "stale" in result.provenance
        here = (*batch.results, len(results), batch.result_body)
        uncertain += [here + pointer for pointer in (*result.uncertain, *inner_plan.uncertain)]
        members = {
            batch.result_body: result.body,
            batch.result_url: url.removeprefix(batch.prefix),
            batch.result_status: result.status,
        }
        results.append(reply.member.base | {name: value for name, value in members.items() if name})
    body = put(reply.form.base, batch.results, results)
    return (
        Result.like(reply.record, body, {"source": "state", "view": "batch"})
        .labelled(stale)
        .guessing(uncertain, model.strict)
    )
