"""What the arguments of a list ask for: conditions, an order and a page.

GraphQL filters name their own fields and operators, so they are read by their words. `checking` then holds that
reading against the recordings. An argument that cannot be read, or that failed, goes into the plain query.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from statecast.capture.record import Query
from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.schema import Arguments, Listing, Member, Shape
from statecast.capture.styles.graphql.selections import canonical
from statecast.capture.styles.graphql.vocabulary import joined
from statecast.values import Json, leaves, text_of
from statecast.values.words import words

Order = tuple[tuple[str, bool], ...]  # Stored fields, each with whether it descends.

_DIRECTIONS = {"asc": False, "ascending": False, "desc": True, "descending": True}


class Test(NamedTuple):
    field: str
    operator: str
    value: Json
    folds: bool = False  # It says that it ignores case.


class Group(NamedTuple):
    operator: str  # "and", "or" or "not".
    parts: tuple[Test | Group, ...]


@dataclass
class Asked:
    conditions: list[Test | Group] = field(default_factory=list)
    order: Order = ()
    paging: dict[str, Json] = field(default_factory=dict)  # By the roles of vocabulary.PAGING.
    rest: dict[str, Json] = field(default_factory=dict)
    filters: set[str] = field(default_factory=set)  # The arguments that gave the conditions.
    sorts: set[str] = field(default_factory=set)


class Unreadable(Exception):
    pass


def ask(listing: Listing, arguments: Arguments) -> Asked:
    asked, given = Asked(), dict(_opened(arguments))
    direction = next((name for name in given if joined(name) in vocabulary.DIRECTIONS and _turns(given[name])), None)
    sorts = [name for name in given if joined(name) in vocabulary.SORTS and name != direction]
    for name, value in given.items():
        role = vocabulary.PAGING.get(joined(name))
        try:
            if name in listing.passed:
                raise Unreadable
            if role and (isinstance(value, str) if role in ("after", "before") else type(value) is int):
                asked.paging[role] = value
            elif name in sorts:
                descends = direction is not None and _descends(given[direction])
                asked.order += tuple(_order(listing.item, value, descends))
                asked.sorts.add(name)
            elif name != direction or not sorts:
                inner = value if joined(name) in vocabulary.FILTERS else {name: value}
                asked.conditions += read_filter(listing.item, inner).parts
                asked.filters.add(name)
        except Unreadable:
            asked.rest[name] = value
    if direction and any(name in asked.rest for name in sorts):
        asked.rest[direction] = given[direction]
    return asked


def _opened(arguments: Arguments) -> Iterator[tuple[str, Json]]:
    for name, value in arguments.items():
        if isinstance(value, dict) and joined(name) in vocabulary.OPTIONS:
            yield from _opened(value)
        elif value not in (None, {}) and (value != [] or joined(name) not in vocabulary.SORTS):
            yield name, value


def plain_query(arguments: Arguments) -> Query:
    """`where: {owner: {eq: 3}}` is `owner=3`."""
    pairs = []
    for pointer, value in leaves(dict(arguments)) if arguments else ():
        steps = [str(step) for step in pointer if vocabulary.OPERATORS.get(joined(str(step))) != "eq"]
        telling = [step for step in steps if joined(step) not in vocabulary.FILTERS | vocabulary.OPTIONS]
        name = "_".join(telling or map(str, pointer))
        is_flat = isinstance(value, list) and value and not any(isinstance(part, dict | list) for part in value)
        for part in value if is_flat else () if value is None else [value]:
            pairs.append((name, canonical(part) if isinstance(part, dict | list) else text_of(part)))
    return tuple(sorted(pairs, key=lambda pair: pair[0]))


def _turns(value: Json) -> bool:
    return isinstance(value, bool) or (isinstance(value, str) and value.lower() in _DIRECTIONS)


def _descends(value: Json) -> bool:
    return value if isinstance(value, bool) else _DIRECTIONS[value.lower()]


def _order(shape: Shape, value: Json, descends: bool) -> Iterator[tuple[str, bool]]:
    if isinstance(value, list):
        for element in value:
            yield from _order(shape, element, descends)
    elif isinstance(value, dict):
        turns = {name: _descends(member) for name, member in value.items() if _turns(member)}
        if len(turns) == len(value):
            yield from ((_sorted_field(shape, name), turn) for name, turn in turns.items())
        elif len(value) - len(turns) == 1 and len(turns) <= 1:
            named = next(member for name, member in value.items() if name not in turns)
            yield from _order(shape, named if isinstance(named, str) else None, any(turns.values()))
        else:
            raise Unreadable
    elif isinstance(value, str):
        for part in value.split(","):
            suffixed = re.fullmatch(r"(.+)[_: ](asc|desc)", part, re.IGNORECASE)
            name, turn = (suffixed[1], _descends(suffixed[2])) if suffixed else (part, descends or part[:1] == "-")
            yield _sorted_field(shape, name), turn
    else:
        raise Unreadable


def _sorted_field(shape: Shape, name: str) -> str:
    member = shape.member_for((shape.identity or "") if joined(name) == "primarykey" else name)
    if member is None or member.shape or member.many:
        raise Unreadable
    return _stored(shape, member)


def read_filter(shape: Shape, value: Json) -> Group:
    """Raises Unreadable unless every word of it is known."""
    if not isinstance(value, dict):
        raise Unreadable
    parts: list[Test | Group] = []
    for name, given in value.items():
        if given is None:
            continue
        if (logic := joined(name)) in ("and", "or", "not"):
            branches = given if isinstance(given, list) else [given]
            parts.append(Group(logic, tuple(read_filter(shape, branch) for branch in branches)))
        elif member := shape.member_for(name):
            parts += _tests(shape, member, given)
        else:
            parts += _suffixed(shape, name, given)
    return Group("and", tuple(parts))


def _suffixed(shape: Shape, name: str, given: Json) -> Iterable[Test]:
    """As in `title_contains`."""
    said = words(name)
    for cut in range(len(said) - 1, 0, -1):
        if member := shape.member_for("_".join(said[:cut])):
            return _tests(shape, member, {"_".join(said[cut:]): given})
    raise Unreadable


def _tests(shape: Shape, member: Member, given: Json) -> list[Test]:
    target = shape if member.name in (shape.identity, *shape.forms) else member.entity
    if member.listing or member.many or (member.shape and not target):
        raise Unreadable
    if member.shape and isinstance(given, dict) and list(given) == [member.shape.identity]:
        given = given[member.shape.identity]
    if not isinstance(given, dict):
        given = {"in" if isinstance(given, list) else "eq": given}
    folds = given.get("mode") == "insensitive"
    tests = []
    for name, value in given.items():
        if name != "mode":
            operator, ignores_case = _operator(joined(name))
            if value is None and operator in ("eq", "ne"):
                operator, value = "null", operator == "eq"
            if isinstance(value, dict) or value is None or isinstance(value, list) != (operator in ("in", "nin")):
                raise Unreadable
            plain = target.plain_id(value) if target and operator not in ("null", "present") else value
            tests.append(Test(_stored(shape, member), operator, plain, folds or ignores_case))
    return tests


def _operator(word: str) -> tuple[str, bool]:
    if word in vocabulary.OPERATORS:
        return vocabulary.OPERATORS[word], False
    for mark in vocabulary.IGNORING_CASE:
        for bare in word.removeprefix(mark), word.removesuffix(mark):
            if bare in vocabulary.OPERATORS:
                return vocabulary.OPERATORS[bare], True
    raise Unreadable


def _stored(shape: Shape, member: Member) -> str:
    return (shape.identity or "") if member.name in shape.forms else member.key({})


def tests_in(conditions: Iterable[Test | Group]) -> Iterator[Test]:
    for condition in conditions:
        yield from [condition] if isinstance(condition, Test) else tests_in(condition.parts)
