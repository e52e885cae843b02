"""The layer: it takes the requests on GraphQL's URLs, and hands on all others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from statecast.capture.record import Operation, Record
from statecast.capture.styles.graphql.api import Api, Key
from statecast.capture.styles.graphql.envelope import Sent, operations_in
from statecast.capture.styles.graphql.exchanges import name_of, roots_of
from statecast.capture.styles.graphql.execution import Execution
from statecast.capture.styles.graphql.fitting import fit_api
from statecast.capture.styles.graphql.parsing import LONGEST, malformed, read_document
from statecast.capture.styles.graphql.spelling import spelled
from statecast.capture.styles.graphql.tools import request_body
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, Style
from statecast.errors import Refusal
from statecast.values import Json

LARGEST_BATCH = 50
# At these words, a client of persisted queries sends the text.
_UNKNOWN_HASH = {"errors": [{"message": "PersistedQueryNotFound", "extensions": {"code": "PERSISTED_QUERY_NOT_FOUND"}}]}


@dataclass(frozen=True, eq=False)
class GraphQL(Style):
    name = "GraphQL"
    replays = False
    apis: Mapping[str, Api]  # By path.

    def respond(self, request: Request, behind: Behind) -> Reply:
        api = self.apis.get(request.path)
        if api is None or request.operation or request.method not in ("GET", "POST"):
            return behind.send(request)
        if (batch := _batch(request)) is None:
            if behind.serves(request):
                return behind.send(request)
            raise malformed('send {"query": "…"}, with any "variables" as an object and any "operationName" as a text')
        replies, earlier = [], None
        for sent in batch:
            earlier = _prepared(api, behind, sent, request.method, earlier) or earlier
            replies.append(earlier.run() if earlier and earlier.sent is sent else Reply(200, _UNKNOWN_HASH))
        if not isinstance(request.body, list):
            return replies[0]
        guesses = tuple(pointer for index, reply in enumerate(replies) for pointer in reply.uncertain_under(index))
        stale = any(reply.stale for reply in replies)
        return Reply(200, [reply.body for reply in replies], guesses, content_type=api.content_type, stale=stale)

    def spell(self, request: Request) -> Request:
        for api in self.apis.values() if request.operation else ():
            if body := spelled(api, request):
                return Request("POST", api.path, (), body, request.headers)
        return request

    def called_by(self, request: Request) -> Sequence[Operation]:
        if (api := self.apis.get(request.path)) is None:
            return ()
        keys: list[Key] = []
        for sent in _batch(request) or ():
            if text := sent.text or api.texts.get(sent.hash or ""):
                document = read_document(text, sent.name, sent.variables)
                keys += [(document.kind, name_of(path)) for path in roots_of(document, api.namespaces)]
        return [api.tools[key] for key in keys if key in api.tools]

    def refused(self, path: str, text: str) -> Json:
        return {"errors": [{"message": text}]} if path in self.apis else None

    def operations(self) -> Sequence[Operation]:
        return [tool for api in self.apis.values() for tool in api.tools.values() if tool.reads]

    def request_for(self, operation: Operation, arguments: Mapping[str, Json]) -> Request | None:
        api = self.apis.get(operation.path)
        if not api or not (root := api.roots.get(("query" if operation.reads else "mutation", operation.name))):
            return None
        whole = Request("POST", operation.path, (), arguments.get("body"))
        if list(arguments) != ["body"] or not isinstance(whole.body, dict | list) or not operations_in(whole):
            return whole._replace(body=request_body(root, arguments))
        # A tool also takes a whole request as `body`, but is no way round --tools or its own read-only hint.
        if others := {other.name for other in self.called_by(whole) if other is not api.tools[root.kind, root.name]}:
            raise Refusal("invalid_argument", f"{min(others)} has a tool of its own. Call that.")
        return whole


def _batch(request: Request) -> list[Sent] | None:
    batch = operations_in(request)
    if batch and batch[1:] and (batch[LARGEST_BATCH:] or sum(len(sent.text or "") for sent in batch) > LONGEST):
        limit = f"{LARGEST_BATCH} operations, of {LONGEST // 1024} KiB in all"
        raise Refusal("resource_constraint", f"a GraphQL batch may have at most {limit}.")
    return batch


def _prepared(api: Api, behind: Behind, sent: Sent, method: str, earlier: Execution | None) -> Execution | None:
    """None for a persisted query that is not known. A batch has one budget, so it goes on from the `earlier` one's."""
    if not (text := sent.text or api.texts.get(sent.hash or "")):
        return None
    document = read_document(text, sent.name, sent.variables)
    if document.kind == "subscription":
        raise Refusal("not_modelled", "GraphQL subscriptions are not served. Send a query for the same data.")
    if document.kind == "mutation" and method == "GET":
        raise Refusal("invalid_argument", "a GraphQL mutation must be sent with POST.")
    execution = Execution(api, behind, sent, document)
    if earlier:
        execution.writes, execution.renderer.answered = earlier.writes, earlier.renderer.answered
    return execution


def fit_paths(paths: Sequence[str], records: Sequence[Record], skipped: Counter[str]) -> Fitted:
    own: dict[str, list[Record]] = {path: [] for path in paths}
    plain: list[Record] = []
    for record in records:
        is_own = record.path in own and record.method in ("GET", "POST") and operations_in(Request.of(record))
        (own[record.path] if is_own else plain).append(record)
    apis, taken = {}, set[str]()
    for path in paths:
        elsewhere = [record for record in records if record.path != path and record.method != "GET"]
        apis[path], transcript = fit_api(own[path], elsewhere, taken, skipped)
        plain += transcript
    # Each exchange's records stay together and in order, since they have its start.
    places = {(record.ordinal, record.start): place for place, record in enumerate(records)}
    return Fitted(GraphQL(apis), sorted(plain, key=lambda record: places[record.ordinal, record.start]))
