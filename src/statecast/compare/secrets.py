"""The secrets of recordings and of a live run, so that none is shown. What counts as one is `capture`'s rule."""

from collections.abc import Iterable

import orjson

from statecast.capture.entries import Entry
from statecast.capture.redaction import Redactor
from statecast.capture.secrets import Finding, find_in_body, find_in_headers
from statecast.values import Json


class Secrets:
    def __init__(self) -> None:
        self._redactor = Redactor()

    def learn_entry(self, entry: Entry) -> None:
        self._learn(entry.credentials)
        for stored in (entry.request, entry.response):
            self._learn(find_in_body(None, stored.data, "body"))

    def learn_body(self, body: Json) -> None:
        self._learn(find_in_body(body, orjson.dumps(body), "body"))

    def learn_headers(self, headers: Iterable[tuple[str, str]]) -> None:
        for name, value in headers:
            self._learn(find_in_headers("", {name.lower(): value}, {}, []))

    def learn_values(self, values: Iterable[str]) -> None:
        """Values that are secret whatever they look like, unless they are too short to be."""
        self._learn(Finding("option", "", value) for value in values if len(value) > 3)

    def hide(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self.hide(name): self.hide(member) for name, member in value.items()}
        if isinstance(value, list):
            return [self.hide(element) for element in value]
        return self._redactor.text(value) if isinstance(value, str) else value

    def _learn(self, findings: Iterable[Finding]) -> None:
        self._redactor.learn(findings, 0)
