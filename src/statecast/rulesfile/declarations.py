"""`statecast.Rules`: what a rules file declares. Nothing is checked against the capture here."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from statecast.capture.routes import template_problem
from statecast.errors import RulesError
from statecast.rulesfile.recordings import Recordings
from statecast.values import Pointer, parse_pointer

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Names = str | Iterable[str]
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")

RUNNING: ContextVar[tuple[str, Recordings]] = ContextVar("RUNNING")
"""The name of the file that is being run, and its capture."""


class Address(NamedTuple):
    """A route, as the file names it."""

    method: str
    template: str
    operation: str | None
    line: int

    def __str__(self) -> str:
        return f"{self.method} {self.template}" + (f" ({self.operation})" if self.operation else "")


class RouteRule(NamedTuple):
    address: Address
    query: tuple[str, ...]
    headers: tuple[str, ...]
    unrecorded: bool


class ToolRule(NamedTuple):
    address: Address
    name: str | None
    description: str | None
    hidden: bool
    required: tuple[Pointer, ...]
    optional: tuple[Pointer, ...]


class TypeRule(NamedTuple):
    name: str
    line: int
    id: Pointer | None = None
    generated: tuple[Pointer, ...] = ()
    derived: tuple[Pointer, ...] = ()
    indexed: tuple[Pointer, ...] = ()
    references: tuple[tuple[Pointer, str], ...] = ()
    is_document: bool = False


class FieldRule(NamedTuple):
    type: str
    pointer: Pointer
    line: int
    takes_store: bool


class Kin(NamedTuple):
    """Collections whose lists and items show one type, which those of no other kin show."""

    templates: tuple[str, ...]
    line: int


class Rules:
    """The rules of one application. With `learn=False` nothing is learned, and the file holds all its behaviour."""

    def __init__(self, *, learn: bool = True) -> None:
        self._learns = learn
        self._running = RUNNING.get(None)
        self._routes: list[RouteRule] = []
        self._tools: list[ToolRule] = []
        self._types: list[TypeRule] = []
        self._fields: list[FieldRule] = []
        self._kins: list[Kin] = []
        self._starts: list[Callable[..., Any]] = []
        self._functions: dict[RouteRule | FieldRule, Callable[..., Any]] = {}

    @property
    def capture(self) -> Recordings:
        if self._running is None:
            raise RulesError("rules.capture is there only when statecast runs the file: give it to --rules")
        return self._running[1]

    def route(
        self,
        method: str,
        path: str,
        *,
        operation: str | None = None,
        query: _Names = (),
        headers: _Names = (),
        unrecorded: bool = False,
    ) -> Callable[[_Function], _Function]:
        """Answers a route with `function(call, store)`. `query` and `headers` add to those that were recorded."""
        rule = RouteRule(self._address(method, path, operation), _names(query), _names(headers), unrecorded)

        def register(function: _Function) -> _Function:
            _arguments(function, (2,), "(call, store)")
            self._routes.append(rule)
            self._functions[rule] = function
            return function

        return register

    def field(self, collection: str, pointer: str) -> Callable[[_Function], _Function]:
        """Computes a field on every read, with `function(entity)` or `function(entity, store)`."""
        line = self._line()

        def register(function: _Function) -> _Function:
            takes_store = _arguments(function, (1, 2), "(entity) or (entity, store)") == 2
            self._fields.append(rule := FieldRule(collection, _pointer(pointer), line, takes_store))
            self._functions[rule] = function
            return function

        return register

    def start(self, function: _Function) -> _Function:
        """Fills or amends the starting state, with `function(store)`."""
        _arguments(function, (1,), "(store)")
        self._starts.append(function)
        return function

    def tool(
        self,
        method: str,
        path: str,
        *,
        operation: str | None = None,
        name: str | None = None,
        description: str | None = None,
        hidden: bool = False,
        required: _Names = (),
        optional: _Names = (),
    ) -> None:
        """Names, describes or hides a route's tool, and says which body members it needs."""
        if not all(isinstance(text, str | None) for text in (name, description)):
            raise TypeError("a tool's name and description are text")
        address = self._address(method, path, operation)
        self._tools.append(ToolRule(address, name, description, hidden, _pointers(required), _pointers(optional)))

    def type(
        self,
        collection: str,
        *,
        id: str | None = None,
        generated: _Names = (),
        derived: _Names = (),
        index: _Names = (),
        references: Mapping[str, str] | None = None,
    ) -> str:
        """Declares a type, or tells more of a learned one. Gives its name, as the store takes it."""
        links = tuple((_pointer(field), target) for field, target in (references or {}).items())
        fields = _pointers(generated), _pointers(derived), _pointers(index)
        self._types.append(TypeRule(_template(collection), self._line(), _pointer(id) if id else None, *fields, links))
        return collection

    def document(self, path: str, *, generated: _Names = (), derived: _Names = ()) -> str:
        """Declares one value with no id, such as the settings. Gives its name, as the store takes it."""
        fields = _pointers(generated), _pointers(derived)
        self._types.append(TypeRule(_template(path), self._line(), None, *fields, is_document=True))
        return path

    def join(self, collection: str, *others: str) -> None:
        """Tells the learner that the lists and items of these collections show one type."""
        self._kins.append(Kin(tuple(map(_template, (collection, *others))), self._line()))

    def split(self, *collections: str) -> None:
        """Tells the learner that each of these collections has a type of its own."""
        self._kins += [Kin((_template(collection),), self._line()) for collection in collections]

    def _address(self, method: str, path: str, operation: str | None) -> Address:
        if not isinstance(method, str) or method.upper() not in _METHODS:
            raise ValueError(f"the method must be one of {', '.join(_METHODS)}")
        return Address(method.upper(), _template(path), operation, self._line())

    def _line(self) -> int:
        frame = inspect.currentframe()
        while frame and not (self._running and frame.f_code.co_filename == self._running[0]):
            frame = frame.f_back
        return frame.f_lineno if frame else 0


def _template(path: str) -> str:
    if problem := template_problem(path) if isinstance(path, str) else "a path is text":
        raise ValueError(f"{path!r}: {problem}")
    return path.rstrip("/") or "/"


def _names(names: _Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _pointer(text: str) -> Pointer:
    """A member's bare name will do for its pointer."""
    if not text or not isinstance(text, str):
        raise ValueError(f"{text!r} is no field: write its name, or a JSON pointer such as /owner/id")
    return parse_pointer(text) if text.startswith("/") else (text,)


def _pointers(texts: _Names) -> tuple[Pointer, ...]:
    return tuple(map(_pointer, _names(texts)))


def _arguments(function: Callable[..., Any], counts: Iterable[int], wanted: str) -> int:
    for count in counts:
        try:
            inspect.signature(function).bind(*range(count))
        except TypeError:
            continue
        return count
    raise TypeError(f"{getattr(function, '__name__', 'the function')} must take {wanted}")
