"""A HAR file or a zip that holds one, read one entry at a time so that its assets never sit in memory together."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING

from statecast import limits
from statecast.errors import CaptureError
from statecast.values import Json

if TYPE_CHECKING:
    from zipfile import ZipFile

Attachments = Callable[[str], bytes | None]
"""Reads a body that is kept in a file of its own, to one byte past the limit. None when it is not there."""

_CHUNK = limits.MIB
_LOOKAHEAD = 16  # A number, a keyword or an escape that ends this near the buffer's end may be cut in two.
_MOST_PARTS = 3_000_000
_WORTH_COUNTING = 16 * limits.MIB
_SPACE = re.compile(r"[ \t\r\n]*")
_WIDE = re.compile(r"[^\x00-\x7f]+")
_DECODER = json.JSONDecoder(strict=False)


class Allowance:
    """What the files of one capture may still take up."""

    def __init__(self) -> None:
        self._bytes, self._entries = limits.CAPTURE_SIZE, limits.CAPTURE_ENTRIES

    def spend(self, path: Path, *, size: int = 0, entries: int = 0) -> None:
        self._bytes -= size
        self._entries -= entries
        if self._bytes < 0 or self._entries < 0:
            limit = f"{limits.CAPTURE_SIZE // limits.MIB} MiB" if size else f"{limits.CAPTURE_ENTRIES:,} entries"
            raise CaptureError(f"{path}: the capture is past the limit of {limit}. Record a shorter one.")


class HarFile:
    def __init__(self, path: Path, allowance: Allowance) -> None:
        self.path = path
        self.provenance: Json = None  # `log._statecast`, once `entries` has run to its end.
        self._allowance = allowance
        self._zip: ZipFile | None = None

    def entries(self) -> Iterator[Json]:
        try:
            with ExitStack() as stack:
                yield from self._log(self._open(stack))
        except OSError as error:
            raise CaptureError(f"{self.path}: cannot be read: {error.strerror or error}") from None
        except UnicodeError:
            raise CaptureError(f"{self.path}: not a HAR file: it is not text") from None
        except _zip_errors():
            raise CaptureError(f"{self.path}: the zip is damaged, cut off or encrypted") from None

    def attachment(self, name: str) -> bytes | None:
        try:
            with self._open_attachment(name) as stream:
                data = stream.read(limits.RESPONSE_BODY + 1)
        except (OSError, KeyError):
            return None
        except _zip_errors():
            return None
        self._allowance.spend(self.path, size=len(data))
        return data

    def _open_attachment(self, name: str) -> IO[bytes]:
        if self._zip:
            return self._zip.open(name)
        folder = self.path.parent.resolve()
        target = (folder / name).resolve()
        if not (target.is_relative_to(folder) and target.is_file()):
            raise FileNotFoundError(name)
        return target.open("rb")

    def _open(self, stack: ExitStack) -> _Scanner:
        stream = stack.enter_context(self.path.open("rb"))
        head, size = stream.peek(4)[:4], self.path.stat().st_size
        if head.startswith(b"\x1f\x8b"):
            raise CaptureError(f"{self.path}: not a HAR file but a gzip archive. Unpack it first.")
        if head.startswith(b"PK"):
            stream, size = self._unzip(stream, stack)
            head = stream.peek(4)[:4]
        self._allowance.spend(self.path, size=size)
        if size > _WORTH_COUNTING:
            Allowance().spend(self.path, entries=_count_entries(stream))
        text = stack.enter_context(io.TextIOWrapper(stream, json.detect_encoding(head), "surrogateescape", newline=""))
        # A pipe has no size until it has been read.
        return _Scanner(text, self.path, lambda count: self._allowance.spend(self.path, size=0 if size else count))

    def _unzip(self, stream: IO[bytes], stack: ExitStack) -> tuple[io.BufferedReader, int]:
        import zipfile

        Allowance().spend(self.path, size=self.path.stat().st_size)
        self._zip = stack.enter_context(zipfile.ZipFile(stream))
        members = self._zip.infolist()
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            # zipfile puts no bound on what one read of bzip2 or LZMA unpacks.
            raise CaptureError(f"{self.path}: the zip is not compressed with deflate. Unpack it first.")
        hars = [har for har in members if har.filename.lower().endswith(".har") and "__MACOSX" not in har.filename]
        if len(hars) != 1:
            raise CaptureError(f"{self.path}: the zip must hold one .har file, and holds {len(hars)}")
        return io.BufferedReader(self._zip.open(hars[0])), hars[0].file_size  # type: ignore[arg-type]

    def _log(self, scanner: _Scanner) -> Iterator[Json]:
        if not (first := scanner.peek()):
            raise CaptureError(f"{self.path}: the file is empty")
        if first != "{":
            raise CaptureError(f"{self.path}: not a HAR file: it does not start with a JSON object")
        has_entries = False
        for outer in scanner.members():
            if outer != "log" or scanner.peek() != "{":
                scanner.value()
                continue
            for name in scanner.members():
                if name == "entries" and scanner.peek() == "[":
                    has_entries = True
                    for _ in scanner.elements("]"):
                        self._allowance.spend(self.path, entries=1)
                        yield scanner.value()
                elif name == "_statecast":
                    self.provenance = scanner.value()
                else:
                    scanner.value()
        if scanner.peek():
            raise scanner.error("more text follows the end of the HAR")
        if not has_entries:
            raise CaptureError(f"{self.path}: not a HAR file: it is JSON, but has no array at /log/entries")


def _count_entries(stream: IO[bytes]) -> int:
    """At most as many as there are, found without parsing so that a refusal is quick."""
    counts = dict.fromkeys((b'"startedDateTime":', b'"request":'), 0)
    previous = b""
    while chunk := stream.read(_CHUNK):
        for name in counts:
            counts[name] += (previous[1 - len(name) :] + chunk).count(name)
        previous = chunk
    stream.seek(0)
    return min(counts.values())


def _zip_errors() -> tuple[type[Exception], ...]:
    import struct
    import zipfile
    import zlib

    return zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError, OverflowError


class _Scanner:
    """Steps through the outer levels of a JSON text, and leaves each value inside them to the standard decoder."""

    def __init__(self, stream: IO[str], path: Path, on_read: Callable[[int], None]) -> None:
        self._stream, self._path, self._on_read = stream, path, on_read
        self._text, self._at = "", 0
        self._line, self._column = 1, 0  # Where the buffer starts.

    def peek(self) -> str:
        """The next character that is not white space. Empty at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._refill():
                return self._text[self._at : self._at + 1]

    def value(self) -> Json:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                unterminated = error.msg.startswith("Unterminated")
                runs_out = unterminated or error.pos + _LOOKAHEAD > len(self._text)
                if runs_out and self._sprawls(error.pos):
                    raise self.error(f"one value has over {_MOST_PARTS:,} parts", "not a HAR file") from None
                if runs_out and self._refill():
                    continue
                is_cut = unterminated or (runs_out and "}" not in self._text[error.pos :])
                self._at = len(self._text) if is_cut else error.pos
                raise self.error(error.msg.lower()) from None
            except RecursionError:
                raise self.error(f"nesting past the limit of {limits.NESTING} levels") from None
            except ValueError:
                raise self.error("a number of thousands of digits") from None
            if end + _LOOKAHEAD <= len(self._text) or not self._refill():
                self._at = end
                return value

    def members(self) -> Iterator[Json]:
        """The names in the object that starts here. The caller takes each one's value."""
        for _ in self.elements("}"):
            name = self.value()
            self._take(":")
            yield name

    def elements(self, closer: str) -> Iterator[None]:
        self._at += 1
        if self.peek() == closer:
            self._at += 1
            return
        yield
        while self._take("," + closer) == ",":
            yield

    def error(self, cause: str, verdict: str = "not valid JSON") -> CaptureError:
        line, column = self._place()
        if self._at >= len(self._text):
            return CaptureError(f"{self._path}: line {line}, column {column + 1}: the file is cut off. Save it again.")
        return CaptureError(f"{self._path}: line {line}, column {column + 1}: {verdict}: {cause}")

    def _sprawls(self, end: int) -> bool:
        """Whether the value so far is too many small ones to hold. JSON inside a body's text has escaped quotes."""
        return self._text.count(",", self._at, end) - self._text.count('\\"', self._at, end) > _MOST_PARTS

    def _take(self, expected: str) -> str:
        found = self.peek()
        if not found or found not in expected:
            raise self.error("expecting " + " or ".join(map(repr, expected)))
        self._at += 1
        return found

    def _place(self) -> tuple[int, int]:
        last = self._text.rfind("\n", 0, self._at)
        if last < 0:
            return self._line, self._column + self._at
        return self._line + self._text.count("\n", 0, self._at), self._at - last - 1

    def _refill(self) -> bool:
        # Doubling keeps the retries on one long value linear.
        count = 1 + (len(self._text) - self._at) // _CHUNK
        more = list(islice(iter(lambda: self._read(narrow=count > 2), ""), count))
        if more:
            self._line, self._column = self._place()
            rest, self._text, self._at = self._text[self._at :], "", 0
            self._text = "".join([_narrow(rest) if count > 2 else rest, *more])
        return bool(more)

    def _read(self, *, narrow: bool) -> str:
        text = self._stream.read(_CHUNK)
        self._on_read(len(text))
        return _narrow(text) if narrow else text


def _narrow(text: str) -> str:
    """With wide characters escaped, since a single emoji makes a Python string take four bytes a character."""
    return text if text.isascii() else _WIDE.sub(lambda run: json.dumps(run[0])[1:-1], text)
