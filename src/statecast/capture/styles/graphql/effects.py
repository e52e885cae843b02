"""What each mutation does, and to which type. Its name proposes, and what was seen before and after decides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.asking import Unreadable
from statecast.capture.styles.graphql.exchanges import Call, follow, unaliased
from statecast.capture.styles.graphql.layout import Layout
from statecast.capture.styles.graphql.schema import Arguments, Root, Shape
from statecast.capture.styles.graphql.selecting import EVERY_HABIT, holds
from statecast.capture.styles.graphql.vocabulary import mentions, singulars, without_id
from statecast.capture.styles.graphql.writes import Selector, Write, ids_in, split
from statecast.values import Json, Pointer, at, leaves, nodes

Targets = list[tuple[Arguments, Json]]  # For each plain write, its arguments and its entity's id, if that is known.


class Effects:
    """Of one root field, from its calls that succeeded."""

    def __init__(self, layout: Layout, root: Root, calls: Sequence[Call]) -> None:
        self.layout, self.sightings, self.root, self.calls = layout, layout.sightings, root, calls
        self.said = singulars(" ".join(reversed(root.name.split("."))))
        self.head = tuple(takewhile(lambda word: word not in vocabulary.PREPOSITIONS, self.said))
        places = sorted(root.member.places(), key=lambda found: (not self._names(found[1]), len(found[0])))
        self.returned = list(dict.fromkeys(shape for _, shape, _ in places if shape.item))
        self.children = [shape for shape in layout.entities if shape.owners.intersection(self.returned)]
        named = [shape for shape in layout.entities if mentions(self.said, shape.noun[-1:])]
        self.named = sorted(
            named, key=lambda shape: (not self._names(shape), -len(shape.noun) * mentions(self.said, shape.noun))
        )
        self.each = self._each()

    def write(self) -> Write | None:
        proposals = (self._delete(), self._create(), self._update())
        return next((write for found in proposals for write in found), None) if self.calls else None

    def targets(self, write: Write, call: Call) -> Targets | None:
        """None if the recording does not say which entities the call was about."""
        parts = split(call.field.arguments, write.each)
        if write.selector is None:
            ids = self._created(write.shape, call) or ([] if self.returned else [None] * len(parts))
            return list(zip(parts, ids, strict=True)) if len(ids) == len(parts) else None
        found: Targets = []
        for part in parts:
            if (selected := self._selected(write.shape, write.selector, part, call)) is None:
                return None
            found += [(part, id_) for id_ in selected]
        return found

    def _names(self, shape: Shape) -> bool:
        return mentions(self.head, shape.noun[-1:])

    def _says(self, verbs: frozenset[str] | set[str]) -> bool:
        """After the first word, a type's name is no verb: `likePost` posts nothing."""
        nouns = {word for shape in self.named for word in shape.noun}
        return not verbs.isdisjoint({*self.said[:1], *set(self.said) - nouns})

    def _each(self) -> Pointer | None:
        """The argument whose elements are calls of their own."""
        answers_many = self.root.member.many or any(lists for _, _, lists in self.root.member.places())
        usual = vocabulary.WRAPPERS | vocabulary.HOLDERS | set(self.head)
        for call in self.calls if answers_many or not self.returned else ():
            for pointer, value in nodes(dict(call.field.arguments), 2):
                is_objects = isinstance(value, list) and value and all(isinstance(element, dict) for element in value)
                if is_objects and usual.issuperset(singulars(" ".join(map(str, pointer)))):
                    return pointer
        return None

    def _delete(self) -> Iterator[Write]:
        sent = [p for p, _ in leaves(dict(self.calls[0].field.arguments)) if p and vocabulary.is_id_name(str(p[-1]))]
        takes_out = len(sent) > 1 or self.head != self.said  # As in `removeTagFromPost`, which keeps the tag.
        named = [shape for shape in self.named if self._names(shape)]
        for shape in (
            [*named, *self.children, *([] if named else self.returned)] if self._says(vocabulary.DELETES) else ()
        ):
            for selector in self._selectors(shape) if shape.owners or not takes_out else ():
                write = Write("delete", shape, selector, self.each)
                gone = [self._is_gone(shape, id_, c) for c in self.calls for _, id_ in self.targets(write, c) or ()]
                if 2 * sum(gone) > len(gone):
                    yield write

    def _is_gone(self, shape: Shape, id_: Json, call: Call) -> bool:
        later = (
            seen for seen in self.sightings.of(shape, id_) if seen.call.epoch >= call.epoch and seen.call is not call
        )
        return all(sighting.is_referred for sighting in later)

    def _create(self) -> Iterator[Write]:
        says_so = self._says(vocabulary.CREATES)
        named = [shape for shape in self.named if self._names(shape)]
        for shape in dict.fromkeys([*named, *self.returned, *(self.children if says_so else ())]):
            created = [self._created(shape, call) for call in self.calls]
            is_new = 2 * sum(map(bool, created)) >= len(created)
            is_telling = says_so or shape.listing or (len(created) > 1 and all(created))
            # An entity that the call names may be an old one that no read had shown yet.
            if is_new and is_telling and (self._says({"create", "insert"}) or not self._were_named(shape, created)):
                yield Write("create", shape, None, self.each)
        if says_so and named and not self.returned and self.head == self.said and not any(self._selectors(named[0])):
            yield Write("create", named[0], None, self.each)

    def _were_named(self, shape: Shape, ids: Sequence[list[Json]]) -> bool:
        """`ids` has a list for each call."""
        for selector in self._selectors(shape):
            named = (self.targets(Write("update", shape, selector, self.each), call) or [] for call in self.calls)
            if all(set(own) <= {id_ for _, id_ in targets} for own, targets in zip(ids, named, strict=True)):
                return True
        return False

    def _update(self) -> Iterator[Write]:
        children = [shape for shape in self.children if self._names(shape) and "set" not in self.said]
        named = sorted(self.named, key=lambda shape: self.head != self.said and self._names(shape))
        for shape in [*children, *self.returned, *named]:
            for selector in self._selectors(shape):
                yield Write("update", shape, selector, self.each)
        for shape in self.returned[:1] if not self._says(vocabulary.SESSIONS) else ():
            if len(ids := {id_ for call in self.calls for id_ in self._shown(shape, call)}) == 1:
                yield Write("update", shape, Selector("fixed", (), ids.pop()))

    def _shown(self, shape: Shape, call: Call) -> list[Json]:
        """The ids of the entities of a type that the answer is made of."""
        places = (place for place, found, _ in self.root.member.places() if found is shape)
        objects = (shown for place in places for shown in follow(call.value, place))
        return list(dict.fromkeys(self.sightings.ids[shown] for shown in objects if shown in self.sightings.ids))

    def _created(self, shape: Shape, call: Call) -> list[Json]:
        if shape in self.returned:
            ids = self._shown(shape, call)
        elif shape in self.children:
            within = (
                seen.shown for seen in self.sightings.by_call[call] if seen.shape is shape and not seen.is_referred
            )
            ids = list(dict.fromkeys(self.sightings.ids[shown] for shown in within if shown in self.sightings.ids))
        elif self.returned:
            ids = []
        else:
            found = leaves(unaliased(call.value))
            named = (value for pointer, value in found if not pointer or vocabulary.is_id_name(str(pointer[-1])))
            ids = [shape.plain_id(value) for value in named if type(value) in (str, int)]
            is_promised = self._names(shape) and self._says(vocabulary.CREATES)  # Any other may answer a count.
            ids = [id_ for id_ in ids if self.sightings.of(shape, id_) or is_promised]
        return [id_ for id_ in ids if self.sightings.is_new(shape, id_, call)]

    def _selectors(self, shape: Shape) -> Iterator[Selector]:
        parts = (part for call in self.calls for part in split(call.field.arguments, self.each))
        first = dict(next(parts, {}))
        selectors = [
            Selector("filter", p) for p, _ in nodes(first, 2) if vocabulary.joined(str(p[-1])) in vocabulary.FILTERS
        ]
        sent = sorted((pointer for pointer, _ in leaves(first) if pointer), key=len)
        for pointer in sent:
            name, about = str(pointer[-1]), without_id(str(pointer[-1]))
            outer = set(singulars(" ".join(map(str, pointer[:-1])))) - vocabulary.WRAPPERS - {"pk", "column", "key"}
            is_own = name == shape.identity or name in shape.forms or (about and mentions(shape.noun, about[-1:]))
            is_bare = not about and (shape in self.returned or (shape in self.named and not self._prefers_other(shape)))
            if (is_bare or (about and is_own)) and outer <= {*shape.noun, *self.said}:
                selectors.append(Selector("id", pointer))
        for pointer in sent:
            if pointer[-1] in vocabulary.HANDLES and pointer[-1] in shape.members and shape.listing:
                selectors.append(Selector("handle", pointer, pointer[-1]))
        return (selector for selector in selectors if all(self._fits(shape, selector, call) for call in self.calls))

    def _prefers_other(self, shape: Shape) -> bool:
        """A bare `id` is that of the type after a preposition, if there is one."""
        return self.head != self.said and self._names(shape) and len(self.named) > 1

    def _fits(self, shape: Shape, selector: Selector, call: Call) -> bool:
        ids: list[Json] = []
        for part in split(call.field.arguments, self.each):
            given = at(dict(part), selector.pointer)
            if selector.kind != "filter" and not all(
                type(v) in (str, int) for v in (given if isinstance(given, list) else [given])
            ):
                return False
            if (selected := self._selected(shape, selector, part, call)) is None:
                return selector.kind == "filter" and self._names(shape)
            ids += selected
        if selector.kind == "handle" and any(self.sightings.is_new(shape, id_, call) for id_ in ids):
            return False
        if shown := self._shown(shape, call):
            return set(ids) <= set(shown) or selector.kind == "filter" or self._says(vocabulary.CREATES)
        return shape in self.named or all(self.sightings.of(shape, id_) for id_ in ids)

    def _selected(self, shape: Shape, selector: Selector, arguments: Arguments, call: Call) -> list[Json] | None:
        try:
            condition = selector.condition(shape, arguments)
        except Unreadable:
            return None
        if (ids := ids_in(shape, condition)) is not None:
            return ids if all(type(id_) in (str, int) for id_ in ids) else None
        if selector.kind == "filter" and (shown := self._shown(shape, call)):
            return shown
        found = []
        for id_, life in self.sightings.lives[shape].items():
            if earlier := [seen.call.epoch for seen in life if seen.call.epoch < call.epoch]:
                last = self.layout.states.row(shape, id_, earlier[-1])
                found += [id_] if holds(condition, last, EVERY_HABIT[0]) else []
        return found if shape.listing and (selector.kind == "filter" or len(found) == 1) else None
