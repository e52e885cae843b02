"""tRPC over HTTP: a procedure in the path, its input in `?input=` or the body, alone, batched or streamed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

import orjson

from statecast import limits
from statecast.capture import reasons
from statecast.capture.exact import parse_exactly
from statecast.capture.reasons import Unusable
from statecast.capture.record import Record
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, Style
from statecast.capture.styles.procedures import (
    Invocation,
    Procedure,
    find_procedures,
    plain_record,
    unknown_procedure,
)
from statecast.capture.styles.transformers import Transformer, transformer_of
from statecast.errors import Refusal
from statecast.values import MISSING, Json, Pointer, at, put, text_of

# tRPC's own codes for HTTP's statuses.
_CODES = {400: -32600, 401: -32001, 403: -32003, 404: -32004, 409: -32009, 412: -32012, 422: -32022, 500: -32603}
_STATUSES = {code: status for status, code in _CODES.items()}
_KEYS = frozenset({"input", "batch"})


class _Router(NamedTuple):
    procedures: Mapping[str, Procedure]
    transformer: Transformer


@dataclass(frozen=True)
class Trpc(Style):
    name = "tRPC"
    routers: Mapping[str, _Router]  # By the path that procedures' names follow.

    def respond(self, request: Request, behind: Behind) -> Reply:
        if request.method not in ("GET", "POST") or not (router := self.routers.get(_base(request.path))):
            return behind.send(request)
        calls = _calls(request, router.transformer)
        if (unknown := next((name for name, _ in calls if name not in router.procedures), None)) is not None:
            if behind.route(request)[1]:
                return behind.send(request)
            raise unknown_procedure(unknown, list(router.procedures))
        replies = [_answer(router, name, given, request, behind) for name, given in calls]
        if request.given("batch") is None:
            return _enveloped(router, replies[0])
        if "jsonl" in request.headers.get("trpc-accept", ""):
            return _streamed(router, replies)
        replies = [_enveloped(router, reply) for reply in replies]
        status = replies[0].status if len({reply.status for reply in replies}) == 1 else 207
        guesses = tuple(pointer for index, reply in enumerate(replies) for pointer in reply.uncertain_under(index))
        if "trpc-batch-mode" in request.headers:  # The older stream: an object, with one member to a line.
            lines = (f'{"," if index else "{"}"{index}":{text_of(one.body)}\n' for index, one in enumerate(replies))
            return Reply(200, "".join(lines) + "}", ((),) if guesses else (), is_json=False)
        return Reply(status, [reply.body for reply in replies], guesses)

    def spell(self, request: Request) -> Request:
        for base, router in self.routers.items():
            procedure = router.procedures.get(request.operation or "")
            if procedure and request.path.startswith(f"{base}/"):
                given = procedure.input_of(request)
                given = None if given is None else router.transformer.write(given)
                if procedure.operation.method == "POST":
                    return Request("POST", procedure.operation.path, (), given, request.headers)
                query = () if given is None else (("input", orjson.dumps(given).decode()),)
                return Request("GET", procedure.operation.path, query, None, request.headers)
        return request


def _base(path: str) -> str:
    return path.rpartition("/")[0]


def _calls(request: Request, transformer: Transformer) -> list[tuple[str, Json]]:
    """The name and the input of each procedure that a request calls."""
    names, given = unquote(request.path.rpartition("/")[2]).split(","), request.body
    if len(names) > limits.BATCH_CALLS:
        raise Refusal("resource_constraint", f"a batch may have {limits.BATCH_CALLS} calls. Send fewer.")
    if request.method == "GET" and (text := request.given("input")):
        try:
            given = parse_exactly(text.encode())
        except Unusable as problem:
            raise Refusal("invalid_argument", f"input is a {problem}. Send plain JSON.") from None
        if given is MISSING:
            raise Refusal("invalid_argument", 'input must be JSON, such as {"id": 1}.')
    if request.given("batch") is None:
        if len(names) > 1:
            raise Refusal("invalid_argument", "several procedures in one request need batch=1.")
        inputs = [given]
    elif isinstance(given, dict | None):
        inputs = [(given or {}).get(str(index)) for index in range(len(names))]
    else:
        raise Refusal("invalid_argument", 'the input of a batch is an object by position, such as {"0": {"id": 1}}.')
    return [(name, transformer.read(one)) for name, one in zip(names, inputs, strict=True)]


def _answer(router: _Router, name: str, given: Json, request: Request, behind: Behind) -> Reply:
    procedure = router.procedures[name]
    if request.method == "GET" and procedure.operation.method == "POST" and procedure.method != "GET":
        raise Refusal("invalid_argument", f"{name} is a mutation. Send it with POST.")
    reply = behind.send(procedure.plain(given, request.headers))
    if reply.succeeded or (reply.status == 404 and reply.body in (None, False)):
        return reply._replace(status=200)
    error = reply.body.get("error", reply.body) if isinstance(reply.body, dict) else reply.body
    if not (isinstance(error, dict) and "code" in error):  # From a rules file.
        data = {"httpStatus": reply.status, "path": name}
        error = {"message": text_of(error), "code": _CODES.get(reply.status, -32600), "data": data}
    # A rejection may have been recorded for another procedure.
    error = put(error, ("data", "path"), name) if at(error, ("data", "path")) else error
    return reply._replace(body=error, uncertain=tuple(pointer[1:] for pointer in reply.uncertain))


def _enveloped(router: _Router, reply: Reply) -> Reply:
    place: Pointer = ("result", "data") if reply.succeeded else ("error",)
    guesses = tuple((*place, *router.transformer.place(pointer)) if pointer else () for pointer in reply.uncertain)
    return Reply(reply.status, put({}, place, router.transformer.write(reply.body)), guesses)


def _streamed(router: _Router, replies: Sequence[Reply]) -> Reply:
    """JSON Lines. The first promises an answer for each call, and each of the others keeps one promise."""
    head = {str(index): [[0], [None, 0, index]] for index in range(len(replies))}
    kept = [{"result": {"data": reply.body}} if reply.succeeded else {"error": reply.body} for reply in replies]
    lines = [head, *([index, 0, [[answer]]] for index, answer in enumerate(kept))]
    text = "".join(f"{orjson.dumps(router.transformer.write(line)).decode()}\n" for line in lines)
    # No pointer leads into text.
    return Reply(200, text, ((),) if any(reply.uncertain for reply in replies) else (), is_json=False)


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    by_base: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        if record.method in ("GET", "POST") and not record.operation and dict(record.query).keys() <= _KEYS:
            by_base[_base(record.path)].append(record)
    routers, plain = {}, {}
    for base, group in by_base.items():
        if not _is_router(base, group):
            continue
        transformer = transformer_of([value for record in group for value in _written_values(record)])
        calls = {record: _invocations(record, transformer) for record in group}
        procedures = find_procedures([call for found in calls.values() for call in found], base, f"{base}/{{}}")
        routers[base] = _Router(procedures, transformer)
        for record, found in calls.items():
            plain[record] = [one for call in found if (one := plain_record(call, procedures[call.name]))]
            skipped[reasons.MALFORMED_CALL] += (len(found) or 1) - len(plain[record])
    return Fitted(Trpc(routers), [one for r in records for one in plain.get(r, [r])]) if routers else None


def _is_router(base: str, records: Sequence[Record]) -> bool:
    """REST may wrap its answers in `result.data` too, but has neither tRPC's name nor its way to send input."""
    is_marked = "trpc" in base.lower() or any(record.query for record in records)
    answered = [record for record in records if record.succeeded and record.answer_is_json] if is_marked else []
    return bool(answered) and all(
        _envelopes(record) and all(map(_is_envelope, _envelopes(record))) for record in answered
    )


def _is_envelope(value: Json) -> bool:
    if not isinstance(value, dict) or not value.keys() <= {"id", "jsonrpc", "result", "error"}:
        return False
    return "error" in value or (isinstance(value.get("result"), dict) and value["result"].keys() <= {"data", "type"})


def _is_jsonl(record: Record) -> bool:
    return "jsonl" in record.headers.get("trpc-accept", "") and isinstance(record.answer, list)


def _envelopes(record: Record) -> list[Json]:
    """The answer to each call, in their order."""
    answer = record.answer
    if _is_jsonl(record):
        return _kept_promises(list(map(transformer_of(answer).read, answer)))
    if "batch" in dict(record.query) and isinstance(answer, dict) and "0" in answer:
        return [answer.get(str(index)) for index in range(len(answer))]
    return answer if isinstance(answer, list) else [answer]


def _kept_promises(lines: list[Json]) -> list[Json]:
    kept = {
        line[0]: line[2] for line in lines[1:] if isinstance(line, list) and len(line) == 3 and type(line[0]) is int
    }

    def resolved(chunk: Json, depth: int) -> Json:
        match chunk:
            case [[*held], *promises] if depth < 4:
                value = held[0] if held else None
                for promise in promises:
                    match promise:
                        case [str() | None as key, _, int(number)]:
                            value = put(
                                value, () if key is None else (key,), resolved(kept.pop(number, None), depth + 1)
                            )
                return value
        return None

    head = lines[0] if lines and isinstance(lines[0], dict) else {}
    return [resolved(head.get(str(index)), 0) for index in range(len(head))]


def _written_values(record: Record) -> list[Json]:
    """Those that a transformer would have wrapped."""
    if _is_jsonl(record):
        return list(record.answer)
    found = (at(envelope, ("result", "data")) for envelope in _envelopes(record))
    return [value for value in found if value is not MISSING]


def _invocations(record: Record, transformer: Transformer) -> list[Invocation]:
    try:
        return list(_answered(record, transformer))
    except Refusal:
        return []


def _answered(record: Record, transformer: Transformer) -> Iterator[Invocation]:
    envelopes = _envelopes(record)
    for index, (name, given) in enumerate(_calls(Request.of(record), transformer)):
        # A client can be set to POST its queries, and then only a name tells.
        call = Invocation(record, name, given, record.status, None, True if record.method == "GET" else None)
        envelope: Json = envelopes[index] if index < len(envelopes) else None
        if not _is_envelope(envelope):
            yield call._replace(problem=record.answer_problem or reasons.NOT_SAVED)
            continue
        value = envelope["error"] if "error" in envelope else envelope["result"].get("data")
        value = value if _is_jsonl(record) else transformer.read(value)
        status = _status_of(value, record) if "error" in envelope else 200
        yield call._replace(status=status, output={"error": value} if "error" in envelope else value)


def _status_of(error: Json, record: Record) -> int:
    status, code = at(error, ("data", "httpStatus")), at(error, ("code",))
    if type(status) is int and 400 <= status < 600:
        return status
    return record.status if record.status >= 400 else _STATUSES.get(code, 400) if type(code) is int else 400
