"""JSON-RPC: one URL, the procedure in `method`, errors under status 200, and batches."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from statecast import limits
from statecast.capture import reasons
from statecast.capture.record import Record
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, Style
from statecast.capture.styles.procedures import (
    Invocation,
    Procedure,
    find_procedures,
    plain_record,
    unknown_procedure,
)
from statecast.errors import Refusal
from statecast.values import Json, Pointer, text_of
from statecast.values.words import words

_STATUSES = {-32700: 400, -32600: 400, -32601: 400, -32602: 400, -32603: 500}
_MEMBERS = frozenset({"jsonrpc", "id", "method", "params", "auth", "version"})
_EXAMPLE = '{"jsonrpc": "2.0", "id": 1, "method": "NAME", "params": {}}'


class _Endpoint(NamedTuple):
    procedures: Mapping[str, Procedure]
    frame: Mapping[str, Json]  # What every answer holds: the version, or in 1.0 a null result and error.
    statuses: Mapping[int, int]  # On the wire, by the plain status of an error.


@dataclass(frozen=True)
class JsonRpc(Style):
    name = "JSON-RPC"
    endpoints: Mapping[str, _Endpoint]  # By path.

    def respond(self, request: Request, behind: Behind) -> Reply:
        if request.method != "POST" or not (endpoint := self.endpoints.get(request.path)):
            return behind.send(request)
        is_batch = isinstance(request.body, list)
        calls = request.body if is_batch else [request.body]
        if len(calls) > limits.BATCH_CALLS:
            raise Refusal("resource_constraint", f"a batch may have {limits.BATCH_CALLS} calls. Send fewer.")
        if not calls or not all(map(_is_call, calls)):
            raise Refusal("invalid_body", f"send a JSON-RPC call such as {_EXAMPLE}, or an array of them.")
        replies = [_answer(endpoint, call, request, behind) for call in calls]
        answered = [reply for call, reply in zip(calls, replies, strict=True) if "id" in call]
        guesses: list[Pointer] = [() for reply in replies if () in reply.uncertain]
        if not answered:
            return Reply(204, None, tuple(guesses), content_type="", is_json=False)
        if not is_batch:
            return answered[0]
        guesses += [pointer for index, reply in enumerate(answered) for pointer in reply.uncertain_under(index)]
        return Reply(200, [reply.body for reply in answered], tuple(guesses))

    def spell(self, request: Request) -> Request:
        for path, endpoint in self.endpoints.items():
            procedure = endpoint.procedures.get(request.operation or "")
            if procedure and request.path.startswith(f"{path.rstrip('/')}/"):
                given = procedure.input_of(request)
                version = {"jsonrpc": "2.0"} if "jsonrpc" in endpoint.frame else {}
                call = version | {"id": 1, "method": request.operation} | ({} if given is None else {"params": given})
                return Request("POST", path, (), call, request.headers)
        return request


def _answer(endpoint: _Endpoint, call: dict[str, Json], request: Request, behind: Behind) -> Reply:
    if not (procedure := endpoint.procedures.get(call["method"])):
        raise unknown_procedure(call["method"], list(endpoint.procedures))
    reply = behind.send(procedure.plain(call.get("params"), request.headers))
    frame = {**endpoint.frame, "id": call.get("id")}
    if reply.succeeded or (reply.status == 404 and reply.body in (None, False)):
        return Reply(200, frame | {"result": reply.body}, reply.uncertain_under("result"))
    error = reply.body.get("error", reply.body) if isinstance(reply.body, dict) else reply.body
    if not (isinstance(error, dict) and "code" in error) and "jsonrpc" in frame:  # From a rules file.
        error = {"code": -32000, "message": text_of(error), "data": {"status": reply.status}}
    return Reply(endpoint.statuses.get(reply.status, 200), frame | {"error": error}, reply.uncertain)


def _is_call(call: Json) -> bool:
    if not (isinstance(call, dict) and isinstance(call.get("method"), str)):
        return False
    has_version = call.get("jsonrpc", "2.0") in ("2.0", "1.0")
    return (
        has_version
        and isinstance(call.get("params"), dict | list | None)
        and not isinstance(call.get("id"), dict | list)
    )


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    proven = {record.path for record in records if _is_exchange(record) and _is_answered_so(record)}
    calls = {record: _invocations(record) for record in records if record.path in proven and _is_exchange(record)}
    by_path: dict[str, list[Invocation]] = defaultdict(list)
    for record, invocations in calls.items():
        by_path[record.path] += invocations
    endpoints = {path: _endpoint(path, invocations) for path, invocations in by_path.items()}
    plain = []
    for record in records:
        plain += [] if record in calls else [record]
        for call in calls.get(record, ()):
            procedure = endpoints[record.path].procedures.get(call.name)
            if found := procedure and plain_record(call, procedure):
                plain.append(found)
            else:
                skipped[reasons.MALFORMED_CALL] += 1
    return Fitted(JsonRpc(endpoints), plain) if endpoints else None


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _is_exchange(record: Record) -> bool:
    if record.method != "POST" or record.operation or not record.body:
        return False
    return all(_is_call(call) and call.keys() <= _MEMBERS for call in _listed(record.body))


def _is_answered_so(record: Record) -> bool:
    """A thing that is stored may have a `method` and `params` too."""
    answer = _listed(record.answer or None)[0]
    return (
        isinstance(answer, dict)
        and "id" in answer
        and ("result" in answer or "error" in answer)
        and "method" not in answer
    )


def _invocations(record: Record) -> list[Invocation]:
    answers = {text_of(answer.get("id")): answer for answer in _listed(record.answer) if isinstance(answer, dict)}
    found = []
    for call in _listed(record.body):
        sent = Invocation(record, call["method"], call.get("params"), record.status, None)
        answer = answers.get(text_of(call["id"])) if "id" in call else None
        if answer is None:
            found.append(sent._replace(problem=record.answer_problem or reasons.NOT_SAVED))
        elif (error := answer.get("error")) is not None:
            found.append(sent._replace(status=_status_of(error), output={"error": error}))
        else:
            found.append(sent._replace(status=200, output=answer.get("result")))
    return found


def _status_of(error: Json) -> int:
    code = error.get("code") if isinstance(error, dict) else None
    code = code if type(code) is int else 0
    if 400 <= code < 600 or code == -32601:
        return _STATUSES.get(code, code)
    said = f" {' '.join(words(text_of(error)[:300]))} "
    is_absence = any(f" {phrase} " in said for phrase in ("not found", "no such", "not exist", "doesn t exist"))
    is_denial = any(word in said for word in ("authoriz", "authenticat", "forbidden", "denied", "permission"))
    return 404 if is_absence else 403 if is_denial else _STATUSES.get(code, 422)


def _endpoint(path: str, calls: Sequence[Invocation]) -> _Endpoint:
    answers = (answer for call in calls for answer in _listed(call.record.answer) if isinstance(answer, dict))
    sample = next(answer for answer in answers if "id" in answer)
    frame = {"jsonrpc": sample["jsonrpc"]} if "jsonrpc" in sample else {}
    frame |= {"result": None, "error": None} if {"result", "error"} <= sample.keys() else {}
    statuses = {c.status: c.record.status for c in calls if c.status >= 400 and isinstance(c.record.body, dict)}
    statuses |= {404: statuses[422]} if 422 in statuses and 404 not in statuses else {}
    real = [call for call in calls if call.status < 400 or "-32601" not in text_of(call.output)]
    return _Endpoint(find_procedures(real, path, path), frame, statuses)
