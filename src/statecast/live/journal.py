"""A HAR file that is whole after every call, and never holds a secret.

Each entry is one line, written together with the closing brackets over the old ones. Should a kill cut that one write
short, the lines before it are intact, and `resume` carries on from them. A value may show up bare before a header gives
it away as a secret: then the file is written afresh, and put in place in one step.
"""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Self
from urllib.parse import parse_qsl, urlencode

import orjson

from statecast.capture.bodies import FORM
from statecast.capture.secrets import Policy
from statecast.errors import UsageError
from statecast.live import credentials
from statecast.live.messages import Exchange, Headers, Request, header, media_type
from statecast.live.secrets import Secrets
from statecast.values import Json, same

_HEAD = b'{"log":{"version":"1.2","creator":{"name":"statecast","version":"1"},"entries":['
_TAIL = b"\n]}}\n"
_OF_THE_TRANSFER = frozenset({"content-encoding", "content-length", "transfer-encoding", "connection", "keep-alive"})
_COMMON = {"httpVersion": "HTTP/1.1", "cookies": [], "headersSize": -1}


class Journal:
    def __init__(
        self, path: Path, *, resume: bool = False, origin: str | None = None, policy: Policy | None = None
    ) -> None:
        """A new file, or with `resume` one that a journal wrote. It never overwrites another file.

        With `origin`, calls are written as if the application had been there, so that they join a capture made there.
        """
        self.path, self._origin = path, origin
        self.secrets = Secrets(policy)
        self._given: Headers = ()
        self._credentials = credentials.for_captures(())
        self._entries: list[tuple[Exchange, bytes]] = []
        self._file: io.RawIOBase = io.RawIOBase()
        with self._writing():
            if path.exists() and path.stat().st_size:
                if not resume:
                    raise UsageError(f"{path} exists, and would be lost: remove it, or name another file")
                self._entries = list(_read(path))
            self._rewrite()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def exchanges(self) -> list[Exchange]:
        return [exchange for exchange, _ in self._entries]

    def hide_also(self, headers: Headers) -> None:
        """Headers that the user gave."""
        self._given, self._credentials = headers, credentials.for_captures(headers)

    def hide(self, value: Json, name: str = "") -> Json:
        return self.secrets.hide(self._credentials.hide(value), name)

    def add(self, exchange: Exchange) -> None:
        has_leaked = self._learn(exchange)
        line = self._line(exchange)
        with self._writing():
            if has_leaked:
                self._entries.append((exchange, line))
                self._rewrite()
            else:
                self._append(line)
                self._entries.append((exchange, line))

    def notice(self, exchange: Exchange) -> None:
        """Learn the secrets of an exchange that is not kept, such as a page that sets a cookie."""
        if self._learn(exchange):
            with self._writing():
                self._rewrite()

    def _learn(self, exchange: Exchange) -> bool:
        """Whether a line that is in the file had to change."""
        known = len(self.secrets.values)
        self.secrets.learn_exchange(exchange)
        # The longest run of letters and digits is the same in every spelling.
        fresh = islice(self.secrets.values, known, None)
        runs = [max(re.findall(rb"[A-Za-z0-9]+", value.encode()), key=len, default=b"") for value in fresh]
        has_leaked = False
        for index, (old, line) in enumerate(self._entries if runs else ()):
            if any(run in line for run in runs) and (hidden := self._line(old)) != line:
                self._entries[index], has_leaked = (old, hidden), True
        return has_leaked

    def _append(self, line: bytes) -> None:
        end = self._file.seek(-len(_TAIL), os.SEEK_END)
        data = (b",\n" if self._entries else b"\n") + line + _TAIL
        try:
            while data:
                data = data[self._file.write(data) or 0 :]
        except OSError:  # The disk is full, and the brackets still fit where they were.
            self._file.seek(end)
            self._file.write(_TAIL)
            self._file.truncate()
            raise

    def _rewrite(self) -> None:
        target = self.path.resolve()
        draft = target.with_name(f".{target.name}.draft")
        draft.write_bytes(_HEAD + b",".join(b"\n" + line for _, line in self._entries) + _TAIL)
        self._file.close()
        draft.replace(target)
        self._file = target.open("r+b", buffering=0)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if self.path.exists() and not self.path.is_file():
            raise UsageError(f"{self.path} is not a file")
        try:
            yield
        except OSError as error:
            raise UsageError(f"{self.path} cannot be written: {error.strerror}") from None

    def _line(self, exchange: Exchange) -> bytes:
        if self._origin:
            exchange = exchange.moved_to(self._origin)
        request, milliseconds = exchange.request, round(exchange.seconds * 1000, 3)
        url = self._url(request.url)
        sent: dict[str, Json] = {
            **_COMMON,
            "method": request.method,
            "url": exchange.origin + url,
            "headers": self._headers(request.headers),
            "queryString": [{"name": name, "value": value} for name, value in parse_qsl(url.partition("?")[2], True)],
            "bodySize": len(request.data),
        }
        if request.data:
            sent["postData"] = self._content(request.data, request.body, request.headers)
        content = self._content(exchange.data, exchange.body, exchange.headers)
        size = len(content["text"].encode()) if "text" in content else len(exchange.data or b"?")
        received = {
            **_COMMON,
            "status": exchange.status,
            "statusText": "",
            "headers": self._headers(exchange.headers),
            "content": content | {"size": size},
            "redirectURL": self.hide(exchange.location or ""),
            "bodySize": -1,
        }
        entry = {"startedDateTime": datetime.fromtimestamp(exchange.started, UTC).isoformat(), "time": milliseconds}
        timings = {"send": 0, "wait": milliseconds, "receive": 0}
        return orjson.dumps(entry | {"request": sent, "response": received, "cache": {}, "timings": timings})

    def _url(self, url: str) -> str:
        path, mark, query = url.partition("?")
        pairs = parse_qsl(query, keep_blank_values=True)
        hidden = [(self.hide(name), self.hide(value, name)) for name, value in pairs]
        path = self.secrets.hide_in_path(self._credentials.hide(path))
        return path + mark + (self.hide(query) if hidden == pairs else urlencode(hidden))

    def _headers(self, headers: Headers) -> list[Json]:
        given = {name for name, _ in self._given}
        kept = []
        for name, value in headers:
            if not (name in _OF_THE_TRANSFER or name in given or credentials.carries_credentials(name)):
                kept.append({"name": name, "value": self.hide(value)})
        return kept

    def _content(self, data: bytes | None, body: Json, headers: Headers) -> dict[str, Json]:
        """Bytes that cannot be searched for secrets are left out."""
        described: dict[str, Json] = {"mimeType": header(headers, "content-type")}
        try:
            text = None if data is None else data.decode()
        except UnicodeDecodeError:
            text = None
        if text is None:
            return described
        if isinstance(body, dict | list) and not same(hidden := self.hide(body), body):
            kind = media_type(headers)
            if kind in (FORM, "multipart/form-data") and not text.lstrip().startswith(("{", "[")):
                return {"mimeType": FORM, "text": urlencode(hidden, doseq=True)}
            return described | {"text": orjson.dumps(hidden).decode()}
        if isinstance(body, str) and text.startswith('"') and (hidden := self.hide(body)) != body:
            return described | {"text": orjson.dumps(hidden).decode()}
        return described | {"text": text if isinstance(body, dict | list) else self.hide(text)}


def _read(path: Path) -> Iterator[tuple[Exchange, bytes]]:
    head, *lines = path.read_bytes().splitlines()
    foreign = UsageError(f"{path} is not as statecast wrote it, so nothing is added to it: name another file")
    if head != _HEAD:
        raise foreign
    for number, line in enumerate(lines, 1):
        entry = line.removesuffix(b",")
        try:
            yield _exchange(orjson.loads(entry)), entry
        except (ValueError, KeyError, TypeError):
            if number < len(lines) and b"".join(lines[number:]) not in _TAIL:  # Only the end can have been cut.
                raise foreign from None


def _exchange(entry: Json) -> Exchange:
    sent, received = entry["request"], entry["response"]
    headers = [tuple((pair["name"], pair["value"]) for pair in side["headers"]) for side in (sent, received)]
    scheme, _, server, rest = sent["url"].split("/", 3)
    request = Request(sent["method"], f"/{rest}", headers[0], sent.get("postData", {}).get("text", "").encode())
    started, text = datetime.fromisoformat(entry["startedDateTime"]).timestamp(), received["content"].get("text")
    data = None if text is None else text.encode()
    return Exchange(
        f"{scheme}://{server}", request, started, entry["time"] / 1000, received["status"], headers[1], data
    )
