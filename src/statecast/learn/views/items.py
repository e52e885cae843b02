"""The view of a route that answers with one entity, a part of one, or a document."""

from __future__ import annotations

from statecast.learn.observe.sightings import Shown, free_arguments
from statecast.learn.study import Study, Subject
from statecast.learn.views.common import absence_of, lines_of, needed_of, projected_keys, projection_for
from statecast.learn.views.expansions import find_expansions
from statecast.model.views import ItemView, line_of
from statecast.rules.facts import Source
from statecast.rules.roles import Inert, Role
from statecast.values import text_of


def item_view(study: Study, subject: Subject, shown: Shown) -> ItemView | None:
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
    roles |= find_expansions(study, subject, shown)
    written = {step.key for step in subject.steps if step.kind == "create"}
    unheld = (
        line_of(reading.call._replace(query={}) if reading.shaping else reading.call)
        for reading in shown.readings
        if not any(s.key in written or study.start.get(subject.name, s.key) for s in reading.sightings)
    )
    base = next((each for each in reversed(plain) if subject.is_initial(each.record)), plain[0])
    return ItemView(
        type=subject.name,
        projection=projection_for(study, subject, shown),
        roles=roles,
        needed=needed_of(shown, roles),
        lines=lines_of(subject, shown, roles),
        absence=absence_of(study, subject, shown),
        projected_keys=projected_keys(shown),
        volatile=frozenset(shown.volatile),
        addresses=place.addresses,
        record=base.record,
        pointer=place.pointer,
        has_aliases=bool(place.aside),
        unheld=frozenset(unheld),
    )
