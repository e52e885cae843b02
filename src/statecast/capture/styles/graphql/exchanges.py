"""Recorded exchanges as calls, one for each root field, with their answers under the fields' own names."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from statecast.capture.record import Record
from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.envelope import Sent, operations_in
from statecast.capture.styles.graphql.parsing import read_document
from statecast.capture.styles.graphql.selections import TYPENAME, Document, Field, merged
from statecast.capture.styles.layer import Request
from statecast.errors import Refusal
from statecast.values import MISSING, Json, Pointer, at

UNREADABLE = "GraphQL operation that is malformed or past a limit"
TEXTLESS = "GraphQL persisted query without its text (record with persisted queries off)"
SUBSCRIPTION = "GraphQL subscription (record a query for the same data)"
UNANSWERED = "GraphQL operation with no usable answer"


class Entry(NamedTuple):
    name: str
    arguments: Mapping[str, Json]
    value: Json  # An object is a Shown.


@dataclass(eq=False, slots=True)
class Shown:
    """One object of a recorded answer."""

    entries: list[Entry]
    applied: Mapping[str, bool] = field(default_factory=dict)  # For each fragment's type, whether it is of it.

    def get(self, name: str) -> Json:
        return next((entry.value for entry in self.entries if entry.name == name), MISSING)


@dataclass(eq=False, slots=True)
class Call:
    record: Record
    sent: Sent
    document: Document
    path: tuple[Field, ...]  # Any namespaces, then the root field.
    answer: Json  # The whole operation's.
    value: Json  # MISSING if the answer has none.
    errors: list[Json]
    epoch: int  # The same for calls that show one state. A mutation shows the state after it.

    @property
    def name(self) -> str:
        return name_of(self.path)

    @property
    def root(self) -> tuple[str, str]:
        return self.document.kind, self.name

    @property
    def field(self) -> Field:
        return self.path[-1]

    @property
    def writes(self) -> bool:
        return self.document.kind == "mutation"


class Exchange(NamedTuple):
    record: Record
    sent: Sent
    document: Document
    answer: Json


def name_of(path: Iterable[Field]) -> str:
    return ".".join(step.name for step in path)


def objects_in(value: Json) -> Iterator[Shown]:
    if isinstance(value, Shown):
        yield value
    elif isinstance(value, list):
        for element in value:
            yield from objects_in(element)


def follow(value: Json, names: Iterable[str]) -> list[Json]:
    """Every value under these names, through any lists on the way and at the end."""
    found = value if isinstance(value, list) else [value]
    for name in names:
        inner = [shown.get(name) for shown in found if isinstance(shown, Shown)]
        found = [each for held in inner for each in (held if isinstance(held, list) else [held]) if each is not MISSING]
    return found


def unaliased(value: Json) -> Json:
    """As JSON, with each member under its own name."""
    if isinstance(value, Shown):
        return {entry.name: unaliased(entry.value) for entry in value.entries}
    return [unaliased(element) for element in value] if isinstance(value, list) else value


def read_exchanges(records: Sequence[Record], texts: dict[str, str], skipped: Counter[str]) -> Iterator[Exchange]:
    """Fills `texts` with the persisted queries, by hash."""
    batches = [(record, operations_in(Request.of(record)) or []) for record in records]
    texts.update((sent.hash, sent.text) for _, batch in batches for sent in batch if sent.hash and sent.text)
    for record, batch in batches:
        for place, sent in enumerate(batch):
            answer = at(record.answer, (place,)) if isinstance(record.body, list) else record.answer
            if not (text := sent.text or texts.get(sent.hash or "")):
                skipped[TEXTLESS] += 1
                continue
            try:
                document = read_document(text, sent.name, sent.variables)
            except Refusal:
                skipped[UNREADABLE] += 1
                continue
            if document.kind == "subscription":
                skipped[SUBSCRIPTION] += 1
            elif sent.text or at(answer, ("data",)):  # Else the server asked for the text, and ran nothing.
                yield Exchange(record, sent._replace(text=text), document, answer)


def find_namespaces(exchanges: Sequence[Exchange]) -> frozenset[tuple[str, str]]:
    """The root fields that only group others, as `pages` does in `mutation { pages { create(…) } }`."""
    likely, impossible = set(), set()
    for exchange in exchanges:
        kind = exchange.document.kind
        for root in merged(exchange.document.fields):
            value = at(exchange.answer, ("data", root.key))
            names = {inner.name for inner in root.fields}
            holds = any(vocabulary.HOLDERS.issuperset(vocabulary.singulars(name) or "-") for name in names)
            if root.arguments or isinstance(value, list) or names.intersection(vocabulary.IDENTITIES):
                impossible.add((kind, root.name))
            elif any(inner.arguments and inner.fields for inner in root.fields) or (
                kind == "query" and not holds and any(map(_selects_identity, root.fields))
            ):
                likely.add((kind, root.name))
    return frozenset(key for key in likely - impossible if not key[1].startswith("__"))


def _selects_identity(selected: Field) -> bool:
    return any(inner.name in vocabulary.IDENTITIES for inner in selected.fields)


def roots_of(document: Document, namespaces: frozenset[tuple[str, str]]) -> Iterator[tuple[Field, ...]]:
    for root in merged(document.fields):
        if (document.kind, root.name) in namespaces and root.fields:
            yield from ((root, inner) for inner in merged(root.fields) if inner.name)
        else:
            yield (root,)


def calls_of(
    exchanges: Sequence[Exchange], namespaces: frozenset[tuple[str, str]], others: Iterable[Record]
) -> Iterator[Call]:
    """`others` are the records outside these exchanges that may have written."""
    mutations = (exchange.record for exchange in exchanges if exchange.document.kind == "mutation")
    writes = [*mutations, *others]
    starts, ends = sorted(write.start for write in writes), sorted(write.end for write in writes)
    epoch, moment = 0, (0, 0)
    for record, sent, document, answer in exchanges:
        # Two reads show the same state if every write had either ended before both or began after both.
        earlier, moment = moment, (bisect_right(ends, record.start), bisect_left(starts, record.end))
        if document.kind == "mutation":
            moment = moment[0] + 1, moment[1]
        elif moment != earlier or moment[0] != moment[1]:
            epoch += 1
        errors = at(answer, ("errors",))
        errors = [error for error in errors if isinstance(error, dict)] if isinstance(errors, list) else []
        failed = {tuple(error["path"]) for error in errors if _has_path(error)}
        roots = [path for path in roots_of(document, namespaces) if path[-1].name != TYPENAME]
        for path in roots:
            epoch += document.kind == "mutation"
            keys = tuple(step.key for step in path)
            own = [e for e in errors if (tuple(e["path"][: len(keys)]) == keys if _has_path(e) else len(roots) == 1)]
            value = _observe(path[-1], at(answer, ("data", *keys)), keys, failed)
            yield Call(record, sent, document, path, answer, value, own, epoch)


def _has_path(error: dict[str, Json]) -> bool:
    path = error.get("path")
    return isinstance(path, list) and bool(path) and all(isinstance(step, str | int) for step in path)


def _observe(selected: Field, value: Json, here: Pointer, failed: set[Pointer]) -> Json:
    if not selected.fields:
        return value
    if isinstance(value, list):
        return [_observe(selected, element, (*here, place), failed) for place, element in enumerate(value)]
    if not isinstance(value, dict):
        return value if value is MISSING else None
    applied: dict[str, bool] = {}
    for inner in selected.fields:
        if inner.conditions:
            applied[inner.conditions[-1]] = applied.get(inner.conditions[-1], True) and inner.key in value
        if inner.key in value:
            applied.update(dict.fromkeys(set(inner.conditions[:-1]) - applied.keys(), True))
    entries = []
    for inner in merged(inner for inner in selected.fields if all(applied.get(name) for name in inner.conditions)):
        # A null that stands for an error says nothing about the data.
        if inner.key in value and (*here, inner.key) not in failed:
            held = _observe(inner, value[inner.key], (*here, inner.key), failed)
            entries.append(Entry(inner.name, inner.arguments, held))
    return Shown(entries, applied)
