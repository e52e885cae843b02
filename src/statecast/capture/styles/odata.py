"""OData's keys, which stand in brackets: `/Jobs(4)/Notes('a')` is `/Jobs/4/Notes/a`."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import quote, unquote

from statecast.capture.names import Parameter, spell_template
from statecast.capture.record import Record, Route, parameters_of
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, Style
from statecast.errors import Refusal
from statecast.values import quoted

_SEGMENT = re.compile(r"([A-Za-z_][\w.]*)\((.+)\)", re.DOTALL)
_KEY = re.compile(r"\s*(?:(\w+)\s*=\s*)?(?:([a-z]*')((?:[^']|'')*)'|([0-9a-fA-F][\w.:+-]*|-\d+))\s*(?:,|$)")


class _Part(NamedTuple):
    """How one value of a key is written."""

    name: str
    opening: str  # `'` or `guid'`, or nothing for a bare value.

    def spelled(self, text: str) -> str:
        value = f"{self.opening}{text}'" if self.opening else text
        return f"{self.name}={value}" if self.name else value


@dataclass(frozen=True)
class ODataKeys(Style):
    name = "OData keys"
    sets: Mapping[str, tuple[_Part, ...]]  # By the name before the bracket.

    def respond(self, request: Request, behind: Behind) -> Reply:
        reply = behind.send(request._replace(path=self.plain_path(request.path)))
        return reply._replace(location=self._wire_path(reply.location)) if reply.location else reply

    def spell(self, request: Request) -> Request:
        return request._replace(path=self._wire_path(request.path))

    def dress(self, route: Route) -> Route:
        keyed = route.records[0].wire.path != route.records[0].path and not route.operation
        return replace(route, address=self._wire_path(route.template)) if keyed else route

    def plain_path(self, path: str) -> str:
        return "/".join(plain for segment in path.split("/") for plain in self._cut(segment))

    def _cut(self, segment: str) -> list[str]:
        found = _SEGMENT.fullmatch(unquote(segment))
        if not found or not (parts := self.sets.get(found[1])):
            return [segment]
        given = _read_key(found[2]) or {}
        by_name = {part.name: text for part, text in given.items()}
        if len(parts) == len(given) == 1:
            texts = list(given.values())
        else:
            texts = [by_name.get(part.name, "") for part in parts] if len(given) == len(parts) else [""]
        if "" in texts:
            example = f"{found[1]}({','.join(part.spelled('…') for part in parts)})"
            raise Refusal("invalid_argument", f"{quoted(found[0])} has no usable key. Write it as {quoted(example)}.")
        return [found[1], *(quote(text, safe=":@") for text in texts)]

    def _wire_path(self, path: str) -> str:
        rest, spelled = path.split("/"), []
        while rest:
            segment = rest.pop(0)
            parts = self.sets.get(segment, ())
            if parts and len(rest) >= len(parts) and not rest[0].startswith("$") and "(" not in rest[0]:
                texts = (rest.pop(0).replace("%27", "''") for _ in parts)
                segment += f"({','.join(map(_Part.spelled, parts, texts))})"
            spelled.append(segment)
        return "/".join(spelled)

    def plain_template(self, record: Record) -> str:
        """A key's parameter keeps the name that it has on the wire."""
        segments, inferred = record.path.split("/"), record.template.split("/")
        if len(segments) != len(inferred):
            return record.template
        parts: list[str | Parameter] = []
        for segment, template in zip(segments[1:], inferred[1:], strict=True):
            name, *key = self._cut(segment)
            own = parameters_of(template)
            if key:
                single = own[0] if own and template.startswith(f"{name}(") else "id"
                parts += [name, *(Parameter(part.name if key[1:] else single) for part in self.sets[name])]
            else:
                parts.append(Parameter(own[0]) if own else template)
        return spell_template(parts)


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    keys: dict[str, list[dict[_Part, str]]] = defaultdict(list)
    for record in records:
        for segment in unquote(record.path).split("/") if "(" in record.path or "%28" in record.path else ():
            if (found := _SEGMENT.fullmatch(segment)) and (key := _read_key(found[2])) and not _is_name(record, found):
                keys[found[1]].append(key)
    if not keys:
        return None
    style = ODataKeys({name: tuple(found[0]) for name, found in keys.items()})
    return Fitted(style, [_plain(style, record) for record in records])


def _is_name(record: Record, segment: re.Match[str]) -> bool:
    """Whether the bracket is part of what something is called, as in a file `report(1)`."""
    is_shown = isinstance(record.answer, dict) and segment[0] in record.answer.values()
    return is_shown or (f"/{segment[1]}" not in record.template and "=" not in segment[2] and "'" not in segment[2])


def _plain(style: ODataKeys, record: Record) -> Record:
    try:
        path, location = style.plain_path(record.path), record.location and style.plain_path(record.location)
        if (path, location) == (record.path, record.location):
            return record
        return record.plain(path=path, location=location, template=style.plain_template(record))
    except Refusal:
        return record


def _read_key(text: str) -> dict[_Part, str] | None:
    key, position = {}, 0
    while position < len(text):
        if not (found := _KEY.match(text, position)):
            return None
        key[_Part(found[1] or "", found[2] or "")] = found[4] or found[3].replace("''", "'")
        position = found.end()
    return key
