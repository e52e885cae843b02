"""An episode's calls, for a grader.

A state cannot show a call that was turned down, or a value that was sent and not kept, so the log does. It is a value,
as a state is, so a fork shares it. When it is full it keeps its oldest calls, and only the tools of later ones, so an
agent cannot push a call out. Reads have an allowance of their own, and never crowd out a write.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import quote

import orjson
from rpds import List

from statecast import limits
from statecast.capture import fill_template
from statecast.engine import Result
from statecast.errors import Refusal
from statecast.model import Model
from statecast.rules.facts import Call
from statecast.state import Entity, Key
from statecast.values import Json, flaw, text_of

_READ_BYTES = 32 * limits.KIB
_WRITE_BYTES = limits.MIB - _READ_BYTES
_CALL_BYTES = 200  # What a call is charged beside its arguments.
_EFFECT_BYTES = 60  # And each effect beside its key.
_MOST_EFFECTS = 1000  # Of one call. Those that it names come before their consequences.
_LONGEST_NAME = 200

Effect: TypeAlias = tuple[Literal["wrote", "removed", "doubted"], str, Key]


class Stray(NamedTuple):
    """A call that fits no route."""

    tool: str
    method: str
    url: str

    @classmethod
    def of(cls, *texts: object) -> Stray:
        return cls(*(str(text)[:_LONGEST_NAME].encode(errors="replace").decode() for text in texts))


@dataclass(slots=True)
class _Entry:
    call: Call | Stray
    outcome: int | str  # A status, or a refusal's code.
    effects: tuple[Effect, ...] = ()
    unmodelled: str | None = None


class Log(NamedTuple):
    entries: List[_Entry] = List()  # Newest first.
    read_bytes: int = 0
    write_bytes: int = 0
    dropped: frozenset[tuple[str, str, bool]] = frozenset()  # Each tool, its method, and whether it may have written.

    def answered(self, model: Model, call: Call, result: Result, effects: tuple[Effect, ...]) -> Log:
        writes, unmodelled = bool(effects) or model.routes[call.tool].changes_state, None
        if writes and () in result.uncertain:
            unmodelled = "its outcome is a guess"
        elif writes and result.provenance["source"] != "state":
            unmodelled = "it was answered from a recording and changed nothing"
        return self._with(model, _Entry(call, result.status, effects[:_MOST_EFFECTS], unmodelled), writes)

    def refused(self, model: Model, call: Call | Stray, refusal: Refusal) -> Log:
        if isinstance(call, Stray):
            return self._with(model, _Entry(call, refusal.code), call.method.upper() not in ("", "GET", "HEAD"))
        if flaw([call.path, call.query, call.body], limits.NESTING + 1):
            call = Call(call.tool, [Stray.of(part, "", "").tool for part in call.path], {}, None)
        route = model.routes[call.tool]
        is_beyond = refusal.code == "not_modelled" or not model.serves(call.tool)
        unmodelled = None
        if route.changes_state and is_beyond and not route.is_session:
            unmodelled = "it was refused as not modelled, and the application might have done it"
        return self._with(model, _Entry(call, refusal.code, (), unmodelled), route.changes_state)

    def calls_since(self, earlier: Log) -> list[Call | Stray]:
        return [entry.call for entry in islice(self.entries, len(self.entries) - len(earlier.entries))][::-1]

    def to_json(self, model: Model) -> dict[str, Json]:
        calls = [_written(model, entry) for entry in self.entries][::-1]
        dropped = [{"tool": tool, "method": method, "writes": writes} for tool, method, writes in sorted(self.dropped)]
        return {"calls": calls, "dropped": dropped} if dropped else {"calls": calls}

    def _with(self, model: Model, entry: _Entry, writes: bool) -> Log:
        entries, read_bytes, write_bytes, dropped = self
        call = entry.call
        if writes:
            if (write_bytes := write_bytes + _size(entry)) <= _WRITE_BYTES:
                return Log(entries.push_front(entry), read_bytes, write_bytes, dropped)
        elif read_bytes <= _READ_BYTES and (read_bytes := read_bytes + _size(entry)) <= _READ_BYTES:
            return Log(entries.push_front(entry), read_bytes, write_bytes, dropped)
        tool = ("", "", writes) if isinstance(call, Stray) else (call.tool, model.routes[call.tool].method, writes)
        return self if tool in dropped else Log(entries, read_bytes, write_bytes, dropped | {tool})


def effect_on(place: tuple[str, Key], old: Entity | None, new: Entity | None) -> Effect:
    if new is None:
        return ("removed", *place)
    return ("doubted" if new.is_stale and not (old and old.is_stale) else "wrote", *place)


def attempted_tool(model: Model, tool: object, arguments: object) -> Call | Stray:
    """What can be told of a tool call whose arguments may be anything."""
    route = model.routes.get(tool) if isinstance(tool, str) else None
    if route is None:
        return Stray.of(tool, "", "")
    given = arguments if isinstance(arguments, Mapping) else {}
    values = (given.get(name) for name in route.parameters)
    path = ["_" if value is None or flaw(value) else text_of(value)[:_LONGEST_NAME] for value in values]
    return Call(route.tool, path, {}, None)


def _size(entry: _Entry) -> int:
    size = _CALL_BYTES + len(orjson.dumps(entry.call[:4]))
    for _, type_, key in entry.effects:
        size += _EFFECT_BYTES + len(type_) + len("".join(key))
    return size


def _written(model: Model, entry: _Entry) -> dict[str, Json]:
    call = entry.call
    written: dict[str, Json]
    if isinstance(call, Stray):
        written = {"tool": call.tool, "method": call.method.upper(), "path": call.url.partition("?")[0]}
    else:
        route = model.routes[call.tool]
        written = {"tool": call.tool, "method": route.method, "path": fill_template(route.template, tuple(call.path))}
        written |= ({"query": call.query} if call.query else {}) | ({} if call.body is None else {"body": call.body})
    written["status" if isinstance(entry.outcome, int) else "refused"] = entry.outcome
    for fate, name, key in entry.effects:
        type_ = model.types[name]
        path = type_.collection(key) + ("" if type_.is_document else f"/{quote(key[-1], safe='')}")
        for member in ("wrote", "doubted") if fate == "doubted" else (fate,):
            written.setdefault(member, []).append(path)
    return written | {"unmodelled": entry.unmodelled} if entry.unmodelled else written
