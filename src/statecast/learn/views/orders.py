"""The order in which a list gives its entities, and which ones it hides unless asked."""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain

from statecast.learn import names, priors
from statecast.learn.observe.steps import Step
from statecast.learn.study import Study, Subject
from statecast.learn.views.trials import Trial
from statecast.model.types import Placement
from statecast.rules.conditions import Column, Condition, Order, SortKey
from statecast.state import Entity, Key
from statecast.values import at, same, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import stems

NEWEST_FIRST = SortKey(None, descending=True)


def is_in_order(order: Order, trial: Trial) -> bool:
    by_position = sorted(trial.listed, key=lambda entity: entity.position)
    return all(a is b for a, b in zip(order.arrange(trial.reader, by_position), trial.listed, strict=True))


def find_order(study: Study, subject: Subject, columns: Mapping[Column, str], trials: list[Trial]) -> Order | None:
    """The first candidate that every recorded list agrees with. With no evidence, new entities go last."""
    trials = sorted((each for each in trials if len(each.listed) > 1), key=lambda each: -len(each.listed))
    if not trials:
        return Order()
    for order in chain(subject.orders, _candidates(study, subject, columns, trials)):
        if isinstance(order, str):
            if all(
                _placed(study, subject, each, each.listed, order) == [e.key for e in each.listed] for each in trials
            ):
                subject.placement = order
                return Order()
        elif all(is_in_order(order, trial) for trial in trials):
            subject.orders.append(order)
            return order
    return None


def rival_orders(columns: Mapping[Column, str], trials: list[Trial]) -> tuple[Order, ...]:
    """The usual orders that the recorded lists do not rule out: by label, by the latest change, or newest first."""
    labels = [column for name in priors.LABELS for column in columns if column.pointer == (name,)]
    changed = [column for column in columns if len(column.pointer) == 1 and names.says_modified(column.pointer[0])]
    usual = [*(SortKey(column) for column in labels[:1]), *(SortKey(column, True) for column in changed[:1])]
    orders = [Order((key,)) for key in usual]
    if all(len(trial.listed) < 2 for trial in trials):
        orders.append(Order((NEWEST_FIRST,)))
    return tuple(order for order in orders if all(is_in_order(order, trial) for trial in trials))


def order_of_first_pages(subject: Subject, columns: Mapping[Column, str], trials: list[Trial]) -> Order | None:
    """A page of one entity shows no order within itself, but tells which entity comes first."""
    firsts = [
        trial
        for trial in trials
        if trial.listed and len(trial.pool) > 1
        if all(
            text_of(given) == "1" or not isinstance(given, str | int) or trial.reading.shaping == (source,)
            for source, given in trial.arguments.items()
        )
    ]
    if len({trial.listed[0].key for trial in firsts}) < 2:
        return None
    for column in [*clock_columns(columns, firsts[0])[:1], Column(subject.seen.draft.id_pointers[0])]:
        for order in (Order((SortKey(column, descending),)) for descending in (False, True)):
            if all(order.arrange(trial.reader, trial.pool)[0] is trial.listed[0] for trial in firsts):
                return order
    return None


def clock_columns(columns: Mapping[Column, str], trial: Trial) -> list[Column]:
    """Those that say when an entity was made come before those that say when it changed."""
    found = [
        each for each in columns if not each.entry and any(map(read_clock, each.values(trial.reader, trial.listed[0])))
    ]
    return sorted(found, key=lambda each: ("creat" not in str(each.pointer[-1]).lower(), len(each.pointer)))


def _candidates(
    study: Study, subject: Subject, columns: Mapping[Column, str], trials: list[Trial]
) -> Iterator[Order | Placement]:
    longest, draft = trials[0], subject.seen.draft
    identity = Column(draft.id_pointers[0])
    numbered = all(entity.key[-1].isdigit() for entity in longest.listed)
    clocks = [each for each in clock_columns(columns, longest) if each.pointer[0] not in subject.derived]
    labels = [each for each in columns if each.pointer in (("name",), ("title",), ("display_name",), ("login",))]
    created = any(entity.position >= study.start.next_position for each in trials for entity in each.listed)
    first_made = [SortKey(each) for each in ([identity] if numbered else clocks[:1])]
    # A long list in the order of its names is no chance, but one of two or three entities may be.
    telling = [*([identity] if numbered or len(longest.listed) > 2 else ()), *clocks]
    for column in telling + (labels if len(longest.listed) > 3 and not created else []):
        if len({text_of(column.values(longest.reader, entity)) for entity in longest.listed}) > 1:
            yield from _by(column, first_made)
    scope = tuple(SortKey(Column(pointer)) for pointer in draft.scope_fields if pointer)
    if len(longest.listed) > 3 and len({entity.key[:-1] for entity in longest.listed}) > 1:
        yield Order((*scope, SortKey(identity, folded=False)))
    yield from (Order(), Order((NEWEST_FIRST,)))
    yield "first"
    yield "rewritten"
    rest = dict.fromkeys([identity, *labels, *(each for each in columns if each.entry is None)])
    plain = [column for column in rest if len(column.pointer) == 1 or column.pointer[0] not in subject.derived]
    for column in plain:
        yield from _by(column, first_made)
    for tree in (link for link in study.links_to(subject.name) if link.source == subject.name and not link.many):
        yield from (Order((SortKey(column),), tree) for column in labels)
    for column in plain if scope else ():
        yield Order((*scope, SortKey(column, folded=False)))
    for column in clocks + [each for each in columns if columns[each] in ("number", "boolean")][:12]:
        for descending in (False, True):
            yield from (Order((SortKey(column, descending), SortKey(then))) for then in (*labels, identity))


def _by(column: Column, first_made: list[SortKey]) -> Iterator[Order]:
    if ties := [each for each in first_made if each.column != column]:
        yield Order((SortKey(column), *ties))
        yield Order((SortKey(column, descending=True), ties[0]._replace(descending=True)))
    yield Order((SortKey(column),))
    yield Order((SortKey(column, descending=True), NEWEST_FIRST))
    yield Order((SortKey(column, descending=True),))
    yield Order((SortKey(column, folded=False),))
    yield Order((SortKey(column, nulls_last=True),))


def _placed(study: Study, subject: Subject, trial: Trial, entities: list[Entity], placement: Placement) -> list[Key]:
    written = {
        step.key: index for index, step in enumerate(subject.steps) if step.record.position < trial.record.position
    }

    def position(entity: Entity) -> tuple[int, int]:
        if placement == "rewritten":
            return written.get(entity.key, -1), entity.position
        return 0, -entity.position if entity.position >= study.start.next_position else entity.position

    return [entity.key for entity in sorted(entities, key=position)]


def place_pools(study: Study, subject: Subject, trials: list[Trial]) -> None:
    """The moments put every new entity last. This gives the trials the type's own placement."""
    for trial in trials if subject.placement != "last" else ():
        by_key = {entity.key: entity for entity in trial.pool}
        trial.pool = [by_key[key] for key in _placed(study, subject, trial, trial.pool, subject.placement)]


def find_hidden(
    subject: Subject, columns: Mapping[Column, str], trials: list[Trial], asked: Collection[str]
) -> Condition | None:
    """What all that the unfiltered lists show have, and those left out lack. Calls filter by the names `asked`."""
    lives = {life.key: life for life in subject.lives}
    left_out = [
        (trial, entity)
        for trial in trials
        if len(trial.pool) > len(trial.listed)
        for keys in [{entity.key for entity in trial.listed}]
        for entity in trial.pool
        if entity.key not in keys and entity.key in lives
    ]
    if not left_out or len({entity.key for trial in trials for entity in trial.listed}) < 2:
        return None

    def is_evidence(trial: Trial, entity: Entity, column: Column) -> bool:
        """An entity that vanished for good may have been deleted, unless a write had just changed this field."""
        events = lives[entity.key].events
        if trial.initial or events[-1].record.position >= trial.record.position:
            return True
        last = next((each for each in reversed(events) if isinstance(each, Step)), None)
        return (
            last is not None
            and not same(at(last.before, column.pointer), at(last.after, column.pointer))
            and last.kind == "update"
        )

    def rank(column: Column) -> tuple[bool, bool]:
        is_asked = str(column.pointer[0]).lower() in asked
        return not (is_asked or stems(str(column.pointer)) & priors.STATUS_WORDS), columns[column] != "boolean"

    for column in sorted((each for each in columns if each.entry is None), key=rank):
        if (rank(column)[0] and columns[column] != "boolean") or names.is_id_name(column.pointer[-1]):
            continue
        hidden = {
            text_of(v) for t, e in left_out if is_evidence(t, e, column) for v in column.values(t.reader, e) or [None]
        }
        shown = {text_of(v) for t in trials for e in t.listed for v in column.values(t.reader, e) or [None]}
        if hidden and hidden.isdisjoint(shown) and "null" not in hidden:
            if shown == {"null"}:
                return Condition((column,), "lacks", ("",))
            return Condition((column,), *(("eq", tuple(shown)) if len(shown) == 1 else ("ne", tuple(sorted(hidden)))))
    return None
