"""HTTP/1.1 towards the user's client. h11 is used bare, so that an upgraded connection can pass through as bytes."""

from contextlib import suppress
from http import HTTPStatus

import anyio
import h11
from anyio.abc import ByteStream

from statecast.live import Request
from statecast.live.messages import Headers

_LONGEST_HEAD = 256 * 1024  # Browsers send every cookie of every application on loopback.


class Wire:
    def __init__(self, stream: ByteStream) -> None:
        self.stream = stream
        self._http = h11.Connection(h11.SERVER, _LONGEST_HEAD)
        self._has_body = True

    async def request(self) -> Request | None:
        """The next one. None once the connection is over."""
        if self._http.our_state is h11.DONE and self._http.their_state is h11.DONE:
            self._http.start_next_cycle()
        if self._http.our_state is not h11.IDLE or not isinstance(head := await self._event(), h11.Request):
            return None
        if self._http.they_are_waiting_for_100_continue:
            await self._send(h11.InformationalResponse(status_code=100, headers=[]))
        data = bytearray()
        while isinstance(event := await self._event(), h11.Data):
            data += event.data
        self._has_body = head.method != b"HEAD"
        headers = tuple((name.decode(), value.decode("latin-1")) for name, value in head.headers)
        return Request(head.method.decode(), head.target.decode(), headers, bytes(data))

    async def start(self, status: int, headers: Headers) -> None:
        event = h11.InformationalResponse if status < 200 else h11.Response
        reason = HTTPStatus(status).phrase if status in set(HTTPStatus) else ""
        encoded = [(name.encode("latin-1"), value.encode("latin-1", "replace")) for name, value in headers]
        self._has_body &= status not in (204, 304)
        await self._send(event(status_code=status, headers=encoded, reason=reason))

    async def write(self, data: bytes) -> None:
        if data and self._has_body:
            await self._send(h11.Data(data))

    async def finish(self) -> None:
        await self._send(h11.EndOfMessage())

    async def refuse(self, status: int, reason: str) -> None:
        text = f"statecast record: {reason}\n".encode()
        kind = (("content-type", "text/plain; charset=utf-8"), ("x-content-type-options", "nosniff"))
        await self.start(status, (*kind, ("content-length", str(len(text)))))
        await self.write(text)
        await self.finish()

    @property
    def unread(self) -> bytes:
        """What came behind the request that asked for an upgrade."""
        return self._http.trailing_data[0]

    async def _event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            data = b""
            with suppress(anyio.EndOfStream):
                data = await self.stream.receive()
            self._http.receive_data(data)
        return event

    async def _send(self, event: h11.Event) -> None:
        if data := self._http.send(event):
            await self.stream.send(data)
