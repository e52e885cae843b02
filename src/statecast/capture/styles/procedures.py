"""Named procedures as REST calls, for the styles that carry them: `updateJob {id, title}` is `PATCH /jobs/{id}`.

A procedure's name gives a verb and a noun, and its input may give an id. They only choose the plain route. What the
call does is still learned from the recordings, so a misleading name costs a tool and gives no wrong answer.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import quote, unquote

import orjson

from statecast.capture.record import Operation, Query, Record, RouteKey, match_template
from statecast.capture.styles.layer import Request
from statecast.capture.vocabulary import LOOKUPS, WRITES, word_set
from statecast.errors import Refusal
from statecast.values import MISSING, Json, kind_of, put, quoted, same, text_of
from statecast.values.words import singular, words

_READS = LOOKUPS | word_set("read show view load info detail details all one by index infinite")
_PLAIN_READS = _READS - {"search", "count", "exists", "preview", "validate", "aggregate", "suggest", "autocomplete"}
_CREATES = frozenset({"create", "add", "insert", "new"})
_UPDATES = frozenset({"update", "edit", "modify", "patch"})
_DELETES = word_set("delete remove destroy drop del rm erase purge discard")
_FILLERS = frozenset({"id", "many", "unique", "first"})
_ID_WORDS = ("id", "uuid", "uid", "slug", "key")
_WHOLE = "input"  # The query key of an input that is no object.


class Invocation(NamedTuple):
    """One recorded call of a procedure."""

    record: Record
    name: str
    given: Json  # None for no input.
    status: int  # As REST would put it.
    output: Json  # The result, or what the style makes of an error.
    reads: bool | None = None  # Where the style itself tells.
    problem: str | None = None  # Why the output is unknown.


@dataclass(frozen=True)
class Procedure:
    operation: Operation
    method: str
    id_key: str | int | None  # The member or position of the input that holds the id. "" when it is the input.
    shape: str  # The kind of its input.
    kinds: Mapping[str, str]  # Of a read's arguments, which the query turns into text.
    without_id: Procedure | None = None  # Of one that saves: what it is for an input that names no entity.

    def for_input(self, given: Json) -> Procedure:
        is_new = isinstance(given, dict) and given.get(self.id_key) is None
        return self.without_id if self.without_id and is_new else self

    def plain(self, given: Json, headers: Mapping[str, str]) -> Request:
        if (procedure := self.for_input(given)) is not self:
            return procedure.plain(given, headers)
        name, path = self.operation.name, self.operation.template
        if self.id_key is not None:
            id_, given = _split(given, self.id_key)
            if type(id_) not in (str, int) or id_ == "":
                place = "its input" if self.id_key == "" else f"{quoted(self.id_key)} in its input"
                raise Refusal("invalid_argument", f"{quoted(name)} needs {place}, as the text or number of an id.")
            path = path.replace("{id}", quote(text_of(id_), safe=""))
        if self.method == "GET":
            return Request("GET", path, tuple(_flattened(given)), None, headers, name)
        return Request(self.method, path, (), None if given in ({}, []) else given, headers, name)

    def input_of(self, request: Request) -> Json:
        """What `plain` would turn into this request."""
        if self.without_id and request.path == self.without_id.operation.template:
            return self.without_id.input_of(request)
        given = self._unflattened(request.query) if self.method == "GET" else request.body
        if self.id_key is None:
            return {} if given is None and self.shape == "object" else given
        text = unquote((match_template(self.operation.template, request.path) or ("",))[-1])
        id_ = _as_kind(text, self.kinds.get("", "string"))
        if isinstance(self.id_key, int):
            return [id_, *([] if given is None else given if isinstance(given, list) else [given])]
        if not isinstance(given, dict | None):
            raise Refusal("invalid_body", "the body must be a JSON object.")
        return {**(given or {}), self.id_key: id_} if self.id_key else id_

    def _unflattened(self, query: Query) -> Json:
        given: Json = None
        for key in dict(query):
            kind, texts = self.kinds.get(key, "string"), [text for name, text in query if name == key]
            values = [_as_kind(text, kind.removesuffix("[]")) for text in texts]
            value = values if kind.endswith("[]") or len(values) > 1 else values[0]
            is_whole = key == _WHOLE and self.shape != "object"
            given = value if is_whole else put(given, tuple(key.replace("]", "").split("[")), value)
        return given


def _split(given: Json, key: str | int) -> tuple[Json, Json]:
    """An input's id, and the rest of it."""
    if key == "":
        return given, None
    if isinstance(key, int):
        id_, *rest = given if isinstance(given, list) and given else [None]
        return id_, rest[0] if len(rest) == 1 and isinstance(rest[0], dict) else rest or None
    if not isinstance(given, dict):
        return None, None
    return given.get(key), {name: value for name, value in given.items() if name != key}


def _arguments(given: Json, outer: str = "") -> Iterator[tuple[str, Json]]:
    if not isinstance(given, dict):
        yield from [] if given is None or given == [] else [(outer or _WHOLE, given)]
        return
    for name, value in given.items():
        yield from _arguments(value, f"{outer}[{name}]" if outer else name)


def _is_flat_array(value: Json) -> bool:
    return isinstance(value, list) and not any(isinstance(element, dict | list) for element in value)


def _flattened(given: Json) -> Iterator[tuple[str, str]]:
    for key, value in _arguments(given):
        yield from ((key, text_of(one)) for one in (value if _is_flat_array(value) else [value]))


def _as_kind(text: str, kind: str) -> Json:
    try:
        value = text if kind == "string" else orjson.loads(text)
    except ValueError:
        return text
    return value if kind_of(value) == kind and text_of(value) == text else text


def find_procedures(calls: Sequence[Invocation], base: str, address: str) -> dict[str, Procedure]:
    """`base` is the path of the endpoint, and `address` that of a procedure, with `{}` for any name in it."""
    grouped: dict[str, list[Invocation]] = defaultdict(list)
    for call in calls:
        grouped[call.name].append(call)
    reading = {name: _reads(name, group) for name, group in grouped.items()}
    nouns = {_parse(name, set())[1] for name in grouped if reading[name]}
    reads_of: dict[tuple[str, ...], list[Invocation]] = defaultdict(list)
    for call in calls:
        reads_of[_parse(call.name, nouns)[1]] += [call] if reading[call.name] else []
    taken: set[RouteKey] = set()

    def routed(sound: Sequence[Invocation], verb: tuple[str, ...], noun: tuple[str, ...]) -> Procedure:
        name = sound[0].name
        id_key = _id_key(noun, verb, sound, reading[name])
        method, tail = _route(verb, id_key is not None, reading[name])
        template = f"{base.rstrip('/')}/{_plural(noun)}{'' if id_key is None else '/{id}'}"
        if tail or (method, template) in taken:
            method = "GET" if reading[name] else "POST"
            template += f"/{'_'.join(word for word in verb if word != 'one') or 'call'}"
        while (method, template) in taken:
            template += "_"
        taken.add((method, template))
        operation = Operation(name, sound[0].record.method, address.replace("{}", name), template)
        return Procedure(operation, method, id_key, kind_of(sound[0].given), _kinds(sound, id_key))

    procedures = {}
    # Of two procedures that would have one route, the more used keeps it.
    for name, group in sorted(grouped.items(), key=lambda pair: -len(pair[1])):
        verb, noun = _parse(name, nouns)
        verb = ("delete",) if not reading[name] and _removes(group, reads_of[noun]) else verb
        sound = [call for call in group if call.status < 400] or group
        naming = [call for call in sound if isinstance(call.given, dict) and _id_key(noun, verb, [call], False)]
        if not reading[name] and 0 < len(naming) < len(sound):
            creating = routed([call for call in sound if call not in naming], ("create",), noun)
            procedures[name] = replace(routed(naming, ("update",), noun), without_id=creating)
        else:
            procedures[name] = routed(sound, verb, noun)
    return procedures


def plain_record(call: Invocation, procedure: Procedure) -> Record | None:
    """None for a call whose input has no id where the others have one."""
    procedure = procedure.for_input(call.given)
    try:
        request = procedure.plain(call.given, call.record.headers)
    except Refusal:
        return None
    is_absent = procedure.method == "GET" and procedure.id_key is not None
    # A read by id answers with nothing, or fails in the application's own words.
    is_absent &= (call.status == 200 and call.output in (None, False)) or (call.status == 422 and not request.query)
    return call.record.plain(
        method=request.method,
        path=request.path,
        query=request.query,
        body=request.body,
        status=404 if is_absent and not call.problem else call.status,
        answer=call.output,
        answer_is_json=not call.problem,
        answer_problem=call.problem,
        content_type="application/json",
        answer_headers={},
        operation=procedure.operation,
    )


def unknown_procedure(name: str, known: Sequence[str]) -> Refusal:
    listed = ", ".join(map(quoted, sorted(known)[:40]))
    return Refusal("unknown_route", f"the capture has no procedure {quoted(name)}. It has: {listed}.")


def _reads(name: str, calls: Sequence[Invocation]) -> bool:
    if any(call.reads is not None for call in calls):
        return any(call.reads for call in calls)
    said = words(name.rpartition(".")[2])
    if said and (said[0] in _READS or said[0] in WRITES):
        return said[0] in _READS and not {"or", "and"} & set(said)
    if not WRITES.isdisjoint(said) or not _READS.isdisjoint(said):
        return WRITES.isdisjoint(said)
    # With no verb in its name, it reads if it only lists, or takes nothing and answers alike each time.
    outputs = [call.output for call in calls if call.status < 400]
    if outputs and all(isinstance(output, list) for output in outputs):
        return True
    is_steady = len(outputs) > 1 and all(same(output, outputs[0]) for output in outputs)
    return is_steady and isinstance(outputs[0], dict | str) and not any(call.given for call in calls)


def _removes(calls: Sequence[Invocation], reads: Sequence[Invocation]) -> bool:
    """Whether the next read with the same values found nothing, whatever the procedure is called."""
    outcomes = set()
    for call in [call for call in calls if call.status < 400][:20]:
        later = (read for read in reads if read.record.position > call.record.position and not read.problem)
        if (sent := _values(call)) and (read := next((read for read in later if _values(read) == sent), None)):
            outcomes.add(read.status in (404, 422) or (read.status < 400 and read.output is None))
    return outcomes == {True}


def _values(call: Invocation) -> list[str]:
    return [value for _, value in _flattened(call.given)]


def _parse(name: str, nouns: set[tuple[str, ...]]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The verb's words and the noun's, the latter in the singular. `nouns` are those that reads have."""
    space, _, last = name.replace("/", ".").replace("::", ".").rpartition(".")
    said, owner = words(last), tuple(map(singular, words(space.rpartition(".")[2])))
    head = said[: said.index("by")] if "by" in said else said
    is_verb = [word in _READS or word in WRITES or word in _FILLERS for word in head]
    noun = tuple(singular(word) for word, verbal in zip(head, is_verb, strict=True) if not verbal)
    if noun and not any(is_verb) and nouns and noun not in nouns:
        # A verb that no list has, as in `shipOrder`, `order_ship` or `order.ship`.
        noun = next((rest for rest in (noun[1:], noun[:-1]) if rest in nouns), ())
    if not noun or (nouns and noun not in nouns and owner in nouns):
        noun = owner or next((part for part in (noun[:1], noun[-1:]) if part in nouns), noun)
    elif nouns and noun not in nouns:
        noun = next((part for part in (noun[:-1], noun[1:]) if part in nouns), noun)
    return tuple(word for word in said if singular(word) not in noun), noun


def _plural(noun: tuple[str, ...]) -> str:
    text = "_".join(noun) or "call"
    if text.endswith("y") and text[-2:-1] not in "aeiou":
        return f"{text[:-1]}ies"
    return f"{text}es" if text.endswith(("s", "x", "ch", "sh")) else f"{text}s"


def _id_key(noun: tuple[str, ...], verb: tuple[str, ...], calls: Sequence[Invocation], reads: bool) -> str | int | None:
    """Where every call names the entity that it is about."""
    if set(verb) <= _CREATES and not reads:
        return None
    if reads and any(isinstance(call.output, list) for call in calls) and set(verb) <= _READS | _FILLERS:
        return None
    given = calls[0].given
    candidates: list[str | int] = [0] if isinstance(given, list) else [""]
    if isinstance(given, dict):
        names = [(word,) for word in _ID_WORDS] + [(*noun, word) for word in _ID_WORDS]
        candidates = [name for wanted in names for name in given if words(name) == wanted]
    for key in candidates:
        parts = [_split(call.given, key) for call in calls]
        # An array of several ids names several entities.
        is_bulk = key == 0 and not _DELETES.isdisjoint(verb) and any(rest for _, rest in parts)
        if not is_bulk and all(type(id_) in (str, int) and id_ != "" for id_, _ in parts):
            return key
    return None


def _route(verb: tuple[str, ...], has_id: bool, reads: bool) -> tuple[str, bool]:
    """The method, and whether the verb stays in the path."""
    said = set(verb) - _FILLERS - (set() if reads else {"by", "one"})
    if reads:
        return "GET", not said <= _PLAIN_READS
    for method, verbs, needs_id in (("POST", _CREATES, False), ("PATCH", _UPDATES, True), ("DELETE", _DELETES, True)):
        if said and said <= verbs and has_id == needs_id:
            return method, False
    return "POST", True


def _kinds(calls: Sequence[Invocation], id_key: str | int | None) -> dict[str, str]:
    kinds = {}
    for call in calls:
        id_, rest = (MISSING, call.given) if id_key is None else _split(call.given, id_key)
        kinds[""] = kind_of(id_)
        for key, value in _arguments(rest):
            kinds[key] = f"{kind_of(value[0])}[]" if _is_flat_array(value) else kind_of(value)
    return kinds
