"""Replacing any of many texts where it stands as a whole token, at a cost that ignores how many there are."""

import html
import json
import re
from collections.abc import Callable, Iterator
from urllib.parse import quote, quote_plus

_RUN = re.compile(r"%[0-9A-Fa-f]{2}|[A-Za-z0-9]+|[^\W\x00-\x7f]+")
_INSIDE_TOKEN = re.compile(r"(?<=[A-Za-z0-9])(?<!%[0-9A-Fa-f]{2})(?<!\\[nrt])[A-Za-z0-9]")
_FEW = 32  # Up to this many, searching a text for each beats splitting it.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    lambda text: quote(text, safe=""),
    quote,
    quote_plus,
    lambda text: quote(text, safe="!*'()"),  # As JavaScript does.
    lambda text: re.sub("%..", lambda escape: escape[0].lower(), quote(text, safe="")),
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    html.escape,
)


def spellings(secret: str, placeholder: str) -> dict[str, str]:
    """How a URL, JSON in a string or a page writes the secret, each with the placeholder written alike."""
    spelled = {secret: placeholder}
    for spell in _SPELLINGS if not (secret.isascii() and secret.isalnum()) else ():
        spelled.setdefault(spell(secret), spell(placeholder))
    return spelled


class Replacements:
    def __init__(self) -> None:
        self._placeholders: dict[str, str] = {}  # By each spelling of a secret.
        # Where spellings lie around their longest run of letters and digits.
        self._anchors: dict[str, dict[tuple[int, int], None]] = {}
        self._symbols: list[str] = []  # Spellings without such a run.

    def add(self, secret: str, placeholder: str) -> None:
        for spelling, spelled in spellings(secret, placeholder).items():
            self._placeholders.setdefault(spelling, spelled)
            if run := max(_RUN.finditer(spelling), key=lambda found: len(found[0]), default=None):
                self._anchors.setdefault(run[0], {})[run.start(), len(spelling)] = None
            else:
                self._symbols.append(spelling)

    def may_occur(self, text: str) -> bool:
        """False only if nothing would be replaced in `text`, or in the strings of the JSON that it is."""
        return len(self._anchors) > _FEW or any(mark in text for mark in (*self._anchors, *self._symbols))

    def apply(self, text: str) -> str:
        if whole := self._placeholders.get(text):
            return whole
        if not self.may_occur(text):
            return text
        pieces, done = [], 0
        for start, end in sorted(self._occurrences(text), key=lambda span: (span[0], -span[1])):
            if start >= done:
                pieces += [text[done:start], self._placeholders[text[start:end]]]
            done = max(done, end)
        return "".join(pieces) + text[done:]

    def _occurrences(self, text: str) -> Iterator[tuple[int, int]]:
        for position, run in _runs(text):
            for offset, length in self._anchors.get(run, ()):
                start = position - offset
                end = start + length
                is_secret = start >= 0 and end <= len(text) and text[start:end] in self._placeholders
                if is_secret and not _INSIDE_TOKEN.match(text, start) and not _INSIDE_TOKEN.match(text, end):
                    yield start, end
        for symbols in self._symbols:
            if symbols in text:
                yield from (found.span() for found in re.finditer(re.escape(symbols), text))


def _runs(text: str) -> Iterator[tuple[int, str]]:
    has_escapes = "\\" in text
    for run in _RUN.finditer(text):
        yield run.start(), run[0]
        if has_escapes and run[0][0] in "nrt" and text[run.start() - 1] == "\\":
            yield run.start() + 1, run[0][1:]
