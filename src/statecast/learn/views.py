"""A view for each place: what it shows of an entity, and which calls it can answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from statecast.capture import Record, Route
from statecast.engine.calls import recorded_call
from statecast.engine.reads import equalities
from statecast.gate.checks import is_absence
from statecast.learn import envelopes
from statecast.learn.arguments import RoleFinder, paging_of, sorts
from statecast.learn.faults import Faults
from statecast.learn.orders import find_hidden, find_order, place_pools
from statecast.learn.sightings import Reading, Shown, free_arguments
from statecast.learn.study import Study, Subject
from statecast.learn.survey.places import Place, stem_of
from statecast.learn.trials import Trial, columns_of, trials_of
from statecast.model.types import Projection, shown_name, split_view_field, where_of
from statecast.model.views import Envelope, ItemView, Line, LineKey, ListView, View, line_of
from statecast.rules.conditions import Column
from statecast.rules.facts import Source
from statecast.rules.links import Derivation, Joined, Mirror, Picture
from statecast.rules.pages import Figure, Habits, Page
from statecast.rules.roles import Expand, Inert, Query, Role, texts_of
from statecast.state import Entity
from statecast.values import MISSING, Json, Pointer, at, leaves, nodes, same, spread, text_of

_TOTAL = Figure("the number that match")


def find_views(study: Study, faults: Faults) -> dict[str, View]:
    views: dict[str, View] = {}
    for subject in study.subjects.values():
        for shown in sorted(subject.seen.shown, key=lambda each: -sum(len(r.sightings) for r in each.readings)):
            with faults.contain(f"{shown.place.route.tool}, which replays"):
                if view := (_list_view if shown.place.is_list else _item_view)(study, subject, shown):
                    views[shown.place.route.tool] = view
    for route in study.capture.routes:
        if not route.changes_state and (view := _count_view(study, route, views)):
            views[route.tool] = view
    return views


def projection_of(
    subject: Subject, shown: Iterable[tuple[Entity, Mapping[str, Json]]], renamed: Mapping[str, str]
) -> Projection:
    """`shown` pairs what is known of an entity with what one answer showed of it, by stored name.

    An answer shows every field of the type but those that it was seen to leave out.
    """
    names: dict[str, None] = {}
    always: set[str] | None = None
    left_out: set[str] = set()
    for entity, fields in shown:
        names.update(dict.fromkeys(fields))
        always = set(fields) if always is None else always & fields.keys()
        left_out |= entity.fields.keys() - fields.keys()
    names.update(
        dict.fromkeys(n for n in subject.names if n not in left_out and not split_view_field(n) and n not in renamed)
    )
    kept = {shown_name(name): name for name in names if not shown_name(name).startswith("../")}
    return Projection(
        kept, frozenset(shown_name(n) for n in (always or set()) - subject.optional if n in kept.values())
    )


def _projection(study: Study, subject: Subject, shown: Shown) -> Projection:
    if shown.place.part or shown.place.bare_ids:
        return Projection({}, part=shown.place.part or subject.seen.draft.id_pointers[0])
    pairs = (
        (study.moment(each.record).state.get(subject.name, each.key) or Entity("", (), {}), each.fields)
        for reading in shown.readings
        for each in reading.sightings
    )
    found = projection_of(subject, pairs, shown.renamed)
    implied = {name for each in shown.place.implied.values() for name in each}
    return Projection(
        {n: stored for n, stored in found.names.items() if n not in implied}, found.always - implied, shown.beside
    )


def _absence(study: Study, subject: Subject, shown: Shown) -> Record | None:
    """The latest recorded absence. A 403 is one too, where a deleted entity answered with it."""
    route, deleted = shown.place.route, [step for step in subject.steps if step.kind == "delete" and step.old_key]
    for record in reversed(route.records):
        if record.answer_problem or record.body_problem or not (is_absence(record) or record.status == 403):
            continue
        where = where_of(shown.place.addresses[0], recorded_call(route, record))
        if record.status == 403 and not any(Entity("", step.old_key or (), {}).meets(where) for step in deleted):
            continue
        state = study.moment(record).state if subject.is_initial(record) else None
        held = state is not None and state.find(subject.name, where)
        if not held and (not shown.place.is_list or (record.status != 400 and where)):
            return record
    return None


def _lines(subject: Subject, shown: Shown, roles: Mapping[Source, Role]) -> dict[LineKey, Line]:
    place = shown.place
    lines = {
        line_of(recorded_call(place.route, record)): Line(record)
        for record in place.route.records
        if is_absence(record) and not place.is_list
    }
    for each in shown.readings:
        whole = len(each.sightings) == len(place.objects(each.record))
        if (
            subject.is_initial(each.record)
            and whole
            and all(isinstance(roles.get(s), Expand) for s in each.shaping)
            and not each.cut_down
        ):
            lines[line_of(each.call)] = Line(
                each.record, tuple(s.key for s in each.sightings), place.pointer_in(each.record)
            )
    return lines


def _projected_keys(shown: Shown) -> tuple[str, ...]:
    return tuple(sorted({str(source[-1]) for reading in shown.readings for source in reading.shaping}))


def _needed(shown: Shown, roles: Mapping[Source, Role]) -> frozenset[Source]:
    plain = [free_arguments(shown.place, each.call) for each in shown.readings if not each.cut_down]
    inert = (source for source, role in roles.items() if isinstance(role, Inert) and not paging_of(source))
    return frozenset(source for source in inert if all(source in arguments for arguments in plain))


def _item_view(study: Study, subject: Subject, shown: Shown) -> ItemView | None:
    place = shown.place
    plain = [each for each in shown.readings if not each.shaping and each.sightings]
    if subject.seen.draft.is_document:
        # A document is one value, so it answers only the arguments that its latest initial line had.
        latest = {each.record.path: each for each in plain if subject.is_initial(each.record)}
        plain = [
            each
            for each in plain
            if each.record.path in latest and each.call.query == latest[each.record.path].call.query
        ]
        if len({str(each.call.query) for each in shown.readings}) > 1:
            return None
    if not plain:
        return None
    values: dict[Source, set[str]] = {}
    for reading in plain:
        for source, given in free_arguments(place, reading.call).items():
            values.setdefault(source, set()).add(text_of(given))
    roles: dict[Source, Role] = {source: Inert(frozenset(texts)) for source, texts in values.items()}
    roles |= _expansions(study, subject, shown)
    written = {step.key for step in subject.steps if step.kind == "create"}
    unheld = (
        line_of(reading.call._replace(query={}) if reading.shaping else reading.call)
        for reading in shown.readings
        if not any(s.key in written or study.start.get(subject.name, s.key) for s in reading.sightings)
    )
    base = next((each for each in reversed(plain) if subject.is_initial(each.record)), plain[0])
    return ItemView(
        type=subject.name,
        projection=_projection(study, subject, shown),
        roles=roles,
        needed=_needed(shown, roles),
        lines=_lines(subject, shown, roles),
        absence=_absence(study, subject, shown),
        projected_keys=_projected_keys(shown),
        volatile=frozenset(shown.volatile),
        addresses=place.addresses,
        record=base.record,
        pointer=place.pointer,
        unheld=frozenset(unheld),
    )


def _expansions(study: Study, subject: Subject, shown: Shown) -> dict[Source, Role]:
    """The variants whose extra members are all entities that references lead to."""
    groups: dict[tuple[Source, str], list[Reading]] = {}
    for reading in shown.readings:
        if len(reading.shaping) == 1 and not reading.cut_down:
            if len(texts := texts_of(reading.call.get(reading.shaping[0]))) == 1:
                groups.setdefault((reading.shaping[0], texts[0]), []).append(reading)
    tables: dict[Source, dict[str, tuple[tuple[Pointer, Derivation], ...]]] = {}
    for (source, text), readings in groups.items():
        samples = [
            (study.reader(state), entity, {name: found[name] for name in each.extras if name in found})
            for each in readings
            for state in [study.moment(each.record).state]
            for sighting, found in zip(each.sightings, shown.place.objects(each.record), strict=False)
            if (entity := state.get(subject.name, sighting.key))
        ]
        found: dict[Pointer, Derivation] = {}
        for pointer in dict.fromkeys(pointer for *_, extra in samples for pointer, _ in nodes(extra, 2)):
            if pointer[:1] not in found:
                candidates = _joins(study, subject, [at(extra, pointer) for *_, extra in samples])
                fitting = (
                    c for c in candidates if all(same(c.value(r, e, MISSING), at(x, pointer)) for r, e, x in samples)
                )
                if join := next(fitting, None):
                    found[pointer] = join
        explained = all(p[:1] in found or p[:2] in found for *_, extra in samples for p, _ in leaves(extra) if p)
        if found and explained:
            tables.setdefault(source, {})[text] = tuple(found.items())
    return {source: Expand(table) for source, table in tables.items()}


def _joins(study: Study, subject: Subject, values: list[Json]) -> Iterator[Derivation]:
    objects = [each for value in values for each in spread(value, ()) if isinstance(each, dict)]
    if objects:
        picture = Picture(tuple(dict.fromkeys(name for each in objects for name in each)))
        yield from (Joined(link, picture) for link in study.links_from(subject.name))
        yield from (Mirror(link, picture) for link in study.links_to(subject.name))


def _list_view(study: Study, subject: Subject, shown: Shown) -> ListView | None:
    place, columns, given = shown.place, columns_of(subject), _expansions(study, subject, shown)
    trials = [each for each in trials_of(study, subject, shown) if given.keys() >= set(each.reading.shaping)]
    if not trials:
        return None
    habits = _habits(study, subject, place, columns, trials, given)
    trials = [each for each in trials if not _counts_more(place, each)]
    roles = RoleFinder(subject, columns, habits, trials).find(given)
    ran = {each: found for each in trials if each.passes(habits, roles) and (found := each.run(habits, roles))}
    forms, minted = envelopes.find_envelopes(place, roles, columns, {trial: page for trial, (_, page) in ran.items()})
    for trial, (query, page) in ran.items():
        form = next(each for each in forms if each.pointer == place.pointer_in(trial.record))
        if trial.initial and _lists_all(shown, trial, query, page, form):
            narrowing = {
                each for each in equalities(query) if isinstance(each[0], int) or not habits.yields_to(each[0])
            }
            cover = frozenset(trial.where) | narrowing
            subject.covers[cover] = not habits.hides(query) or subject.covers.get(cover, False)
    return ListView(
        type=subject.name,
        projection=_projection(study, subject, shown),
        roles=roles,
        needed=_needed(shown, roles),
        lines=_lines(subject, shown, roles),
        absence=_absence(study, subject, shown),
        projected_keys=_projected_keys(shown),
        volatile=frozenset(minted),
        address=place.addresses[0],
        envelopes=tuple(forms),
        habits=habits,
        pointer=place.pointer,
    )


def _habits(
    study: Study,
    subject: Subject,
    place: Place,
    columns: Mapping[Column, str],
    trials: list[Trial],
    given: Mapping[Source, Role],
) -> Habits:
    unsorted = [each for each in trials if not any(map(sorts, each.arguments))]
    shows_order = len(unsorted) == len(trials) or any(len(each.listed) > 1 for each in unsorted)
    order = find_order(study, subject, columns, unsorted) if shows_order else None
    place_pools(study, subject, trials)
    habits = Habits(order, None, envelopes.default_limit(place, trials))
    unfiltered = [each for each in trials if _is_unfiltered(each, habits.limit, given)]
    whole = unfiltered or _narrowed(subject, columns, habits, trials, given)
    habits = replace(habits, shows_only=find_hidden(subject, columns, whole))
    _forget_lost(trials, unfiltered, habits)
    return habits


def _narrowed(
    subject: Subject, columns: Mapping[Column, str], habits: Habits, trials: list[Trial], given: Mapping[Source, Role]
) -> list[Trial]:
    """Where every call filters, the lists with their pools cut down by the filters that the initial ones show."""
    roles = RoleFinder(subject, columns, habits, [each for each in trials if each.initial]).find(given)
    pages = ((each, found[1]) for each in trials if (found := each.run(habits, roles)))
    return [replace(each, pool=page.matched) for each, page in pages if not (page.offset or page.has_more)]


def _counts_more(place: Place, trial: Trial) -> bool:
    """Whether an initial list's envelope counts entities that no read showed, so that it cannot be computed."""
    return trial.initial and envelopes.reports_more(envelopes.members_of(place, trial), len(trial.pool))


def _is_unfiltered(trial: Trial, limit: int | None, shaping: Mapping[Source, Role]) -> bool:
    """Whether a list asked for everything, and fitted in its page."""
    for source, given in trial.arguments.items():
        if paging_of(source) == "limit" and text_of(given).isdigit():
            limit = int(text_of(given))
        elif not (sorts(source) or source in shaping or (paging_of(source) and text_of(given) in ("0", "1"))) or (
            paging_of(source) == "offset" and text_of(given) == "1"
        ):
            return False
    return not limit or len(trial.listed) < limit


def _forget_lost(trials: list[Trial], unfiltered: list[Trial], habits: Habits) -> None:
    """An entity that vanished unexplained is the gate's to report. It must not also disprove every filter."""
    lost = set()
    for trial in sorted((each for each in trials if not each.initial), key=lambda each: each.record.position):
        listed = {entity.key for entity in trial.listed}
        if trial in unfiltered:
            page = replace(habits, order=None, limit=None).run(trial.call, trial.reader, trial.pool, Query())
            lost |= {entity.key for entity in page.matched}
        lost -= listed
        trial.pool = [entity for entity in trial.pool if entity.key not in lost]


def _lists_all(shown: Shown, trial: Trial, query: Query, page: Page, form: Envelope) -> bool:
    if len(equalities(query)) < len(query.conditions):
        return False
    measures = dict(form.measures)
    unexplained = {at: value for at, value in envelopes.members_of(shown.place, trial).items() if at not in measures}
    counted = any(measure == _TOTAL and not paging_of(pointer) for pointer, measure in form.measures) or (
        _TOTAL in measures.values() and page.has_more
    )
    return counted or (
        not envelopes.points_onward(unexplained) and (page.limit is None or len(page.shown) < page.limit)
    )


def _count_view(study: Study, route: Route, views: Mapping[str, View]) -> ListView | None:
    """A route beside a list that answers with the number of its entities."""
    parent, _, word = stem_of(route.template).rpartition("/")
    records = [each for each in route.records if each.succeeded and each.answer_is_json]
    routes = {each.tool: each for each in study.capture.routes}
    for tool, view in views.items() if word == "count" and records else ():
        stem = stem_of(routes[tool].template)
        if (
            isinstance(view, ListView)
            and parent in (stem, stem.rpartition("/")[0])
            and len(members := list(leaves(records[0].answer))) == 1
        ):
            calls = {
                line_of(recorded_call(route, each)): Line(each)
                for each in records
                if study.subjects[view.type].is_initial(each)
            }
            envelope = Envelope(records[0], None, ((members[0][0], _TOTAL),))
            return (
                replace(
                    view,
                    envelopes=(envelope,),
                    lines=calls,
                    habits=replace(view.habits, limit=None),
                    counts_only=True,
                    absence=None,
                )
                if calls
                else None
            )
    return None
