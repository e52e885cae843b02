"""Where each type and each relation stands in the plain API.

A type is a collection. A member that shows one entity is a field that holds its id. A member that lists entities is
kept once: by the entities, if each of them names its owner, and otherwise by the owner, as an array of ids.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from statecast.capture.record import Operation
from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.asking import ask
from statecast.capture.styles.graphql.checking import Checker
from statecast.capture.styles.graphql.connections import role_of
from statecast.capture.styles.graphql.exchanges import Call, follow
from statecast.capture.styles.graphql.pages import Moment, Use, Whole, use_of
from statecast.capture.styles.graphql.schema import Endpoint, Listing, Member, Root, Shape
from statecast.capture.styles.graphql.sightings import Sightings
from statecast.capture.styles.graphql.storing import States
from statecast.capture.styles.graphql.vocabulary import camel, mentions, singulars, without_id
from statecast.values import Json, leaves


class Layout:
    def __init__(self, path: str, roots: Mapping[tuple[str, str], Root], sightings: Sightings) -> None:
        self.path, self.sightings = path.rstrip("/"), sightings
        self.entities = [shape for shape, lives in sightings.lives.items() if lives]
        self.wholes: dict[Listing, dict[Moment, Whole]] = {}
        self._paths: set[str] = set()
        for shape in self.entities:
            shape.collection = self.new_path(vocabulary.plural(shape.noun))
            shape.item = self.reader(shape.collection + "/{id}", shape.title, f"read_{camel(shape.noun)}")
        for shape in self.entities:
            self._place_references(shape)
        nested = [(shape, member) for shape in self.entities for member in shape.members.values()]
        for _, member in nested:
            member.listing = _listing_of(member, is_root=False)
        self.states = States(sightings)
        self.checker = Checker(sightings, self.states)
        self._place_roots([root for root in roots.values() if root.kind == "query"])
        for shape, member in nested:
            self._fit_nested(shape, member)
        self.states = States(sightings)  # Now with the lists that turned out to be values.
        written = self._written(roots)
        for shape, member in sorted(nested, key=lambda pair: pair[1] not in written):
            if member.listing:
                self._place_nested(shape, member, member.listing, member in written)

    def new_path(self, name: str) -> str:
        path = f"{self.path}/{name}"
        while path in self._paths:
            path += "_"
        self._paths.add(path)
        return path

    def reader(self, template: str, name: str, tool: str) -> Endpoint:
        return Endpoint("GET", template, Operation(name, "POST", self.path or "/", template, tool, False, sparse=True))

    def _place_references(self, shape: Shape) -> None:
        objects = [sighting.shown for sighting in self.sightings.by_shape[shape]]
        related = [m for m in shape.members.values() if m.entity and m.entity.item and not m.many]
        for member in shape.members.values():
            is_own = member.name in (shape.identity, *shape.forms) or member.shape is not None
            if not is_own and vocabulary.is_id_name(member.name) and (about := without_id(member.name)):
                targets = [other.entity for other in related if singulars(other.name) == about]
                targets += [other for other in self.entities if other.noun[-len(about) :] == about or other.forms]
                values = {v for v in follow(objects, [member.name]) if type(v) in (str, int)}
                member.refers = next((each for each in targets if each and self._are_ids(each, values)), None)
        for member in related:
            about = singulars(member.name)
            own = (m for m in shape.members.values() if m.refers is member.entity and without_id(m.name) == about)
            member.stored = next((m.name for m in own if not m.many), "") or _unused(shape, _id_name(member))

    def _are_ids(self, shape: Shape, values: set[Json]) -> bool:
        known = any(self.sightings.of(shape, shape.plain_id(value)) for value in values)
        return known and all(shape.spelled_id(shape.plain_id(value)) == value for value in values)

    def _place_roots(self, roots: Sequence[Root]) -> None:
        calls: dict[tuple[str, str], list[Call]] = defaultdict(list)
        for call in self.sightings.by_call:
            calls[call.root].append(call)

        def uses_of(root: Root, listing: Listing) -> list[Use]:
            return [
                use_of(self.sightings, listing, c, None, c.field.arguments, c.value)
                for c in calls[root.kind, root.name]
            ]

        listed = []
        for root in roots:
            listing = _listing_of(root.member, is_root=True)
            if listing and (wholes := self.checker.fit(listing, uses_of(root, listing))):
                root.member.listing, self.wholes[listing] = listing, wholes
                listed.append((root, listing))
        for root, listing in sorted(listed, key=lambda pair: -self._breadth(pair[1])):
            shape = listing.item
            is_first = not any(other.endpoint for _, other in listed if other.item is shape)
            is_plain = shape.noun[-len(noun := vocabulary.noun_in(root.name)) :] == noun and "my" not in singulars(
                root.name
            )
            is_all = is_first and (is_plain or self._breadth(listing) == len(self.sightings.lives[shape]))
            listing.endpoint = self.reader(shape.collection, root.name, f"read_{root.name}_list")
            if is_all and self._breadth(listing) >= 0:
                shape.listing = listing
        for root in roots:
            about = tuple(word for word in vocabulary.noun_in(root.name) if word not in vocabulary.COUNTS)
            counted = next((shape.listing for shape in self.entities if shape.noun == about), None)
            if counted and not root.member.listing and _only_counts(root.member):
                counter = Listing(
                    counted.item, (), counted.endpoint, passed=counted.passed, arguments=counted.arguments
                )
                uses, wholes = uses_of(root, counter), self.wholes[counted]
                epochs = {moment.epoch for moment in wholes}
                if any(use.call.epoch in epochs for use in uses) and all(
                    self.checker.holds(counter, u, wholes) for u in uses
                ):
                    counter.arguments = counter.arguments | {name for use in uses for name in use.arguments}
                    root.member.listing = counter

    def _breadth(self, listing: Listing) -> int:
        """How many entities it listed when nothing narrowed it, or -1 if something always did."""
        lists = [whole.ids for moment, whole in self.wholes[listing].items() if not moment.query]
        return len({id_ for ids in lists for id_ in ids}) if lists else -1

    def _fit_nested(self, owner: Shape, member: Member) -> None:
        if (listing := member.listing) is None:
            return
        uses = [
            use_of(self.sightings, listing, sighting.call, id_, entry.arguments, entry.value)
            for id_, life in self.sightings.lives[owner].items()
            for sighting in life
            for entry in sighting.shown.entries
            if entry.name == member.name and entry.value is not None
        ]
        wholes = self.checker.fit(listing, uses)
        if wholes and not any(ask(listing, use.arguments).rest for use in uses):
            self.wholes[listing] = wholes
        else:
            member.listing = None

    def _written(self, roots: Mapping[tuple[str, str], Root]) -> set[Member]:
        """The lists that some mutation gives ids for."""
        written = set()
        for call in (call for call in self.sightings.by_call if call.writes):
            shapes = [shape for _, shape, _ in roots[call.root].member.places()]
            shapes = shapes or [shape for shape in self.entities if mentions(singulars(call.field.name), shape.noun)]
            for pointer, value in leaves(dict(call.field.arguments)):
                is_new = isinstance(value, list) and any(isinstance(e, dict) and len(e) > 1 for e in value)
                members = (shape.member_for(str(step)) for shape in shapes for step in pointer)
                written |= {member for member in members if member and member.listing and not is_new}
        return written

    def _place_nested(self, owner: Shape, member: Member, listing: Listing, is_written: bool) -> None:
        item, wholes = listing.item, self.wholes[listing]
        listing.direction = self._direction(listing)
        inverse = next((m for m in self._inverses(owner, member, item) if self._mirrors(listing, m)), None)
        if inverse and inverse.listing:
            listing.inverse = inverse.stored
            del self.wholes[listing]
            return
        owners: dict[Json, set[Json]] = defaultdict(set)
        for moment, whole in wholes.items():
            for id_ in whole.ids:
                owners[id_].add(moment.owner)
        if inverse is None and (is_written or item is owner or any(len(ids) > 1 for ids in owners.values())):
            member.stored = _unused(owner, _id_name(member) + "s")
            for moment, whole in self.wholes.pop(listing).items():
                self.states.at(owner, moment.owner, moment.epoch)[member.stored] = whole.ids
            return
        is_first = owner not in item.owners
        name = camel(owner.noun if is_first else (*singulars(member.name), *owner.noun)) + "Id"
        listing.inverse = inverse.key({}) if inverse else _unused(item, name)
        listing.endpoint = self.reader(
            item.collection, f"{owner.title}.{member.name}", f"read_{owner.title}_{member.name}"
        )
        item.owners.add(owner)
        for moment, whole in wholes.items():
            for id_ in whole.ids:
                self.states.at(item, id_, moment.epoch).setdefault(listing.inverse, moment.owner)
        lives = (self.states.versions[item, id_].values() for id_ in self.sightings.lives[item])
        if not all(any(listing.inverse in fields for fields in life) for life in lives):
            existing = {id_ for id_, life in self.sightings.lives[owner].items() if not life[0].call.writes}
            listing.unseen_owners = existing - {moment.owner for moment in wholes}

    def _direction(self, listing: Listing) -> int:
        every = self.wholes[listing.item.listing] if listing.item.listing else {}
        ranks = {at.epoch: {id_: n for n, id_ in enumerate(whole.ids)} for at, whole in every.items() if not at.query}
        directions = set()
        for moment, whole in self.wholes[listing].items() if ranks else ():
            rank = ranks[min(ranks, key=lambda epoch: abs(epoch - moment.epoch))]
            directions |= {1 if a < b else -1 for a, b in pairwise(rank[id_] for id_ in whole.ids if id_ in rank)}
        return sum(directions) if directions else 1

    @staticmethod
    def _inverses(owner: Shape, member: Member, item: Shape) -> Iterator[Member]:
        """A list can be the inverse only once it is stored, and if all of its owners can be listed."""
        for other in item.members.values():
            is_usable = (other.stored and item.listing) if other.listing else not other.many
            if other is not member and other.entity is owner and is_usable:
                yield other

    def _mirrors(self, listing: Listing, inverse: Member) -> bool:
        key, agreed = inverse.key({}), 0
        naming: dict[tuple[Json, int], set[Json]] = defaultdict(set)
        for id_ in self.sightings.lives[listing.item]:
            for epoch, fields in self.states.versions[listing.item, id_].items():
                for named in _as_list(fields.get(key)):
                    naming[named, epoch].add(id_)
        for (owner, _, epoch), whole in self.wholes[listing].items():
            if not naming[owner, epoch] <= set(whole.ids):
                return False
            for id_ in whole.ids:
                fields = self.states.at(listing.item, id_, epoch)
                if key in fields and id_ not in naming[owner, epoch]:
                    return False
                agreed += owner in _as_list(self.states.row(listing.item, id_, epoch).fields.get(key))
        return agreed > 0


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _listing_of(member: Member, is_root: bool) -> Listing | None:
    """A list of entities, or a connection: an object that is nothing but such a list and its measures."""
    places = [(place, shape) for place, shape, lists in member.places() if lists == 1 and shape.item]
    if not places:
        return None
    item = places[0][1]
    usual = (
        vocabulary.HOLDERS | {*item.noun, *singulars(member.name)}
        if is_root and not member.many
        else vocabulary.HOLDERS
    )
    own = tuple(place for place, shape in places if shape is item and usual.issuperset(singulars(" ".join(place))))
    is_wrapped = member.many and own != ((),)
    return Listing(item, own) if len(own) == len(places) and not is_wrapped else None


def _only_counts(member: Member, here: tuple[str, ...] = ()) -> bool:
    if member.shape is None:
        return type(member.sample) is int and role_of(here) == "total"
    inner = member.shape.members.values()
    return len(here) < 2 and not member.many and all(_only_counts(each, (*here, each.name)) for each in inner)


def _id_name(member: Member) -> str:
    """It says the type too, by which the learner knows a reference: `author` is `authorUserId`."""
    assert member.entity
    about, noun = singulars(member.name) or ("value",), member.entity.noun
    return camel(about if set(about) <= set(noun) or mentions(about, noun) else (*about, *noun)) + "Id"


def _unused(shape: Shape, name: str) -> str:
    taken = {*shape.members, *(member.stored for member in shape.members.values())}
    while name in taken:
        name += "_"
    return name
