"""One GraphQL endpoint, as fitted to a capture."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from statecast.capture.record import Operation
from statecast.capture.styles.graphql.failures import Failure
from statecast.capture.styles.graphql.finders import Finder
from statecast.capture.styles.graphql.schema import Endpoint, Root, Shape
from statecast.capture.styles.graphql.selecting import Habits
from statecast.capture.styles.graphql.writes import Write
from statecast.values import Json

Key = tuple[str, str]  # "query" or "mutation", and the root field's name.
VALUE = "value"


class Opaque(NamedTuple):
    """The plain route of a root field that is about no entity in a known way. The learner makes of it what it can."""

    endpoint: Endpoint
    is_wrapped: bool  # Its answer is {"value": …}, because the value is not an object.


@dataclass(eq=False, repr=False)
class Api:
    path: str
    roots: dict[Key, Root]
    namespaces: frozenset[Key]
    texts: dict[str, str]  # Of persisted queries, by hash.
    entities: list[Shape]
    habits: tuple[Habits, ...]
    content_type: str
    types: dict[str, Shape] = field(default_factory=dict)  # The entities, by every name that a fragment may give.
    list_arguments: set[str] = field(default_factory=set)  # Those by which any list pages, filters or sorts.
    directives: set[str] = field(default_factory=set)
    finders: dict[Key, Finder] = field(default_factory=dict)
    writes: dict[Key, list[Write]] = field(default_factory=dict)  # Two for one that creates unless it gets an id.
    opaque: dict[Key, Opaque] = field(default_factory=dict)
    tools: dict[Key, Operation] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    introspection: dict[str, Json] = field(default_factory=dict)  # By root field and arguments.
    extras: dict[str, Json] = field(default_factory=dict)  # What stood beside `data` in every answer.
    varying: set[str] = field(default_factory=set)  # Of those.
