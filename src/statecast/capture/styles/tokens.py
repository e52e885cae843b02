"""What a cursor says. Many only look opaque: they are an id or an offset, dressed up and put in base64."""

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from statecast.values import Json, Pointer, at, leaves, text_of

_WRAPPINGS: dict[str, tuple[Callable[[bytes], bytes], Callable[[bytes], bytes]]] = {
    "base64": (base64.b64encode, lambda data: base64.b64decode(data, validate=True)),
    "base64url": (base64.urlsafe_b64encode, base64.urlsafe_b64decode),
    "bare base64url": (lambda data: base64.urlsafe_b64encode(data).rstrip(b"="), lambda data: _unpadded(data)),
    "hex": (lambda data: data.hex().encode(), lambda data: bytes.fromhex(data.decode())),
    "none": (bytes, bytes),
}
_SAYS_OFFSET = re.compile(r"offset|skip|start|index|position|array", re.IGNORECASE)


class Seam(NamedTuple):
    """The place between two pages."""

    offset: int
    last: Json  # The member before it.
    following: Json = None  # The one after it, if known.


class Position(NamedTuple):
    """A seam as far as a token tells it. The members are named by the text of their `key`."""

    offset: int | None = None
    last: str | None = None
    following: str | None = None


class _Slot(NamedTuple):
    part: str  # Of a Seam.
    pointer: Pointer = ()
    width: int = 0  # With leading zeros.

    def filled(self, seam: Seam) -> str:
        return text_of(at(getattr(seam, self.part), self.pointer)).zfill(self.width)


@dataclass(frozen=True)
class Readable:
    """A token that is made of what the pages show."""

    wrapping: str
    pieces: tuple[str | _Slot, ...]
    anchor: _Slot

    @property
    def key(self) -> Pointer:
        return self.anchor.pointer

    @property
    def looks_ahead(self) -> bool:
        return self.anchor.part == "following"

    def write(self, seam: Seam) -> str:
        text = "".join(piece if isinstance(piece, str) else piece.filled(seam) for piece in self.pieces)
        return _WRAPPINGS[self.wrapping][0](text.encode()).decode()

    def read(self, token: str) -> Position | None:
        text = _unwrapped(token, self.wrapping) or ""
        for piece, following in zip(self.pieces, [*self.pieces[1:], None], strict=True):
            if isinstance(piece, str):
                value, text = "" if not text.startswith(piece) else piece, text[len(piece) :]
            else:
                is_before_end = isinstance(following, str) and following is self.pieces[-1]
                end = len(text) if following is None else (text.rfind if is_before_end else text.find)(str(following))
                value, text = text[: max(end, 0)], text[end:]
            if not value:
                return None
            if piece == self.anchor:
                value = value.lstrip("0") or "0" if self.anchor.width else value
                if self.anchor.part != "offset":
                    return Position(last=value) if self.anchor.part == "last" else Position(following=value)
                return Position(int(value)) if re.fullmatch(r"[0-9]{1,9}", value) else None
        return None


@dataclass(frozen=True)
class Opaque:
    """The copy's own token, in place of one that cannot be read."""

    key: Pointer
    looks_ahead = True

    def write(self, seam: Seam) -> str:
        return _WRAPPINGS["bare base64url"][0](orjson.dumps([*position_of(seam, self.key)])).decode()

    def read(self, token: str) -> Position | None:
        text = _unwrapped(token, "bare base64url") or _unwrapped(token, "base64url") or ""
        if released := re.fullmatch(r"offset:([0-9]{8})", text):  # As tasks of an earlier release hold it.
            return Position(int(released[1]))
        try:
            match orjson.loads(text):
                case [int(offset), str() | None as last, str() | None as following] if 0 <= offset < 10**9:
                    return Position(offset, last, following)
        except ValueError:
            pass
        return None


def position_of(seam: Seam, key: Pointer) -> Position:
    last, following = (text_of(at(member, key)) or None if key else None for member in seam[1:])
    return Position(seam.offset, last, following)


def readings(issued: Sequence[tuple[str, Seam]], id_pointer: Pointer) -> list[Readable]:
    """The ways of writing a token that give every recorded one, likeliest first."""
    token, seam = max(issued, key=lambda pair: pair[1].following is not None)
    found = []
    for wrapping in _WRAPPINGS:
        text = _unwrapped(token, wrapping)
        for reading in _candidates(wrapping, text, seam, id_pointer) if text else ():
            checked = [pair for pair in issued if pair[1].following is not None or not reading.looks_ahead]
            if all(reading.write(its_seam) == one for one, its_seam in checked) and reading.read(token):
                found.append(reading)
    return found


def _candidates(wrapping: str, text: str, seam: Seam, id_pointer: Pointer) -> Iterator[Readable]:
    anchors = [_Slot(part, id_pointer) for part in ("last", "following") if id_pointer and getattr(seam, part)]
    anchors.insert(0 if _SAYS_OFFSET.search(text) else len(anchors), _Slot("offset"))
    anchors += _long_fields("last", seam, id_pointer)
    for anchor in anchors:
        for pieces, slot in _with_slot((text,), anchor, seam):
            # A cursor for a sorted list holds the sort's values as well as the id.
            for field in _long_fields(slot.part, seam, slot.pointer) if slot.part != "offset" else ():
                pieces = next(_with_slot(pieces, field, seam), (pieces, field))[0]
            literal = "".join(piece for piece in pieces if isinstance(piece, str))
            if not re.search(r"[0-9a-f]{8}|\d{3}", literal):  # What is left of a hash or a time.
                yield Readable(wrapping, pieces, slot)


def _long_fields(part: str, seam: Seam, but: Pointer) -> list[_Slot]:
    fields = leaves(getattr(seam, part))
    return [_Slot(part, at) for at, value in fields if at != but and type(value) in (str, int) and len(str(value)) > 3]


def _with_slot(
    pieces: tuple[str | _Slot, ...], slot: _Slot, seam: Seam
) -> Iterator[tuple[tuple[str | _Slot, ...], _Slot]]:
    value = slot.filled(seam)
    pattern = rf"(?<![A-Za-z0-9]){'0*' if value.isdecimal() else ''}{re.escape(value)}(?![A-Za-z0-9])"
    for index, piece in enumerate(pieces):
        for found in re.finditer(pattern, piece) if isinstance(piece, str) and value else ():
            padded = slot._replace(width=len(found[0])) if found[0] != value else slot
            parts: tuple[str | _Slot, ...] = (found.string[: found.start()], padded, found.string[found.end() :])
            yield (*pieces[:index], *(part for part in parts if part), *pieces[index + 1 :]), padded


def _unpadded(data: bytes) -> bytes:
    return base64.urlsafe_b64decode(data + b"=" * (-len(data) % 4))


def _unwrapped(token: str, wrapping: str) -> str | None:
    wrap, unwrap = _WRAPPINGS[wrapping]
    try:
        text = unwrap(token.encode()).decode()
    except ValueError:
        return None
    return text if text.isprintable() and wrap(text.encode()).decode() == token else None
