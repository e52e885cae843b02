"""Each filter, order and page of a list, with other values than the recorded ones."""

import re
from collections.abc import Iterator
from itertools import islice

from statecast.explore.addresses import addressed
from statecast.explore.examples import BODY, QUERY, name_of
from statecast.explore.nouns import CHOICES, NAMES, terms
from statecast.explore.operations import Operation
from statecast.explore.paging import next_page, token_place
from statecast.explore.reader import Reader
from statecast.explore.schemas import ANY_WORD
from statecast.explore.session import has_data
from statecast.explore.things import Context, Thing, fields_of
from statecast.explore.values import Inventor
from statecast.live.answers import is_key
from statecast.values import MISSING, Json, Pointer, at, put, text_of
from statecast.values.clocks import read_clock

_PAGING = frozenset(
    {"page", "limit", "offset", "size", "per", "skip", "start", "top", "max", "result", "first", "take"}
)
_ORDERING = frozenset({"sort", "order", "ordering", "orderby", "direction"})
_SEARCHING = frozenset({"q", "query", "search", "term", "keyword", "text"})
_OPPOSITES = {"asc": "desc", "ASC": "DESC", "true": "false"}
_LITERAL = re.compile(r"""([\w.]+)(\s*(?:[=<>~!]+|\s\w+\s)\s*['"]?%?)([^'"%&|)]+?)(?=\s*(?:['"%&|)]|$))""")
_PER_ARGUMENT = 3


class Queries:
    def __init__(self, reader: Reader, inventor: Inventor) -> None:
        self._reader, self._random = reader, inventor.random

    def widenings(self, operation: Operation) -> list[Json]:
        """Arguments that may bring out closed or hidden entities."""
        found = []
        for place, values in self._arguments(operation).items():
            if not (CHOICES | {"archived", "all", "include", "deleted"}).isdisjoint(terms(name_of(place))):
                found += [put(operation.model.arguments, place, value) for value in values[:4]]
        return found

    def ask(self, operation: Operation, context: Context, *, thoroughly: bool) -> None:
        plain = addressed(operation, context)
        rows = self._reader.rows(operation, addressed(operation, context, self._reader.wider.get(operation)))
        if plain is None or len(rows) < 2:
            return
        for example in [e for e in operation.examples if e.is_recorded and e.succeeded][:20]:
            self._ask(operation, addressed(operation, context, example.arguments))
        for place, values in self._arguments(operation).items():
            company = self._company(operation, place, context) or plain
            others = [
                other for value in values[:3] for other in islice(self._others(place, value, rows), _PER_ARGUMENT)
            ]
            chosen = others if thoroughly else self._random.sample(others, min(len(others), 1))
            for value in list({text_of(value): value for value in [*values[: 4 * thoroughly], *chosen]}.values())[:7]:
                self._ask(operation, put(company, place, value))

    def ask_about(self, operation: Operation, thing: Thing) -> None:
        """One entity, in each way in which the capture asked for one, such as with its children embedded."""
        for place, values in _arguments_of(operation).items():
            for value in values[:_PER_ARGUMENT]:
                self._reader.read(
                    operation, addressed(operation, thing.context, put(operation.model.arguments, place, value))
                )

    def _ask(self, operation: Operation, arguments: Json) -> None:
        """A recorded token is of another day, so pages that go by token are followed afresh."""
        token = token_place(list(self._arguments(operation)))
        arguments = put(arguments, token, MISSING) if token and arguments else arguments
        exchange = self._reader.read(operation, arguments)
        if token and exchange and has_data(exchange):
            self._reader.read(operation, next_page(operation, arguments, exchange, 0))

    def _arguments(self, operation: Operation) -> dict[Pointer, list[Json]]:
        """Its own, and those of other lists that should mean the same here."""
        found = _arguments_of(operation)
        columns = _columns([thing.entity for thing in self._reader.world.of(operation.kind, own=False)[:30]])
        columns = {name: values for name, values in columns.items() if not _names_a_parent(operation, name)}
        part = QUERY if operation.model.arguments[BODY] is None else BODY
        for other in self._reader.operations if operation.model.is_recorded else ():
            for place, values in _arguments_of(other).items() if other.lists and other is not operation else ():
                own = columns.get(name_of(place))
                if place[0] == part and own and (len(own) > 1 or "all" in values) and place not in operation.references:
                    found.setdefault(place, [value for value in values if value in own or "all" in values] or own[:1])
        return found

    def _company(self, operation: Operation, place: Pointer, context: Context) -> Json:
        """A page number needs the page size that it came with, and a direction its order."""
        if not (_PAGING | _ORDERING).isdisjoint(terms(name_of(place))):
            for example in operation.examples:
                if example.is_recorded and at(example.arguments, place) is not MISSING:
                    return addressed(operation, context, example.arguments)
            sizes = [
                p for p in _arguments_of(operation) if p != place and {"limit", "size", "per"} & set(terms(name_of(p)))
            ]
            if sizes and _ORDERING.isdisjoint(terms(name_of(place))):
                return put(addressed(operation, context), sizes[0], 2)
        return None

    def _others(self, place: Pointer, value: Json, rows: list[Json]) -> Iterator[Json]:
        if isinstance(value, list):
            yield from ([other] for first in value[:1] for other in self._others(place, first, rows))
            return
        text, words, columns = text_of(value), set(terms(name_of(place))), _columns(rows)
        if words and words <= _PAGING:
            yield from (type(value)(number) for number in (1, 2, 3) if text.isdecimal())
        elif isinstance(value, bool):
            yield not value
        elif text in _OPPOSITES or text in _OPPOSITES.values():
            yield _reversed(text)
        elif not _ORDERING.isdisjoint(words):
            yield from self._orders(text, columns, is_made_up=text == ANY_WORD)
        elif not _SEARCHING.isdisjoint(words) and not _LITERAL.search(text):
            yield from self._shuffled(_words_in(columns))
        elif found := _LITERAL.search(text):
            column = next((columns[name] for name in (found[1], found[1].rpartition(".")[2]) if name in columns), None)
            column = column or next((values for values in columns.values() if found[3] in values), [])
            is_search = found[3] not in column and not found[3][0].isdigit()
            for other in self._shuffled(_words_in({"name": column}) if is_search else column):
                yield text[: found.start(3)] + other + text[found.end(3) :]
        else:
            named = [
                values
                for name, values in columns.items()
                if set(terms(name)) <= words or terms(name)[:1] == terms(name_of(place))[:1]
            ]
            holding = [values for values in [*named, *columns.values()] if text in values]
            for other in self._shuffled(next(iter(named if text.isdecimal() else holding or named), [])):
                yield int(other) if isinstance(value, int) and other.isdecimal() else other

    def _orders(self, text: str, columns: dict[str, list[str]], *, is_made_up: bool) -> Iterator[str]:
        if _reversed(text) != text or text.startswith("-"):
            yield _reversed(text).removeprefix("-")
        used = next((word for word in re.findall(r"\w+", text) if word in columns), None)
        telling = [name for name, values in columns.items() if name != used and len(values) > 2 and "." not in name]
        names = self._shuffled([name for name in telling if name.lower() in NAMES])
        if used:
            yield from (text.replace(used, name) for name in names)
        elif is_made_up:  # A document seldom says which fields can be named.
            yield from (sign + name for name in [*names, *telling] for sign in ("", "-"))

    def _shuffled(self, values: list[str]) -> list[str]:
        return self._random.sample(values, len(values))


def _arguments_of(operation: Operation) -> dict[Pointer, list[Json]]:
    found: dict[Pointer, list[Json]] = {}
    for example in (example for example in operation.examples if example.status < 400):
        given = {place: [value] for place, value in (operation.members_in(example) | dict(example.optional)).items()}
        for place, values in (given | dict(example.choices)).items():
            if place not in operation.references:
                known = found.setdefault(place, [])
                known += [value for value in values if value not in known]
    return found


def _names_a_parent(operation: Operation, name: str) -> bool:
    return any(set(reference.kind) <= set(terms(name)) for reference in operation.references.values())


def _columns(rows: list[Json]) -> dict[str, list[str]]:
    """By field, the distinct values. An array of objects gives a column for each of their fields."""
    columns: dict[str, dict[str, None]] = {}
    for row in rows:
        for name, value in fields_of(row).items():
            for element in value if isinstance(value, list) else [value]:
                cells = (
                    {f"{name}.{inner}": cell for inner, cell in element.items()}
                    if isinstance(element, dict)
                    else {name: element}
                )
                for column, cell in cells.items():
                    if (is_key(cell) or isinstance(cell, bool)) and not read_clock(cell):
                        columns.setdefault(column, {})[text_of(cell)] = None
    return {name: list(values) for name, values in columns.items()}


def _words_in(columns: dict[str, list[str]]) -> list[str]:
    texts = [text for name, values in columns.items() if name in NAMES for text in values]
    return list(dict.fromkeys(word.lower() for text in texts for word in re.findall(r"[A-Za-z]{4,}", text)))


def _reversed(text: str) -> str:
    both = _OPPOSITES | {value: key for key, value in _OPPOSITES.items()}
    return re.sub(r"(?<![A-Za-z])(?:asc|desc|ASC|DESC|true|false)(?![A-Za-z])", lambda found: both[found[0]], text)
