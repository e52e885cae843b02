"""The one client, with its guards: the origin, the deadline, rate limits, the budget and writes of unknown outcome."""

import re
import ssl
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import cache
from urllib.parse import quote

import anyio
import httpx2

from statecast import limits
from statecast.errors import UsageError
from statecast.live import credentials
from statecast.live.address import Address, parse_headers
from statecast.live.journal import Journal
from statecast.live.messages import Exchange, Headers, Request, header
from statecast.live.secrets import Secrets
from statecast.values import Json

DEADLINE = 30.0  # Seconds, for a whole answer.
_LONGEST_WAIT = 300.0  # For one call, over all its tries, when the application says how long.
_FIRST_WAIT = 0.25
_USUAL_HEADERS = {"accept": "application/json", "accept-encoding": "gzip, deflate", "user-agent": "statecast"}


class LiveError(UsageError):
    """A call cannot be sent, or its answer cannot be used. The message names the call, and no secret."""


class NoAnswer(LiveError):
    """No whole answer came. `exchange` is set for a write that may have happened all the same."""

    def __init__(self, message: str, exchange: Exchange | None = None) -> None:
        super().__init__(message)
        self.exchange = exchange


class OutOfBudget(LiveError):
    """All the calls that were allowed have been sent."""


class Client:
    def __init__(
        self,
        url: str,
        headers: Sequence[str] = (),
        *,
        max_calls: int | None = None,
        patience: float = 10.0,
        secrets: Secrets | None = None,
        notify: Callable[[str], None] = lambda _: None,
        option: str = "--live",
    ) -> None:
        """`headers` are lines as --header takes them. `patience` is how many seconds to wait out a 429 that does not
        say how long. `notify` is told of each wait."""
        self.address = Address.parse(url, option)
        self.origin = self.address.origin
        self.headers = parse_headers(headers)
        self.secrets = secrets or Secrets()
        self.journal: Journal | None = None
        self.calls, self.max_calls = 0, max_calls
        self._patience, self._notify = patience, notify
        self._credentials = credentials.for_display(self.headers)
        self._unknown: set[tuple[str, str, bytes]] = set()

    def record_in(self, journal: Journal) -> None:
        """Add each exchange to `journal`. Those that it has count against the budget, and as sent."""
        self.journal = journal
        journal.hide_also(self.headers)
        self.calls += len(journal.exchanges)
        self._unknown |= {_identity(old.request) for old in journal.exchanges if old.is_unknown_write}

    def hide(self, value: Json) -> Json:
        """`value` as it may be shown."""
        return self.secrets.hide(self._credentials.hide(value))

    def send(self, request: Request) -> Exchange:
        """The application's answer, after any rate limit has passed. Raises LiveError."""
        request = replace(request, url=self.address.prefixed(self._local(request)))
        if _identity(request) in self._unknown:
            raise LiveError(f"{self._name(request)} is not sent again: it got no answer before, and may have happened")
        waited = 0.0
        while (exchange := self._attempt(request)).status == 429 or _asks_to_come_back(exchange):
            asked = _retry_after(exchange.headers)
            wait = max(_FIRST_WAIT, waited) if asked is None else max(asked, _FIRST_WAIT, waited / 4)
            if waited + wait > (self._patience if asked is None else _LONGEST_WAIT):
                cause = f"after {waited:.0f} s" if asked is None else f"and asks for {waited + wait:.0f} s of waiting"
                raise LiveError(f"{self._name(request)}: the application answers {exchange.status} {cause}")
            self._notify(f"the application answers {exchange.status}; waiting {wait:.3g} s")
            time.sleep(wait)
            waited += wait
        self._keep(exchange)
        return exchange

    async def fetch(self, request: Request) -> Exchange:
        """One try, with the deadline and no other guard but the origin's. Raises NoAnswer."""
        sent = replace(request, headers=tuple((_USUAL_HEADERS | dict(request.headers) | dict(self.headers)).items()))
        started, clock = time.time(), time.perf_counter()
        try:
            with anyio.fail_after(DEADLINE):
                async with self.open(sent) as response:
                    data = await _read(response)
        except (TimeoutError, httpx2.HTTPError, _Unreadable) as error:
            unanswered = Exchange(self.origin, sent, started, time.perf_counter() - clock)
            may_have_happened = request.may_write and not isinstance(error, httpx2.ConnectError)
            doubt = ". It may have happened all the same" if may_have_happened else ""
            message = f"{self._name(request)}: {self.origin} {self.hide(failure_of(error))}{doubt}"
            raise NoAnswer(message, unanswered if may_have_happened else None) from None
        seconds = time.perf_counter() - clock
        return Exchange(self.origin, sent, started, seconds, response.status_code, headers_of(response), data)

    @asynccontextmanager
    async def open(self, request: Request, body: AsyncIterator[bytes] | None = None) -> AsyncIterator[httpx2.Response]:
        """The answer as a stream, with no deadline but for connecting. `body` stands in for `request.data`."""
        target = quote(self._local(request), safe="!$%&'()*+,/:;=?@[]~|{}^`\\", errors="replace").encode()
        headers = [(name.encode(), value.encode("latin-1", "replace")) for name, value in request.headers]
        options = {"target": target, "timeout": {"connect": DEADLINE}}
        message = httpx2.Request(
            request.method, self.origin, headers=headers, content=body or request.data or None, extensions=options
        )
        # A connection for each call: on a reused one, a write can be lost without either side knowing.
        async with httpx2.AsyncHTTPTransport(verify=tls_context(), trust_env=False) as transport:
            response = await transport.handle_async_request(message)
            response.request = message
            yield response

    def _attempt(self, request: Request) -> Exchange:
        if self.max_calls is not None and self.calls >= self.max_calls:
            raise OutOfBudget(f"the budget of {self.max_calls:,} calls is spent")
        self.calls += 1
        started = time.time()
        try:
            return anyio.run(self.fetch, request)
        except NoAnswer as failure:
            if failure.exchange:
                self._keep(failure.exchange)
            raise
        except KeyboardInterrupt:
            if request.may_write:
                self._keep(Exchange(self.origin, request, started, time.time() - started))
            raise

    def _keep(self, exchange: Exchange) -> None:
        self.secrets.learn_exchange(exchange)
        if exchange.is_unknown_write:
            self._unknown.add(_identity(exchange.request))
        if self.journal:
            self.journal.add(exchange)

    def _local(self, request: Request) -> str:
        if (local := self.address.local(request.url)) is None:
            raise LiveError(f"{request.method} was not sent: give a path, or a URL on {self.origin}")
        return local

    def _name(self, request: Request) -> str:
        return f"{request.method} {self.hide(request.path)}"


class _Unreadable(Exception):
    pass


@cache
def tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()


def headers_of(response: httpx2.Response) -> Headers:
    return tuple((name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in response.headers.raw)


def is_decoded(response: httpx2.Response) -> bool:
    """Whether the answer is plain, or compressed in a way that was asked for."""
    codecs = {codec.lower() for codec in response.headers.get_list("content-encoding", split_commas=True)}
    return codecs <= {"", "identity", "gzip", "deflate"}


def failure_of(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"did not answer in full within {DEADLINE:g} s"
    if isinstance(error, _Unreadable):
        return str(error)
    if isinstance(error, httpx2.DecodingError):
        return "sent an answer whose Content-Encoding cannot be undone"
    # The parser's messages go on to quote the bytes at fault, which may be anything.
    cause = re.split(r":? (?:bytearray\()?b['\"]", str(error))[0].rstrip(".")
    return f"did not answer: {cause or type(error).__name__}"


async def _read(response: httpx2.Response) -> bytes:
    if not is_decoded(response):
        raise _Unreadable("sent an answer in a Content-Encoding that was not asked for")
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > limits.RESPONSE_BODY:
            raise _Unreadable(f"sent an answer past the limit of {limits.RESPONSE_BODY // limits.MIB} MiB")
    return bytes(data)


def _identity(request: Request) -> tuple[str, str, bytes]:
    return request.method, request.url, request.data


def _asks_to_come_back(exchange: Exchange) -> bool:
    """A 503 does not say that nothing was done, so only a read is tried again."""
    return exchange.status == 503 and not exchange.request.may_write and _retry_after(exchange.headers) is not None


def _retry_after(headers: Headers) -> float | None:
    text = header(headers, "retry-after").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    return None
