"""What became of the entities that referred to a deleted one."""

from collections import defaultdict

from statecast.engine.calls import recorded_call
from statecast.gate.checks import is_absence
from statecast.learn.observe.history import Life
from statecast.learn.observe.sightings import Sighting, free_arguments
from statecast.learn.observe.steps import Step
from statecast.learn.study import Study, Subject
from statecast.model.types import Fact, where_of
from statecast.model.views import line_of
from statecast.rules.links import Link, OnDelete
from statecast.state import Entity
from statecast.values import MISSING

_WORDS = {"cascade": "deletes", "clear": "takes the reference out of", "keep": "leaves the reference in"}


def find_delete_policies(study: Study) -> None:
    for link in study.links:
        source, fates = study.subjects[link.source], dict[OnDelete, int]()
        deleted = [life for life in study.subjects[link.target].lives if life.steps[-1:] and not life.steps[-1].key]
        by_name: dict[str, list[Life]] = defaultdict(list)
        for life in source.lives if deleted else ():
            entities = (
                Entity("", life.key, each.fields if isinstance(each, Sighting) else each.after) for each in life.events
            )
            for text in dict.fromkeys(text for entity in entities for text in entity.texts(link.attribute)):
                by_name[text].append(life)
        for target in deleted:
            step, where = target.steps[-1], link.pointing_at(Entity("", target.key, target.fields))
            for life in by_name[where[0][1]]:
                entity = _just_before(life, step)
                if entity and entity.meets(where) and (fate := _fate(source, life, entity, link, step, where[0][1])):
                    fates.setdefault(fate, step.record.ordinal)
        if len(fates) == 1:
            study.on_delete[link], ordinal = fates.popitem()
            text = (
                f"deleting an entity of {link.target} {_WORDS[study.on_delete[link]]} what {link.describe()} ties to it"
            )
            source.facts.append(Fact(text, (ordinal,)))
        elif not fates and link.many and link.embedded:
            study.on_delete[link] = "clear"  # There is nothing left to show a copy of.


def _just_before(life: Life, step: Step) -> Entity | None:
    earlier = [each for each in life.events if each.record.position < step.record.position]
    if not earlier or not (key := earlier[-1].key):
        return None
    fields = {}
    for event in earlier:
        fields.update(event.fields if isinstance(event, Sighting) else event.after)
    return Entity(life.type, key, {name: value for name, value in fields.items() if value is not MISSING})


def _fate(source: Subject, life: Life, entity: Entity, link: Link, step: Step, name: str) -> OnDelete | None:
    later = [each for each in life.events if each.record.position > step.record.position]
    if not later:
        return "cascade" if _seen_gone(source, life, entity, step) else None
    if isinstance(first := later[0], Sighting) and (not link.field or link.field[0] in first.names):
        return "keep" if name in Entity("", first.key, first.fields).texts(link.attribute) else "clear"
    return None


def _seen_gone(source: Subject, life: Life, entity: Entity, step: Step) -> bool:
    """Whether a later read that would have shown the entity did not."""
    listed_by = {(each.shown, line_of(recorded_call(each.shown.place.route, each.record))) for each in life.sightings}
    for shown in source.seen.shown:
        place = shown.place
        for record in place.route.records:
            if record.position > step.record.position and (record.succeeded or is_absence(record)):
                call = recorded_call(place.route, record)
                if not any(entity.meets(where_of(address, call)) for address in place.addresses):
                    continue
                whole = place.is_list and (not free_arguments(place, call) or (shown, line_of(call)) in listed_by)
                if is_absence(record) or (whole and not record.answer_problem):
                    return True
    return False
