"""Which places in the recorded answers show the same type.

Every place starts as a type of its own. Two are joined by their `__typename`, else by entities that they both show,
else by their names, and never against a recorded value. Joining two types joins the types of their members.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, permutations

from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.exchanges import Call, Shown, objects_in
from statecast.capture.styles.graphql.schema import Member, Root, Shape
from statecast.capture.styles.graphql.selections import TYPENAME, Field, size_of
from statecast.capture.styles.graphql.vocabulary import Noun, mentions, noun_in, singulars
from statecast.values import MISSING, Json, leaves, text_of
from statecast.values.clocks import read_clock

# How well a name says what a type is called, best first.
_TYPENAME, _ITEM_QUERY, _LIST_QUERY, _FRAGMENT, _MEMBER, _MUTATION = range(6)
_MOST_VARIANTS = 64
_VERBS = vocabulary.CREATES | vocabulary.UPDATES | vocabulary.DELETES | vocabulary.BULK


@dataclass(eq=False)
class Evidence:
    objects: list[tuple[int, Shown]] = field(default_factory=list)  # Each with its epoch.
    hints: list[tuple[int, Noun]] = field(default_factory=list)
    asked_by_id: set[Noun] = field(default_factory=set)  # The nouns of the queries that fetch one.
    handles: set[str] = field(default_factory=set)  # Members that a root field's argument repeats.
    ids: set[str] = field(default_factory=set)
    texts: dict[tuple[str, str, int], str] = field(default_factory=dict)  # By id, member and epoch.
    marks: set[tuple[str, str, str]] = field(default_factory=set)  # Id, member, and a text that no other one has.


def is_distinctive(id_: str) -> bool:
    """Whether two types would not share this id by chance."""
    return len(id_) >= 6 and not id_.isdecimal()


def identity_of(shape: Shape, handles: Iterable[str] = ()) -> str | None:
    scalars = [name for name, member in shape.members.items() if member.shape is None and not member.many]
    own_ids = (name for name in scalars if singulars(name) == (*shape.noun, "id"))
    named = (name for name in vocabulary.HANDLES if name in handles)
    return next((name for name in (*vocabulary.IDENTITIES, *own_ids, *named) if name in scalars), None)


class Inference:
    def __init__(self, calls: Sequence[Call], rejected: Iterable[Call]) -> None:
        self.roots: dict[tuple[str, str], Root] = {}
        self.evidence: dict[Shape, Evidence] = {}
        self._joined: dict[Shape, Shape] = {}
        failed = set(rejected)
        answered = {call.root for call in calls if call not in failed}
        for call in calls:
            # What the application would not even run may name fields that it does not have.
            if call not in failed or call.value is not MISSING or call.root not in answered:
                self._add(call, call not in failed)
        for shape in self.evidence:
            self._gather(shape)
        self._join_by_typename()
        self._join_connections()
        self._join_by_entities()
        self._join_by_names()
        self._join_settings()
        self._finish()

    def _add(self, call: Call, succeeded: bool) -> None:
        key = call.root
        root = self.roots.setdefault(key, Root(call.name, key[0], Member(call.field.name), call.path))
        if succeeded and size_of(call.field) > size_of(root.example[-1]):
            root.example = call.path
        root.types |= call.field.types
        root.enums |= call.field.enums
        noun = noun_in(call.field.name)
        if len(call.path) > 1 and (set(noun) <= vocabulary.NOISE | _VERBS | {"single"}):
            noun = noun_in(call.path[0].name) + (noun if call.writes else ())
        rank = _MUTATION if call.writes else _LIST_QUERY
        self._walk(root.member, call.field, [call.value] if succeeded else [], call.epoch, (rank, noun))
        if isinstance(call.value, Shown) and succeeded and root.member.shape and not call.writes:
            evidence = self.evidence[root.member.shape]
            for pointer, value in leaves(dict(call.field.arguments)):
                if pointer and value is not None and text_of(value) == _scalar(call.value.get(str(pointer[-1]))):
                    evidence.handles.add(str(pointer[-1]))
                    evidence.hints.append((_ITEM_QUERY, noun))
                    evidence.asked_by_id.update([noun] if noun != ("node",) else [])

    def _walk(self, member: Member, selected: Field, values: list[Json], epoch: int, hint: tuple[int, Noun]) -> None:
        if selected.arguments not in member.variants and len(member.variants) < _MOST_VARIANTS:
            member.variants.append(selected.arguments)
        member.many |= any(isinstance(value, list) for value in values)
        if not selected.fields:
            member.sample = next((value for value in (member.sample, *values) if value is not None), None)
            return
        shape = member.shape = member.shape or Shape()
        evidence = self.evidence.setdefault(shape, Evidence())
        evidence.hints.append(hint)
        objects = [shown for value in values for shown in objects_in(value)]
        evidence.objects += [(epoch, shown) for shown in objects]
        for shown in objects:
            for condition, applied in shown.applied.items():
                shape.applies.setdefault(condition, set()).add(applied)
            if isinstance(typename := shown.get(TYPENAME), str):
                shape.typenames.add(typename)
        for inner in selected.fields:
            if inner.name in ("", TYPENAME) or not all(_may_apply(shape, name) for name in inner.conditions):
                continue
            held = [e.value for o in objects for e in o.entries if e.name == inner.name and e[1] == inner.arguments]
            holds = vocabulary.HOLDERS.issuperset(singulars(inner.name))
            own_hint = hint if holds else (_MEMBER, noun_in(inner.name))
            self._walk(shape.members.setdefault(inner.name, Member(inner.name)), inner, held, epoch, own_hint)

    def _gather(self, shape: Shape) -> None:
        evidence = self.evidence[shape]
        evidence.hints = list(dict.fromkeys(evidence.hints))
        if shape.is_mixed:
            return
        evidence.hints += [(_TYPENAME, singulars(name)) for name in shape.typenames]
        evidence.hints += [
            (_FRAGMENT, singulars(n)) for n, seen in shape.applies.items() if True in seen and n != "Node"
        ]
        shape.noun = self._noun(shape)
        identity = identity_of(shape, evidence.handles)
        holders: dict[tuple[str, str], set[str]] = defaultdict(set)
        for epoch, shown in evidence.objects if identity else ():
            if id_ := _scalar(shown.get(identity or "")):
                evidence.ids.add(id_)
                for name, arguments, value in shown.entries:
                    if isinstance(value, str) and not arguments and name not in (identity, TYPENAME):
                        evidence.texts[id_, name, epoch] = value
                        holders[name, value].add(id_)
        for (name, value), ids in holders.items():
            if len(ids) == 1 and len(value) > 2 and not value.isdecimal() and not read_clock(value):
                evidence.marks.add((min(ids), name, value))

    def _noun(self, shape: Shape) -> Noun:
        hints = [(rank, noun) for rank, noun in self.evidence[shape].hints if noun]
        rank, noun = min(hints, key=lambda hint: (_is_vague(hint[1]), hint[0], len(hint[1])), default=(0, ("value",)))
        return (tuple(word for word in noun if word not in _VERBS) or noun) if rank == _MUTATION else noun

    def _find(self, shape: Shape) -> Shape:
        while shape in self._joined:
            shape = self._joined[shape]
        return shape

    def _join(self, kept: Shape, other: Shape) -> None:
        pending = [(kept, other)]
        while pending:
            kept, other = map(self._find, pending.pop())
            if kept is other:
                continue
            self._joined[other] = kept
            ours, theirs = self.evidence[kept], self.evidence.pop(other)
            ours.objects += theirs.objects
            ours.hints = list(dict.fromkeys(ours.hints + theirs.hints))
            ours.texts |= theirs.texts
            for name in ("asked_by_id", "handles", "ids", "marks"):
                getattr(ours, name).update(getattr(theirs, name))
            kept.typenames |= other.typenames
            for condition, outcomes in other.applies.items():
                kept.applies.setdefault(condition, set()).update(outcomes)
            for name, member in other.members.items():
                own = kept.members.setdefault(name, member)
                own.many |= member.many
                own.sample = member.sample if own.sample is None else own.sample
                own.variants += [variant for variant in member.variants if variant not in own.variants]
                if own.shape and member.shape:
                    pending.append((own.shape, member.shape))
            kept.noun = self._noun(kept)

    def _may_join(self, a: Shape, b: Shape) -> bool:
        if a is b or a.is_mixed or b.is_mixed or len(a.typenames | b.typenames) > 1:
            return False
        if any(self._differ_in_number(member, b.members.get(name)) for name, member in a.members.items()):
            return False
        ours, theirs = self.evidence[a], self.evidence[b]
        if ours.asked_by_id and theirs.asked_by_id and ours.asked_by_id.isdisjoint(theirs.asked_by_id):
            return False
        if any(map(is_distinctive, ours.ids & theirs.ids)):
            return True
        agreeing, differing = Counter[str](), Counter[str]()
        for key in ours.texts.keys() & theirs.texts.keys():
            (agreeing if ours.texts[key] == theirs.texts[key] else differing)[key[1]] += 1
        return all(count <= agreeing[name] for name, count in differing.items())

    def _differ_in_number(self, a: Member, b: Member | None) -> bool:
        """Whether one was seen to hold a list and the other an object, as `data` does in two kinds of envelope."""
        if b is None or a.many == b.many:
            return False
        single = b.shape if a.many else a.shape
        return single is not None and bool(self.evidence[self._find(single)].objects)

    def _entities(self) -> list[Shape]:
        return [shape for shape, seen in self.evidence.items() if identity_of(shape, seen.handles)]

    def _join_by_typename(self) -> None:
        first: dict[str, Shape] = {}
        for shape in [shape for shape in self.evidence if len(shape.typenames) == 1]:
            if not self._find(shape).is_mixed:
                self._join(first.setdefault(min(shape.typenames), shape), shape)

    def _join_connections(self) -> None:
        """`nodes` and `edges.node` are the same entities."""
        for shape in list(self.evidence):
            members = self._find(shape).members
            nodes, edges = members.get("nodes"), members.get("edges")
            node = self._find(edges.shape).members.get("node") if edges and edges.shape else None
            if nodes and nodes.shape and node and node.shape:
                self._join(nodes.shape, node.shape)

    def _join_by_entities(self) -> None:
        """The pairs that agree in the most members go first, so that a child named like its parent stays apart."""
        scored = []
        for a, b in combinations(self._entities(), 2):
            ours, theirs = self.evidence[a], self.evidence[b]
            if shared := ours.ids & theirs.ids:
                members = {name for _, name, _ in ours.marks & theirs.marks}
                if score := len(members) + 100 * any(map(is_distinctive, shared)):
                    scored.append((score + 0.5 * (a.noun == b.noun), a, b))
        for _, a, b in sorted(scored, key=lambda pair: -pair[0]):
            if self._may_join(self._find(a), self._find(b)):
                self._join(a, b)
        self._join_connections()

    def _join_by_names(self) -> None:
        """For the places that show too little to be recognised, such as the `{ id }` that a create answers."""
        for shape in list(self.evidence):
            if shape in self._joined or (not identity_of(shape) and not self._shows_part_of_entity(shape)):
                continue
            ranked = [(fit, other) for other in self._entities() if (fit := self._fit(shape, other))]
            for _, other in sorted(ranked, key=lambda pair: pair[0], reverse=True):
                if self._may_join(other, shape):
                    self._join(other, shape)
                    break
        for shape in list(self.evidence):
            for name in ("parent", "children"):
                member = self._find(shape).members.get(name)
                relative = self._find(member.shape) if member and member.shape else None
                if relative and self.evidence[relative].ids & self.evidence[self._find(shape)].ids:
                    alone = all(rank == _MEMBER for rank, _ in self.evidence[relative].hints)
                    if alone and self._may_join(self._find(shape), relative):
                        self._join(shape, relative)
        self._join_connections()

    def _join_settings(self) -> None:
        """`updateSettings` answers with what `settings` does."""
        roots = [(root.kind, root.member.shape) for root in self.roots.values() if root.member.shape]
        for (kind, a), (other_kind, b) in permutations(roots, 2):
            a, b = self._find(a), self._find(b)
            is_alike = (kind, other_kind) == ("query", "mutation") and a.noun == b.noun and a.members.keys() & b.members
            if is_alike and not identity_of(a) and not identity_of(b) and self._may_join(a, b):
                self._join(a, b)

    def _shows_part_of_entity(self, shape: Shape) -> bool:
        """Whether a place without an id selects only what some entity type has."""
        return bool(shape.members) and any(shape.members.keys() <= other.members.keys() for other in self._entities())

    def _fit(self, shape: Shape, other: Shape) -> tuple[int, ...] | None:
        ours, theirs = self.evidence[shape], self.evidence[other]
        if not identity_of(shape) and not shape.members.keys() <= other.members.keys():
            return None
        if min(rank for rank, _ in theirs.hints) == _MUTATION and shape.noun != other.noun:
            return None
        their_nouns = {other.noun, *(noun for rank, noun in theirs.hints if rank != _MUTATION and not _is_vague(noun))}
        equal = shape.noun == other.noun or any(noun in their_nouns for _, noun in ours.hints)
        written = all(rank == _MUTATION for rank, _ in ours.hints)
        if not equal and not (written and any(mentions(noun, other.noun) for _, noun in ours.hints)):
            return None
        shared = len(shape.members.keys() & other.members.keys())
        return equal, shared, ours.ids <= theirs.ids, len(other.noun)

    def _finish(self) -> None:
        for member in self._members():
            member.shape = member.shape and self._find(member.shape)
        for shape, evidence in self.evidence.items():
            shape.noun = self._noun(shape)
            shape.identity = None if shape.is_mixed else identity_of(shape, evidence.handles)
            ids = [shown.get(shape.identity or "") for _, shown in evidence.objects]
            shape.numbered = any(type(id_) is int for id_ in ids)

    def _members(self) -> Iterator[Member]:
        yield from (root.member for root in self.roots.values())
        for shape in self.evidence:
            yield from shape.members.values()


def _may_apply(shape: Shape, condition: str) -> bool:
    return True in shape.applies.get(condition, {not vocabulary.ERROR_WORDS.intersection(singulars(condition))})


def _is_vague(noun: Noun) -> bool:
    return set(noun) <= vocabulary.HOLDERS | vocabulary.SELVES | vocabulary.NOISE


def _scalar(value: Json) -> str:
    return text_of(value) if isinstance(value, str | int) and not isinstance(value, bool) else ""
