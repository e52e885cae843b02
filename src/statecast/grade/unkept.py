"""Which of the values that a write sends does the state not keep? Those are compared in the log."""

from collections.abc import Iterator

from statecast.environment import Episode
from statecast.environment.changes import Change
from statecast.errors import Refusal
from statecast.grade.rubric.calls import member_name, members_sent
from statecast.grade.rubric.things import Thing, key_of, thing_of
from statecast.grade.rubric.values import agree, overlaps, places_in, plain, pointer_of
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.rules.facts import Call, Source
from statecast.values import MISSING, Json, leaves, put, same
from statecast.values.clocks import read_clock
from statecast.values.words import UUID, akin, stems

# Members that steer a request and say nothing of the data. An agent chooses its own.
_PLUMBING = stems("etag rev revision version lock nonce csrf xsrf authenticity idempotency request trace correlation")
_PLUMBING |= stems("mask method timestamp format expand fields include pretty wait timeout force")


def is_plumbing(name: str) -> bool:
    return name.startswith("_") or (bool(stems(name) & _PLUMBING) and len(stems(name) - _PLUMBING) <= 1)


def unkept_members(model: Model) -> dict[str, list[str]]:
    """By tool, the names of the members that its plan accepts and never reads."""
    found = {}
    for tool, plan in model.plans.items():
        read = [source for source in _sources_read(plan) if source[0] in ("body", "query")]
        members = {s: m for case in plan.cases for s, m in case.members.items() if m.resent is None and not m.effect}
        unread = (s for s in members if not any(s[: len(other)] == other[: len(s)] for other in read))
        names = sorted({str(source[-1]) for source in unread if not is_plumbing(str(source[-1]))})
        if names and not plan.selector and tool not in model.written.handlers:
            found[tool] = names
    return found


def _sources_read(plan: Plan) -> Iterator[Source]:
    yield from (source for address in plan.addresses for source, _ in address)
    for case in plan.cases:
        rules = [*case.scope, *(rule for _, rule in case.rules)]
        rules += [rule for spawn in case.spawns for rule in (*spawn.scope, *dict(spawn.rules).values())]
        yield from (source for rule in rules for source in rule.reads())
        yield from [case.guard.source] if case.guard else []
    yield from _sources_read(plan.also) if plan.also else ()


def landing_places(name: str, value: Json, old: Thing | None, new: Thing) -> list[str]:
    """The pointers at which a write evidently put a value that it was sent as `name`."""
    before = dict(places_in(old.fields)) if old else {}
    sent = [plain(scalar) for _, scalar in places_in(value)]
    return [
        pointer_of(steps)
        for steps, held in places_in(new.fields)
        if not same(held, before.get(steps, MISSING))
        and any(agree(plain(held), scalar) for scalar in sent)
        and (_is_named(name, steps) or (isinstance(plain(held), str) and len(held) > 3))
    ]


def unkept_values(before: Episode, call: Call, touched: list[Thing]) -> Iterator[tuple[str, Json]]:
    """`touched` holds the entities that the call wrote, as they were and as they became."""
    held = [place for thing in touched for place in places_in(thing.fields)]
    outcome = None
    for steps, value in members_sent({"query": call.query, "body": call.body}):
        name = member_name(steps)
        if value in (None, "", []) or is_plumbing(name) or (isinstance(value, str) and UUID.fullmatch(value)):
            continue
        scalars = [plain(scalar) for _, scalar in places_in(value)]
        if all(any(_is_named(name, at) and agree(plain(v), scalar) for at, v in held) for scalar in scalars):
            continue
        # The state may hold it in another form, which only an experiment tells.
        outcome = outcome or _outcome(before, call) or {}
        trials = (_outcome(before, with_member(call, steps, other)) for other in (altered(value), MISSING))
        if not any(trial is not None and _differ(outcome, trial) for trial in trials):
            yield name, value


def causes_of_rejection(before: Episode, call: Call) -> Iterator[Json]:
    """The values without which the application would have taken a call that it turns down."""
    members = [(steps, value) for steps, value in members_sent({"body": call.body}) if isinstance(value, str)]
    others = call
    for steps, value in members:
        others = with_member(others, steps, altered(value))
    for steps, value in members if _outcome(before, others) is not None else ():
        if _outcome(before, with_member(others, steps, value)) is None:
            yield value


def altered(value: Json) -> Json:
    """Another value of the same sort."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    if isinstance(value, list):
        return value[1:] or [altered(element) for element in value]
    if clock := read_clock(value):
        return clock[1].write(clock[0] + 86400)
    return f"{value[:-1]}{'2' if value.endswith('1') else '1'}" if isinstance(value, str) else value


def with_member(call: Call, steps: Source, value: Json) -> Call:
    parts = put({"query": call.query, "body": call.body}, steps, value)
    return call._replace(query=parts["query"], body=parts.get("body"))


def _is_named(name: str, steps: Source) -> bool:
    return any(step == name or akin(name, step) for step in steps if isinstance(step, str))


def _outcome(before: Episode, call: Call) -> dict[str, Thing | None] | None:
    """What the call leaves changed. None when it is turned down."""
    trial = before.fork()
    try:
        if trial._run(call).status >= 400:
            return None
    except Refusal:
        return None
    return {key: row and thing_of(row) for key, row in keyed(trial._changes()).items()}


def keyed(changes: list[Change]) -> dict[str, Json]:
    """The new row of each entity, which is None when it is gone."""
    return {key_of(either): new for old, new in changes if (either := new or old)}


def _differ(ours: dict[str, Thing | None], theirs: dict[str, Thing | None]) -> bool:
    """In anything that is not a guess."""
    for key in ours.keys() | theirs.keys():
        one, other = ours.get(key), theirs.get(key)
        if one is None or other is None:
            if one is not other or (key in ours) != (key in theirs):
                return True
        elif any(not any(overlaps(g, pointer) for g in one.guesses) for pointer in differing(one, other)):
            return True
    return False


def differing(one: Thing, other: Thing) -> list[str]:
    ours, theirs = dict(leaves(one.fields)), dict(leaves(other.fields))
    return [pointer_of(at) for at in ours | theirs if not same(ours.get(at, MISSING), theirs.get(at, MISSING))]
