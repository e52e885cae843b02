"""The secrets of recordings and of a live run, so that none is shown. What counts as one is `capture`'s rule."""

from collections.abc import Iterable
from urllib.parse import parse_qsl

import orjson

from statecast.capture.entries import Entry
from statecast.capture.redaction import Policy, Redactor
from statecast.capture.secrets import Finding, Search, find_in_body, find_in_headers
from statecast.live.messages import Exchange, Headers
from statecast.values import Json


class Secrets:
    def __init__(self, policy: Policy | None = None) -> None:
        self.policy = policy or Policy()
        self._redactor = Redactor(self.policy)
        self.values: dict[str, None] = {}  # In the order in which they were found.

    def learn_entry(self, entry: Entry) -> None:
        self._learn(entry.credentials)
        for stored in (entry.request, entry.response):
            self._learn(find_in_body(None, stored.data, "body"))

    def learn_body(self, body: Json, side: str, *, rejected: bool = False) -> None:
        self._learn(find_in_body(body, orjson.dumps(body), side, self.policy, rejected=rejected))

    def learn_exchange(self, exchange: Exchange) -> None:
        request = exchange.request
        sent, received = _joined(request.headers), _joined(exchange.headers)
        self._redactor.learn_path(request.path)
        self._learn(find_in_headers(exchange.origin + request.url, sent, received, []))
        for name, value in parse_qsl(request.url.partition("?")[2]):
            self._learn(Search(self.policy, "query key").run(value, name))
        self.learn_body(request.body, "request")
        self.learn_body(exchange.body, "response", rejected=exchange.status >= 400)

    def hide(self, value: Json, name: str = "") -> Json:
        """`value` stands under `name`."""
        return self._redactor.value(value, name)

    def hide_in_path(self, path: str) -> str:
        return self._redactor.path(path)

    def _learn(self, findings: Iterable[Finding]) -> None:
        found = list(findings)
        self._redactor.learn(found, 0)
        self.values.update(dict.fromkeys(finding.value for finding in found))


def _joined(headers: Headers) -> dict[str, str]:
    joined: dict[str, str] = {}
    for name, value in headers:
        joined[name] = f"{joined[name]}\n{value}" if name in joined else value
    return joined
