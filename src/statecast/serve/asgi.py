"""The little of a web framework that these routes need. A full one would double the cost of an /app read."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mcp import MCPError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from statecast import limits
from statecast.serve import rpc

Headers = Iterable[tuple[bytes, bytes]]
JSON = ((b"content-type", b"application/json"),)
TEXT = ((b"content-type", b"text/plain; charset=utf-8"), (b"x-content-type-options", b"nosniff"))


class Reply(NamedTuple):
    status: int
    headers: Headers = ()
    pieces: Sequence[bytes] = (b"",)  # A large body is never joined, since copying it would hold up the loop.

    async def send(self, send: Send) -> None:
        status, headers, pieces = self
        if status not in (204, 304):
            headers = [*headers, (b"content-length", b"%d" % sum(map(len, pieces)))]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        for piece in pieces[:-1]:
            await send({"type": "http.response.body", "body": piece, "more_body": True})
            if len(piece) > 16 * limits.KIB:
                await asyncio.sleep(0)
        await send({"type": "http.response.body", "body": pieces[-1]})


class Rejection(Exception):
    """An answer from statecast itself, not from the application."""

    def __init__(self, status: int, code: str, advice: str, headers: Headers = ()) -> None:
        super().__init__(status, code, advice, headers)
        self.status, self.code, self.advice, self.headers = status, code, advice, headers

    def reply(self, *, for_mcp: bool = False) -> Reply:
        text, headers = f"{self.code}: {self.advice}", [(b"statecast-refusal", self.code.encode()), *self.headers]
        if for_mcp:  # MCP clients show an error's text only in this form.
            return Reply(self.status, [*JSON, *headers], [rpc.error_reply(None, MCPError(-32000, text))])
        return Reply(self.status, [*TEXT, *headers], [text.encode(errors="replace"), b"\n"])


class TooLarge(Rejection):
    def __init__(self, limit: int) -> None:
        size = f"{limit // limits.MIB} MiB" if limit >= limits.MIB else f"{limit // limits.KIB} KiB"
        super().__init__(413, "resource_constraint", f"A request's body may be at most {size} here.")


def client_left() -> Rejection:
    return Rejection(400, "invalid_request", "The client left before its request was done, so nothing was changed.")


async def until_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def header(scope: Scope, name: bytes) -> bytes:
    return next((value for key, value in scope["headers"] if key == name), b"")


async def read_body(receive: Receive, limit: int) -> bytes:
    chunks, size = [], 0
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise client_left()
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size > limit:
            raise TooLarge(limit)
        if not message.get("more_body"):
            return b"".join(chunks)


async def reply_of(app: ASGIApp, scope: Scope, receive: Receive) -> Reply:
    """An application's whole response, as a value that can pass between processes."""
    messages: list[Message] = []

    async def keep(message: Message) -> None:
        messages.append(message)

    await app(scope, receive, keep)
    start, *rest = messages
    headers = [pair for pair in start["headers"] if pair[0] != b"content-length"]
    return Reply(start["status"], headers, [message.get("body", b"") for message in rest])


def receiver(body: bytes, then: Receive) -> Receive:
    """Gives a body that was read already, and after it whatever `then` does."""
    unread = [body]

    async def receive() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await then()

    return receive
