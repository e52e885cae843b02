"""An operation: one route, what its calls look like, and which entities they name."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import urlencode

from statecast.capture.record import fill_template, parameters_of
from statecast.explore.examples import BODY, PATH, QUERY, Example, members_of
from statecast.explore.nouns import DELETES, Kind, literals, terms
from statecast.live import Request
from statecast.live.messages import Headers
from statecast.values import Json, Pointer, put, text_of

_ENVELOPE = frozenset({"query", "operationName", "extensions", "jsonrpc", "method", "id"})


@dataclass(eq=False)
class Key:
    """The fields that a reference may hold, likeliest first. A read that finds the right entity settles it."""

    fields: list[str]
    is_settled: bool = False


@dataclass(frozen=True, slots=True)
class Reference:
    kind: Kind
    key: Key
    is_target: bool = False  # It says which entity the call reads or changes.
    frame: tuple[str, str] = ("", "")  # The text before and after it.


@dataclass(eq=False)
class Operation:
    template: str
    examples: list[Example]
    kind: Kind = ()
    references: dict[Pointer, Reference] = field(default_factory=dict)
    extras: dict[Pointer, Json] = field(default_factory=dict)  # Members that its model does not send.
    creates: bool = False
    lists: bool = False
    is_setting: bool = False
    skipped: str = ""  # Why it is not, or no longer, called.
    paths: set[str] = field(default_factory=set)  # Those on which it has succeeded.

    @cached_property
    def model(self) -> Example:
        """The fullest call of a write, and the plainest of a read."""
        good = [example for example in self.examples if example.succeeded] or self.examples
        pick = max if good[0].writes else min
        return pick(good, key=lambda example: len(members_of(example.arguments)))

    @property
    def method(self) -> str:
        return self.model.override or self.model.method

    @property
    def writes(self) -> bool:
        return self.model.writes

    @property
    def segments(self) -> list[str]:
        """An operation's name counts as the end of its path."""
        return [self.model.name] if self.model.name else literals(self.template)

    @property
    def verbs(self) -> set[str]:
        return set(terms(self.segments[-1]))

    @property
    def deletes(self) -> bool:
        return self.writes and (self.method == "DELETE" or not DELETES.isdisjoint(self.verbs))

    @property
    def removes(self) -> bool:
        """Whether it deletes its target, rather than something that the target has, as `delete-tag` does."""
        beyond = self.verbs - {*self.kind, *DELETES, "bulk", "batch", "many", "one"}
        return self.deletes and self.subject == self.kind and not beyond

    @property
    def path_places(self) -> list[Pointer]:
        return [(PATH, index) for index in range(len(parameters_of(self.template)))]

    @property
    def own_place(self) -> Pointer | None:
        """Where its path names one entity of its kind, if it ends so."""
        return self.path_places[-1] if self.path_places and not self.segments[-1] else None

    @cached_property
    def members(self) -> dict[Pointer, Json]:
        return self.members_in(self.model)

    def send(self, place: Pointer, value: Json) -> None:
        """From now on a member is always sent with a value like this one, or never if that is MISSING."""
        self.model = replace(self.model, arguments=put(self.model.arguments, place, value))
        self.members = self.members_in(self.model)

    def members_in(self, example: Example) -> dict[Pointer, Json]:
        found = members_of(example.arguments)
        return {place: value for place, value in found.items() if not (example.name and _frames(place))}

    @property
    def targets(self) -> dict[Pointer, Reference]:
        return {place: reference for place, reference in self.references.items() if reference.is_target}

    @property
    def subject(self) -> Kind | None:
        """The kind of the entity that it reads or changes. None if it names none."""
        return next((reference.kind for reference in reversed(self.targets.values())), None)

    def request(self, arguments: dict[str, Json], headers: Headers = ()) -> Request:
        model, pairs = self.model, []
        for name, given in arguments.get(QUERY, {}).items():
            pairs += [(name, text_of(value)) for value in (given if isinstance(given, list) else [given])]
        url = fill_template(self.template, tuple(map(text_of, arguments[PATH]))) + "?" * bool(pairs) + urlencode(pairs)
        kept = tuple(pair for pair in model.headers if not pair[0].startswith(("if-", "idempotency-")))
        return Request.of(model.method, url, arguments.get(BODY), model.media_type, kept + headers)

    def __str__(self) -> str:
        return f"{self.method} {self.template} {self.model.name}".rstrip()


def _frames(place: Pointer) -> bool:
    """Whether a member belongs to the protocol that carries a named operation."""
    return next((step for step in place[1:] if isinstance(step, str)), "") in _ENVELOPE
