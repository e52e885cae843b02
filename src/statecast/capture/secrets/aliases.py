"""Secrets in a GraphQL answer whose query gave them another name, as `k: apiKey` does."""

import re
from collections.abc import Iterator

from statecast.capture.record import Record
from statecast.capture.secrets.findings import Finding, Policy
from statecast.capture.secrets.members import Search
from statecast.values import Json

_ARGUMENTS = re.compile(r"\([^()]*\)")
_ALIAS = re.compile(r"\b(\w{1,100})\s*:\s*(\w+)")


def find_under_aliases(record: Record, policy: Policy) -> Iterator[Finding]:
    bodies = record.body if isinstance(record.body, list) else [record.body]
    queries = [body.get("query") for body in [*bodies, dict(record.query)] if isinstance(body, dict)]
    fields = {
        pair
        for query in queries
        if isinstance(query, str) and "{" in query
        for pair in _ALIAS.findall(_ARGUMENTS.sub("", query))
    }
    for alias, field in sorted(fields):
        search = Search(policy, "response member", rejected=record.status >= 400)
        for value in _values_under(record.answer, alias):
            yield from search.run(value, field)


def _values_under(value: Json, name: str) -> Iterator[Json]:
    if isinstance(value, dict):
        if name in value:
            yield value[name]
        value = list(value.values())
    if isinstance(value, list):
        for element in value:
            yield from _values_under(element, name)
