"""The calls of one run: its budget, its journal, and noticing when the login or the application is gone."""

import time
from collections.abc import Callable

from statecast.explore.operations import Operation
from statecast.live import Client, Exchange, Journal, LiveError, NoAnswer, OutOfBudget, Request
from statecast.live.messages import media_type

_TICK = 1.0
_SETTLING = 0.4  # Seconds for work that was only accepted.
_STRIDE = 100  # Calls between two lines of progress.


class LostAccess(LiveError):
    """Calls that worked, or should, are turned away."""


class Session:
    def __init__(self, client: Client, journal: Journal, say: Callable[[str], None]) -> None:
        self.client, self.journal, self.say = client, journal, say
        self.reserve: Callable[[], int] = lambda: 0  # The calls that tidying up will need.
        self.doubts: list[str] = []  # Writes that may have happened.
        self._fresh: dict[Request, Exchange] = {}  # Read since the last write.
        self._witness: Request | None = None  # A read that works for as long as the login does.
        self._vouched: set[tuple[Operation, int]] = set()
        self._last_write = -_TICK
        client.record_in(journal)

    @property
    def remaining(self) -> int:
        return (self.client.max_calls or 0) - self.client.calls - self.reserve()

    def afford(self, calls: int) -> None:
        if self.remaining < calls:
            raise OutOfBudget(f"the budget of {self.client.max_calls:,} calls is spent")

    def read(
        self, operation: Operation, request: Request, *, on_trial: bool = False, again: bool = False
    ) -> Exchange | None:
        """A read `on_trial` is only a guess, and is kept in the capture if it finds data."""
        if operation.skipped:
            return None
        if again or request not in self._fresh:
            if (exchange := self._send(operation, request, is_kept=not on_trial)) is None:
                return None
            if on_trial and has_data(exchange):
                self.journal.add(exchange)
            if has_data(exchange) and not operation.references and request.method == "GET":
                self._witness = request if operation.lists else self._witness or request
            self._fresh[request] = exchange
        return self._fresh[request]

    def write(self, operation: Operation, request: Request) -> Exchange | None:
        """None when its outcome is unknown. The operation is then not called again."""
        if operation.skipped:
            return None
        exchange = self._send(operation, request, is_kept=True)
        if not (exchange and 400 <= exchange.status < 500):
            self._fresh.clear()
            self._last_write = time.monotonic()
        if exchange and exchange.status == 202:
            time.sleep(_SETTLING)
        return exchange

    def let_the_clock_turn(self) -> None:
        """In one second with the write before, a write would seem to stamp nothing."""
        time.sleep(max(0, self._last_write + _TICK - time.monotonic()))

    def _send(self, operation: Operation, request: Request, *, is_kept: bool) -> Exchange | None:
        self.afford(1)
        name = f"{request.method} {self.client.hide(request.path)}"
        try:
            exchange = self._call(request, is_kept=is_kept)
        except (NoAnswer, KeyboardInterrupt) as failure:
            if operation.writes and getattr(failure, "exchange", True):
                self.doubts.append(name)
            if isinstance(failure, KeyboardInterrupt) or not self._is_alive():
                raise
            self._give_up(operation, str(failure))
            return None
        if operation.writes and exchange.is_unknown_write:
            self.doubts.append(name)
        if exchange.status in (502, 503, 504) and not self._is_alive():
            raise NoAnswer(f"{name}: {self.client.origin} answers {exchange.status}, and no longer serves reads")
        if operation.writes and exchange.is_unknown_write:
            self._give_up(operation, f"{name} was answered by a gateway, and may have happened all the same")
            return None
        if accepted(exchange):
            operation.paths.add(exchange.request.path)
        if _turns_away(exchange):
            self._check_access(operation, exchange, name)
        return exchange

    def _call(self, request: Request, *, is_kept: bool) -> Exchange:
        self.client.journal = self.journal if is_kept else None
        exchange = self.client.send(request)
        if self.client.calls % _STRIDE == 0:
            self.say(f"{self.client.calls:,} of at most {self.client.max_calls:,} calls sent")
        return exchange

    def _give_up(self, operation: Operation, reason: str) -> None:
        operation.skipped = "a call of it got no answer"
        self.say(f"{reason}. {operation} is not called again")

    def _is_alive(self) -> bool:
        try:
            return self._witness is not None and self._call(self._witness, is_kept=False).status < 500
        except NoAnswer:
            return False

    def _check_access(self, operation: Operation, exchange: Exchange, name: str) -> None:
        """A 403 may only be this call's, so a read that worked before is asked."""
        has_worked = bool(operation.paths) or (operation.model.is_recorded and operation.model.succeeded)
        if exchange.status == 401 and has_worked:
            is_lost = True
        elif self._witness is None:
            is_lost = has_worked and operation.lists and not operation.references
        elif (operation, exchange.status) in self._vouched and not operation.paths:
            return
        else:
            is_lost = not has_data(self._call(self._witness, is_kept=False))
        if is_lost:
            cause = "The login has expired or is wrong" if self.client.headers else "The application wants a login"
            answer = f"answers {exchange.status}" if exchange.status != 200 else "answers with a page"
            raise LostAccess(f"{name} {answer}. {cause}: give one that works with --header")
        self._vouched.add((operation, exchange.status))


def accepted(exchange: Exchange | None) -> bool:
    """Some protocols report a failure inside a 200, and a form reports a success with a redirect."""
    if exchange is None:
        return False
    body = exchange.body if isinstance(exchange.body, dict) else {}
    has_failed = bool(body.get("errors") and not body.get("data")) or ("jsonrpc" in body and "error" in body)
    is_redirect = exchange.status in (302, 303) and exchange.request.method != "GET"
    return (exchange.succeeded or is_redirect) and not has_failed and body.get("ok") is not False


def has_data(exchange: Exchange | None) -> bool:
    return exchange is not None and accepted(exchange) and isinstance(exchange.body, dict | list)


def _turns_away(exchange: Exchange) -> bool:
    is_page = exchange.succeeded and media_type(exchange.headers) == "text/html" and len(exchange.data or b"") > 200
    return exchange.status in (401, 403, 302, 303, 307, 419, 440) or is_page
