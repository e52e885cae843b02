"""Replacing secrets, wherever they stand as whole tokens, by numbered placeholders of the same shape."""

import binascii
import re
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import quote, quote_plus

import orjson

from statecast.capture.record import Record
from statecast.capture.secrets import CURSOR, JWT, Finding
from statecast.values import Json, quoted
from statecast.values.words import UUID, words

_RUN = re.compile(r"%[0-9A-Fa-f]{2}|[A-Za-z0-9]+|[^\W\x00-\x7f]+")
_INSIDE_TOKEN = re.compile(r"(?<=[A-Za-z0-9])(?<!%[0-9A-Fa-f]{2})[A-Za-z0-9]")
_FEW = 32  # Up to this many, searching a body for each secret beats walking it.


class Redactor:
    """Learns every secret first, since a value may show up bare before a header gives it away."""

    def __init__(self) -> None:
        self._count = 0
        self._placeholders: dict[str, str] = {}  # By each spelling of a secret.
        # Where secrets lie around their longest run of letters and digits, so that cost ignores how many there are.
        self._anchors: dict[str, dict[tuple[int, int], None]] = {}
        self._cursors: set[str] = set()
        self._places: dict[tuple[str, str], int] = {}

    def learn(self, findings: Iterable[Finding], ordinal: int) -> None:
        for kind, name, value in findings:
            if kind == CURSOR and value not in self._placeholders:
                self._cursors.add(value)
            # A cursor comes back as `?token=`. Under any other name, it was a credential after all.
            if kind == CURSOR or (value in self._cursors and words(name) == ("token",)):
                continue
            self._places.setdefault((kind, name), ordinal)
            if value not in self._placeholders:
                self._count += 1
                placeholder = _placeholder(value, self._count)
                for spelling in (value, quote(value, safe=""), quote(value), quote_plus(value)):
                    self._index(spelling, placeholder)

    def places(self) -> tuple[str, ...]:
        return tuple(
            f"{kind}{' ' + quoted(self.text(name)) if name else ''}, first in record {ordinal}"
            for (kind, name), ordinal in self._places.items()
        )

    def record(self, record: Record) -> Record:
        if not self._placeholders:
            return record
        return replace(
            record,
            path=self.text(record.path),
            query=tuple((self.text(name), self.text(value)) for name, value in record.query),
            body=self._body(record.body),
            answer=self._body(record.answer),
            content_type=self.text(record.content_type),
            location=record.location and self.text(record.location),
        )

    def text(self, text: str) -> str:
        if whole := self._placeholders.get(text):
            return whole
        if len(text) < 8 or (len(self._anchors) <= _FEW and not any(anchor in text for anchor in self._anchors)):
            return text
        pieces, done = [], 0
        for start, end in sorted(self._occurrences(text), key=lambda span: (span[0], -span[1])):
            if start >= done:
                pieces += [text[done:start], self._placeholders[text[start:end]]]
            done = max(done, end)
        return "".join(pieces) + text[done:]

    def _index(self, spelling: str, placeholder: str) -> None:
        self._placeholders.setdefault(spelling, placeholder)
        run = max(_RUN.finditer(spelling), key=lambda found: len(found[0]), default=None)
        self._anchors.setdefault(run[0] if run else "", {})[run.start() if run else 0, len(spelling)] = None

    def _occurrences(self, text: str) -> Iterable[tuple[int, int]]:
        for run in _RUN.finditer(text):
            for offset, length in self._anchors.get(run[0], ()):
                start = run.start() - offset
                end = start + length
                is_secret = start >= 0 and end <= len(text) and text[start:end] in self._placeholders
                if is_secret and not _INSIDE_TOKEN.match(text, start) and not _INSIDE_TOKEN.match(text, end):
                    yield start, end

    def _body(self, value: Json) -> Json:
        if len(self._anchors) <= _FEW:
            written = orjson.dumps(value).decode()
            if not any(anchor in written for anchor in self._anchors):
                return value
        return self._value(value)

    def _value(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self.text(name): self._value(member) for name, member in value.items()}
        if isinstance(value, list):
            return [self._value(element) for element in value]
        return self.text(value) if isinstance(value, str) else value


def _placeholder(secret: str, number: int) -> str:
    """Only the secret's kind and length show in it."""
    if JWT.fullmatch(secret):
        parts = (b'{"alg":"HS256","typ":"JWT"}', b'{"redacted":%d}' % number, b"redacted")
        return ".".join(binascii.b2a_base64(part).decode().rstrip("=\n") for part in parts)
    if UUID.fullmatch(secret):
        return f"5ec2e700-0000-4000-8000-{number:012}"
    if secret.isdecimal():
        prefix = "99"
    elif re.fullmatch(r"[0-9a-f]+|[0-9A-F]+", secret):
        prefix = "5ec2e7"
    else:
        prefix = "redacted" if len(secret) >= 12 else "secret"
    placeholder = prefix + str(number).zfill(len(secret) - len(prefix))
    return placeholder.upper() if secret.isupper() else placeholder
