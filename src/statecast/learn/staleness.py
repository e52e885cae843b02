"""Which writes may outdate which recordings."""

from collections.abc import Mapping

from statecast.capture import Capture, Record, Route
from statecast.gate import Findings
from statecast.learn import names, priors
from statecast.learn.study import Study
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.values import Pointer, nodes, spread
from statecast.values.words import looks_random, stems


def related_writes(study: Study) -> dict[str, frozenset[str]]:
    """By read tool: the writes under its root, to its type or a linked one, or to what its answers speak of."""
    capture = study.capture
    types = {place.route.tool: name for name, each in study.subjects.items() for place in each.seen.draft.places}
    neighbours = {name: {name} for name in study.subjects}
    for link in study.links:
        if link.embedded or study.on_delete.get(link) in ("cascade", "clear"):
            neighbours[link.source].add(link.target)
        if study.subjects[link.target].derived:
            neighbours[link.target].add(link.source)
    by_root: dict[str, set[str]] = {}
    by_type: dict[str, set[str]] = {}
    for route in capture.routes:
        if route.changes_state and not route.is_session:
            by_root.setdefault(names.root_of(capture, route.template), set()).add(route.tool)
            if target := study.targets.get(route.tool):
                by_type.setdefault(target.draft.name, set()).add(route.tool)
    tools = {record: route.tool for route in capture.routes if route.changes_state for record in route.records}
    for name, subject in study.subjects.items():
        if subject.outdating:
            by_type.setdefault(name, set()).update(tools[record] for record in subject.outdating)
    related = {}
    for route in capture.routes:
        own = types.get(route.tool)
        spoken = (
            neighbours[own]
            if own and not study.subjects[own].seen.draft.is_document
            else _spoken_of(study, route, by_type)
        )
        related[route.tool] = frozenset(by_root.get(names.root_of(capture, route.template), ())).union(
            *(by_type.get(name, ()) for name in spoken),
            _between_changes(capture, route, tools) if spoken is not neighbours.get(own or "") else (),
        )
    return related


def _spoken_of(study: Study, route: Route, written: Mapping[str, object]) -> set[str]:
    words = {
        word
        for literal in names.literals(route.template.removeprefix(study.capture.base_path))
        for word in stems(literal)
    }
    if words & priors.SUMMARY_WORDS:
        return set(written)
    members = [
        member for record in route.records[:5] for each in spread(record.answer, ())[:5] for member in nodes(each, 2)
    ]
    said = words.union(*(stems(str(pointer[-1])) for pointer, _ in members))
    texts = {value for _, value in members if isinstance(value, str) and looks_random(value)}
    spoken = set()
    for name in written:
        pool = study.subjects[name].seen.draft.pool
        fields = {word for each in list(pool.values())[:3] for field in each for word in stems(field)}
        if stems(names.noun(name)) & said or stems(names.noun(route.template)) & fields or texts & pool.keys():
            spoken.add(name)
    return spoken


def outdated_recordings(capture: Capture, related: Mapping[str, frozenset[str]]) -> frozenset[int]:
    first = {
        route.tool: min((each.start for each in route.records if not each.rejected), default=float("inf"))
        for route in capture.routes
        if route.changes_state
    }
    return frozenset(
        record.ordinal
        for route in capture.routes
        for start in [min((first[tool] for tool in related[route.tool]), default=float("inf"))]
        for record in route.records
        if record.end > start and record.start != start
    )


def _between_changes(capture: Capture, route: Route, tools: Mapping[Record, str]) -> set[str]:
    """The writes made between two recordings of one request that differ."""
    found: set[str] = set()
    last: dict[object, Record] = {}
    for record in () if route.changes_state else route.records:
        line = record.path, record.query, repr(record.body)
        if (earlier := last.get(line)) and earlier.answer != record.answer:
            found.update(tools[each] for each in capture.records[earlier.position : record.position] if each in tools)
        last[line] = record
    return found


def tested_writes(study: Study, model: Model, tool: str) -> set[str]:
    """The writes that ran between two recordings of one request, and changed nothing that is not accounted for."""
    route, view = model.routes[tool], model.views.get(tool)
    is_audited = view is not None and model.types[view.type].is_document
    if route.changes_state or not (view is None or is_audited):
        return set()
    last: dict[object, Record] = {}
    tested: set[str] = set()
    changing: set[str] = set()
    for record in route.records:
        line = record.path, record.query, repr(record.body)
        if earlier := last.get(line):
            between = study.tools_between(earlier, record)
            if is_audited or earlier.answer == record.answer:
                tested.update(tool for tool in between if not _is_undone(model, tool, between))
            else:
                changing.update(between)
        last[line] = record
    # A write to one entity says nothing of what it does to the recording of another.
    return set() if route.parameters and not is_audited else tested - changing


def _is_undone(model: Model, tool: str, between: list[str]) -> bool:
    """A create and a delete of one type may leave a count as it was, and then neither is shown to be harmless."""
    plan = model.plans.get(tool)
    effects = {other.effect for other in map(model.plans.get, between) if plan and other and other.type == plan.type}
    return plan is not None and plan.effect != "update" and "delete" in effects and bool(effects - {"delete", "update"})


def unsettled_types(study: Study, served: Mapping[str, Plan], findings: Findings) -> dict[str, frozenset[str]]:
    """By type, the writes after which its reads may be wrong."""
    causes = [(mismatch.type, tool) for mismatch in findings.mismatches if mismatch.type for tool in mismatch.after]
    for type_, doubts in unfollowed_fields(study, served).items():
        causes += [(type_, tool) for tools in doubts.values() for tool in tools]
    return {type_: frozenset(tool for each, tool in causes if each == type_) for type_ in dict(causes)}


def unfollowed_fields(study: Study, served: Mapping[str, Plan]) -> dict[str, dict[Pointer, frozenset[str]]]:
    """By type and field, the writes that change what the field shows, where no rule makes it follow."""
    found: dict[str, dict[Pointer, frozenset[str]]] = {}
    for tool, plan in served.items():
        copies = (link for link in study.unfollowed if link.target == plan.type and plan.effect != "create")
        places = [(link.source, link.field) for link in copies]
        places += [(other, ()) for other in _other_sides(study, plan.type)]
        places += [(plan.type, (name,)) for name in _views_left_behind(study, plan)]
        for type_, place in places:
            doubts = found.setdefault(type_, {})
            doubts[place] = doubts.get(place, frozenset()) | {tool}
    return found


def _other_sides(study: Study, type_: str) -> list[str]:
    """The memberships between the same two types the other way round: a user's groups, for a group's users."""
    ends = {each.source: {link.target for link in study.links_from(each.source)} for each in study.memberships}
    return [other for other in ends if other != type_ and ends[other] == ends.get(type_)]


def _views_left_behind(study: Study, plan: Plan) -> list[str]:
    """Where an update writes a field that some route shows otherwise, with no rule for that route's value."""
    written = {str(pointer[0]) for case in plan.cases if case.kind == "update" for pointer, _ in case.rules}
    own = (shown.renamed for shown in study.subjects[plan.type].seen.shown) if plan.type else ()
    return [stored for renamed in own for name, stored in renamed.items() if name in written and stored not in written]
