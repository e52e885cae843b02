"""Collections whose entities are those of another type, such as the users of a group.

One user may be in many groups, so such a list is a type of its own. Each of its entities only stands for the other.
"""

from statecast.learn.study import Study, Subject
from statecast.model.types import Fact
from statecast.rules.derived import Borrowed
from statecast.rules.links import Link
from statecast.values import same


def find_memberships(study: Study) -> None:
    entities = [each for each in study.subjects.values() if not each.seen.draft.is_document]
    for subject in (each for each in entities if each.seen.draft.id_part):
        if target := next((each for each in entities if _stands_for(subject, each)), None):
            _adopt(study, subject, target)


def _stands_for(subject: Subject, target: Subject) -> bool:
    ours, theirs = subject.seen.draft, target.seen.draft
    if subject is target or theirs.id_part or ours.id_pointers != theirs.id_pointers:
        return False
    return 2 * sum(map(theirs.knows, ours.pool.values())) > len(ours.pool)


def _adopt(study: Study, subject: Subject, target: Subject) -> None:
    id_pointer = subject.seen.draft.id_pointers[0]
    link = Link(subject.name, id_pointer, target.name, 0)
    shown: dict[str, list[dict[str, object]]] = {}
    for entity, _, _ in target.versions:
        shown.setdefault(entity.key[-1], []).append(entity.fields)
    pairs = [(entity.fields, shown[entity.key[-1]]) for entity, _, _ in subject.versions if entity.key[-1] in shown]
    for name in (name for name in subject.names if name in target.names and (name,) != id_pointer[:1]):
        if all(any(same(own.get(name), each.get(name)) for each in theirs) for own, theirs in pairs):
            subject.derived[name] = Borrowed(link, name)
    borrowed = [(name,) for name, each in subject.derived.items() if isinstance(each, Borrowed)]
    study.links = [each for each in study.links if each.source != subject.name or each.field[:1] not in borrowed]
    study.links = [
        each
        for each in study.links
        if each.target != subject.name
        and (each.source, each.target, each.attribute) != (subject.name, target.name, subject.seen.draft.id_part)
    ]
    study.links.append(link)
    study.on_delete[link] = "cascade"  # There is nothing left to stand for.
    study.memberships.append(link)
    subject.facts.append(
        Fact(f"each entity stands for the one of {target.name} that has its id", (subject.versions[0].record.ordinal,))
    )
