"""A rules file's functions, as the engine calls them."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from statecast import engine
from statecast.capture import Record
from statecast.capture.styles import Request
from statecast.engine import Result
from statecast.engine.calls import plain_call
from statecast.engine.transaction import Transaction
from statecast.errors import Refusal
from statecast.gate.comparison import differences
from statecast.model import Model
from statecast.model.types import DOCUMENT, VALUE
from statecast.model.written import COUNTERS, Handler
from statecast.rules.facts import Call as PlainCall
from statecast.rules.facts import Mint
from statecast.rules.links import Derivation, Reader
from statecast.rulesfile.declarations import FieldRule, RouteRule
from statecast.rulesfile.guessed import Guessed, guess, mark, unmarked, with_wildcards
from statecast.rulesfile.program import Program, describe
from statecast.rulesfile.store import FieldStore, Shelves, Store
from statecast.rulesfile.unlearning import as_learned
from statecast.state import WHOLE, Entity, State
from statecast.values import ANY, MISSING, Json, Pointer, clone, parse_pointer, put

log = logging.getLogger("statecast.rules")


class Reject(Exception):
    """Raise it anywhere below a handler to answer with the application's own error. Nothing is changed."""

    def __init__(self, status: int, body: Any = None) -> None:
        super().__init__(status, body)
        self.status, self.body = status, body


class Failed(Refusal):
    """A function raised. The caller is told nothing of the file."""

    lines: list[int]  # Outermost first.
    cause: str


def _failed(program: Program, line: int, error: BaseException) -> Failed:
    failed = Failed(
        "not_modelled", "the rule for this call failed on it, and nothing was changed. Try other arguments."
    )
    failed.lines, failed.cause = program.lines_of(error) or [line], describe(error)
    log.warning("%s: %s", program.place(failed.lines[-1]), ascii(failed.cause)[1:-1])
    return failed


class Call:
    """The plain call, as a handler gets it. Path values are text, and so are query values unless they repeat."""

    __slots__ = ("_handler", "_plain", "_store", "_uncertain", "body", "headers", "operation", "path", "query")

    def __init__(self, handler: RouteHandler, plain: PlainCall, store: Store) -> None:
        self._handler, self._plain, self._store = handler, plain, store
        self._uncertain: list[Pointer] = []
        self.path = dict(zip(handler.parameters, plain.path, strict=False))
        self.query = clone(plain.query) if plain.query else {}
        self.body = None if plain.body is None else clone(plain.body)
        self.headers = dict(plain.headers)
        self.operation = plain.operation

    def uncertain(self, *pointers: str) -> None:
        """Names places of the answer as guesses, with `*` for any step. With none, the outcome itself is a guess."""
        for pointer in pointers or ("",):
            self._uncertain.append(parse_pointer(pointer if pointer[:1] in "/" else f"/{pointer}"))

    def decline(self, reason: str = "the rules do not cover this call") -> NoReturn:
        raise Refusal("not_modelled", str(reason).rstrip(".") + ".")

    def learned(self) -> tuple[Any, Any]:
        """Does what was learned for this route, with `body` and `query` as they are now. Gives the status and body."""
        if (model := self._handler.learned) is None:
            raise LookupError("nothing was learned for this route, so call.learned() has nothing to run")
        call = self._plain._replace(body=unmarked(self.body)[0], query=unmarked(self.query)[0])
        transaction = self._store._transaction
        if self._handler.changes_state:
            history = transaction.state.history  # The plan counts the write itself.
            called = history.called | {as_learned(call.tool)}
            transaction.state = transaction.state.with_history(
                history._replace(writes=history.writes - 1, called=called)
            )
        return self._run(engine.answer_as_learned, model, call)

    def send(self, method: str, url: str, body: Any = None) -> tuple[Any, Any]:
        """Makes another call as a part of this one, as a batch does. Gives its status and body."""
        model = self._store._transaction.model
        call = plain_call(model.capture.routes, Request.to(method, url, unmarked(body)[0]))
        if call is None or not model.serves(call.tool):
            raise Refusal("unknown_route", "one of the requests in this call is for a route that is not served.")
        return self._run(engine.answer, model, call)

    def _run(self, answer: Callable[..., tuple[Result, State]], model: Model, call: PlainCall) -> tuple[Any, Any]:
        store, transaction = self._store, self._store._transaction
        result, transaction.state = answer(model, transaction.state, call, transaction.mint)
        is_other = result.provenance["source"] != "state" and not result.exact
        store._is_stale |= is_other or bool(result.provenance.get("stale"))
        body, constants = mark(clone(result.body), filter(None, result.uncertain))
        for place in constants:
            holder = body
            for step in place[:-1]:
                holder = holder[step]
            holder[place[-1]] = guess(holder[place[-1]])
        return guess(result.status) if () in result.uncertain else result.status, body


@dataclass(slots=True, eq=False)
class RouteHandler(Handler):
    program: Program
    rule: RouteRule
    parameters: tuple[str, ...]  # As the file names them.
    changes_state: bool
    specimens: Mapping[int, Record]  # By status, for the content type.
    shelves: Shelves
    learned: Model | None = field(default=None, repr=False)  # Still has this route's view or plan.

    def answer(self, model: Model, state: State, call: PlainCall, mint: Mint) -> tuple[Result, State]:
        transaction = Transaction(model, state, mint)
        if self.changes_state:
            transaction.tick(call.tool)
        store = Store(self.shelves, transaction, call)
        given = Call(self, call, store)
        try:
            try:
                returned = self.program.rules._functions[self.rule](given, store)
            except Reject as rejection:
                returned = rejection.status, rejection.body
            result, guesses = self._result(returned, store)
        except Refusal:
            raise
        except (Exception, SystemExit) as error:
            raise _failed(self.program, self.rule.address.line, error) from None
        guesses += given._uncertain
        if model.strict and self.changes_state and (store._made_guess or () in guesses):
            raise Refusal("not_modelled", "the rules can only guess what this call does, and no guess is served.")
        if store._is_stale or (guesses and model.strict):
            result.labelled(True)
        elif guesses:
            result.uncertain = tuple(guesses)
        if result.status >= 400:
            return result, state
        if () in guesses:
            _doubt_changes(transaction)
        if not self.changes_state and transaction.state is not state:
            transaction.tick(call.tool)
        return result, transaction.state

    def _result(self, returned: Any, store: Store) -> tuple[Result, list[Pointer]]:
        is_answer = type(returned) is tuple and len(returned) in (2, 3) and isinstance(returned[0], int)
        if not (is_answer and 200 <= returned[0] < 600):
            raise TypeError(f"a handler returns (status, body) or (status, body, headers), not {returned!r:.60}")
        status = int(returned[0])
        body, guesses = unmarked(returned[1])
        if store._constants:
            guesses += store._constants.places_in(body)
        if () in guesses and body and isinstance(body, dict):
            guesses = [(ANY,)]  # The empty pointer would speak of the status too.
        elif guesses:
            guesses = with_wildcards(body, guesses)
        if isinstance(returned[0], Guessed):
            guesses.append(())
        result = Result(status, body, {"source": "state", "view": "rules"})
        specimen = self.specimens.get(status)
        if body is None or isinstance(body, str):
            result.is_json = specimen.answer_is_json if specimen else body is not None
            result.content_type = specimen.content_type if specimen else "application/json" if result.is_json else ""
        elif specimen and specimen.answer_is_json:
            result.content_type = specimen.content_type
        if len(returned) == 3:
            headers = {str(name).lower(): str(value) for name, value in returned[2].items()}
            if not all(text.isascii() and text.isprintable() for pair in headers.items() for text in pair):
                raise ValueError("a header holds printable ASCII only")
            result.location = headers.pop("location", None)
            result.content_type = headers.pop("content-type", result.content_type)
            result.headers = tuple(headers.items())
        return result, guesses


def _doubt_changes(transaction: Transaction) -> None:
    """The application may have turned the call down, so what it made may not exist, and what it replaced may stand."""
    for old, new, *_ in transaction.changes:
        if new and new.type != COUNTERS and (held := transaction.state.get(new.type, new.key)):
            changed = {found.pointer for found in differences(old.fields, new.fields, set())} if old else WHOLE
            transaction.state = transaction.state.swap(held, held._replace(uncertain=held.uncertain | changed))


@dataclass(slots=True, eq=False)
class FieldHandler(Derivation):
    """One member of an entity. The rule may give a place inside it, on top of what `beneath` gives."""

    program: Program
    rule: FieldRule
    pointer: Pointer
    type: str
    shelves: Shelves
    beneath: Derivation | None = None

    def value(self, reader: Reader, entity: Entity, stored: Json) -> Json:
        if len(self.pointer) > 1 and self.beneath:
            stored = self.beneath.value(reader, entity, stored)
        fields = _Fields(reader, entity, str(self.pointer[0]), stored)
        store = FieldStore(self.shelves, reader)
        subject = fields.get(VALUE) if self.type.startswith(DOCUMENT) else fields
        try:
            function = self.program.rules._functions[self.rule]
            value, guesses = unmarked(function(subject, store) if self.rule.takes_store else function(subject))
        except Refusal:
            raise
        except (Exception, SystemExit) as error:
            if isinstance(error, KeyError) and stored is MISSING and error.args[0] in fields.used - fields.keys():
                return MISSING  # The capture showed this entity only in part.
            raise _failed(self.program, self.rule.line, error) from None
        inputs = (place for place in reader.uncertain_so_far(entity) if place and place[0] != self.pointer[0])
        if store._used_guess or any(place[0] in fields.used for place in inputs):
            guesses = [()]
        reader.note(self.pointer[1:] + place for place in guesses)
        return put(stored, self.pointer[1:], value)


class _Fields(dict[str, Json]):
    """Remembers the names that were looked up. Another computed field is computed only then, so rules may nest."""

    def __init__(self, reader: Reader, entity: Entity, own: str, stored: Json) -> None:
        super().__init__(clone(entity.fields if stored is MISSING else entity.fields | {own: stored}))
        self.used: set[str] = set()
        self._reader, self._entity = reader, entity
        self._pending = reader.derived[entity.type].keys() - {own}

    def __contains__(self, name: object) -> bool:
        if name in self._pending:
            self._pending.remove(str(name))
            if (value := self._reader.value(self._entity, str(name))) is not MISSING:
                self[str(name)] = clone(value)
        return super().__contains__(name)

    def __getitem__(self, name: str) -> Json:
        self.used.add(name)
        if name not in self:
            raise KeyError(name)
        return super().__getitem__(name)

    def get(self, name: str, default: Json = None) -> Json:
        return self[name] if name in self else default  # noqa: SIM401
