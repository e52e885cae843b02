"""The view of a route that lists or counts entities."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from statecast.capture import Route
from statecast.engine.calls import recorded_call
from statecast.engine.reads import equalities
from statecast.gate.taint import are_related
from statecast.learn.names import core, noun
from statecast.learn.observe.sightings import Reading, Shown
from statecast.learn.observe.survey.places import Place, stem_of
from statecast.learn.study import Study, Subject
from statecast.learn.views.arguments import RoleFinder, paging_of, sorts
from statecast.learn.views.common import absence_of, lines_of, needed_of, projected_keys, projection_for
from statecast.learn.views.envelopes import default_limit, find_envelopes, members_of, points_onward, reports_more
from statecast.learn.views.expansions import find_expansions
from statecast.learn.views.orders import find_hidden, find_order, order_of_first_pages, place_pools, rival_orders
from statecast.learn.views.selections import find_selections, proposed_selections
from statecast.learn.views.trials import Trial, columns_of, trials_of
from statecast.model.views import Envelope, Line, ListView, View, line_of
from statecast.rules.conditions import Column
from statecast.rules.facts import Source
from statecast.rules.links import NO_CALL
from statecast.rules.pages import Distinct, Figure, Habits, Page
from statecast.rules.roles import Query, Role, understand
from statecast.state import Entity
from statecast.values import Json, leaves, same, text_of
from statecast.values.words import looks_random, words

_TOTAL = Figure("the number that match")


def list_view(study: Study, subject: Subject, shown: Shown) -> ListView | None:
    place, columns, projection = shown.place, columns_of(subject), projection_for(study, subject, shown)
    given: dict[Source, Role] = {**find_expansions(study, subject, shown)}
    selecting = {} if study.strict else proposed_selections(shown, projection)
    given |= selecting
    trials = [each for each in trials_of(study, subject, shown) if understand(given, _shaping(each.reading))]
    if not trials:
        return None
    habits = _habits(study, subject, place, columns, trials, given)
    trials = [each for each in trials if not ((each.initial or not study.strict) and _counts_more(place, each))]
    roles = RoleFinder(subject, columns, habits, trials, study.strict).find(given)
    ran = {each: found for each in trials if each.passes(habits, roles) and (found := each.run(habits, roles))}
    forms, minted = find_envelopes(place, roles, columns, {trial: page for trial, (_, page) in ran.items()})
    for trial, (query, page) in ran.items():
        form = next(each for each in forms if each.pointer == place.pointer_in(trial.record))
        if (trial.initial or _misses_nothing(study, subject, trial)) and _lists_all(shown, trial, query, page, form):
            narrowing = {
                each for each in equalities(query) if isinstance(each[0], int) or not habits.yields_to(each[0])
            }
            cover = frozenset(trial.where) | narrowing
            subject.covers[cover] = not habits.hides(query) or subject.covers.get(cover, False)
    roles = {source: role for source, role in roles.items() if source not in selecting}
    roles.update(find_selections(study, subject, shown, projection, habits, dict(roles)))
    return ListView(
        type=subject.name,
        projection=projection,
        roles=roles,
        needed=needed_of(shown, roles),
        lines=lines_of(subject, shown, roles),
        absence=absence_of(study, subject, shown),
        projected_keys=projected_keys(shown),
        volatile=frozenset(minted),
        address=place.addresses[0],
        envelopes=tuple(forms),
        habits=habits,
        pointer=place.pointer,
    )


def _shaping(reading: Reading) -> dict[Source, Json]:
    return {source: reading.call.get(source) for source in reading.shaping}


def _misses_nothing(study: Study, subject: Subject, trial: Trial) -> bool:
    """Whether a later list tells what the application began with: no unexplained delete came before it."""
    if study.strict or any(_is_known_elsewhere(subject, entity) for entity in trial.listed):
        return False
    earlier = (record for record in study.unmodelled if record.position < trial.record.position)
    return not any(each.method == "DELETE" and are_related(each.path, subject.name) for each in earlier)


def _is_known_elsewhere(subject: Subject, entity: Entity) -> bool:
    """Whether it was first seen in another collection, so that this one is a second name for that."""
    return looks_random(entity.key[-1]) and subject.first_keys.get(entity.key[-1], entity.key) != entity.key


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
    rivals = () if study.strict else rival_orders(columns, unsorted)
    is_unshown = not study.strict and all(len(each.listed) < 2 for each in unsorted)
    if is_unshown and (by_first_pages := order_of_first_pages(subject, columns, unsorted)):
        order, rivals = by_first_pages, ()
    place_pools(study, subject, trials)
    habits = Habits(order, None, default_limit(place, trials), tuple(rival for rival in rivals if rival != order))
    unfiltered = [each for each in trials if _is_unfiltered(each, habits.limit, given)]
    whole = unfiltered or _narrowed(study, subject, columns, habits, trials, given)
    asked = {str(source[-1]).lower() for trial in trials for source in trial.arguments if not study.strict}
    habits = replace(habits, shows_only=find_hidden(subject, columns, whole, asked))
    _forget_lost(trials, unfiltered, habits)
    return habits


def _narrowed(
    study: Study,
    subject: Subject,
    columns: Mapping[Column, str],
    habits: Habits,
    trials: list[Trial],
    given: Mapping[Source, Role],
) -> list[Trial]:
    """Where every call filters, the lists with their pools cut down by the filters that the initial ones show."""
    roles = RoleFinder(
        subject,
        columns,
        habits,
        [each for each in trials if each.initial] or ([] if study.strict else trials),
        study.strict,
    ).find(given)
    pages = ((each, found[1]) for each in trials if (found := each.run(habits, roles)))
    return [replace(each, pool=list(page.matched)) for each, page in pages if not (page.offset or page.has_more)]


def _counts_more(place: Place, trial: Trial) -> bool:
    """Whether a list's envelope counts entities that no read showed, so that it cannot be computed."""
    return reports_more(members_of(place, trial), len(trial.pool))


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
    unexplained = {at: value for at, value in members_of(shown.place, trial).items() if at not in measures}
    counted = any(measure == _TOTAL and not paging_of(pointer) for pointer, measure in form.measures) or (
        _TOTAL in measures.values() and page.has_more
    )
    return counted or (not points_onward(unexplained) and (page.limit is None or len(page.shown) < page.limit))


def count_view(study: Study, route: Route, views: Mapping[str, View]) -> ListView | None:
    """A route such as `/notes/count` or `/notes_count`, which answers with the number that a list would show."""
    parent, _, last = stem_of(route.template).rpartition("/")
    records = [each for each in route.records if each.succeeded and each.answer_is_json]
    if "count" not in words(last) or not records or len(members := list(leaves(records[0].answer))) != 1:
        return None
    counted = "_".join(word for word in words(last) if word != "count")
    for other in study.capture.routes:
        view, stem = views.get(other.tool), stem_of(other.template)
        beside = stem == f"{parent}/{counted}" if counted else parent in (stem, stem.rpartition("/")[0])
        if isinstance(view, ListView) and beside and len(other.parameters) == len(route.parameters):
            initial = (each for each in records if study.subjects[view.type].is_initial(each))
            lines = {line_of(recorded_call(route, each)): Line(each) for each in initial}
            envelope, habits = Envelope(records[0], None, ((members[0][0], _TOTAL),)), replace(view.habits, limit=None)
            return replace(
                view,
                envelopes=(envelope,),
                lines=lines,
                habits=habits,
                absence=None,
                counts_only=True,
                needed=frozenset(),
            )
    return None


def label_view(study: Study, route: Route, views: Mapping[str, View]) -> ListView | None:
    """A route such as `/tags`, which answers with the names that the `tags` of some type's entities hold."""
    records = [record for record in route.records if record.succeeded]
    if study.strict or route.parameters or route.query or not any(record.answer for record in records):
        return None
    for view in (view for view in views.values() if isinstance(view, ListView) and not view.address):
        for name in (name for name in view.projection.stored if core(name) == core(noun(route.template))):
            measure = Distinct(Column((name,)))
            states = (study.state_before(record) for record in records)
            pages = (Habits().run(NO_CALL, study.reader(state), state.find(view.type), Query()) for state in states)
            if all(same(measure.value(page), record.answer) for page, record in zip(pages, records, strict=True)):
                envelopes = (Envelope(records[0], None, (((), measure),)),)
                return replace(
                    view, envelopes=envelopes, lines={}, habits=Habits(), roles={}, needed=frozenset(), counts_only=True
                )
    return None
