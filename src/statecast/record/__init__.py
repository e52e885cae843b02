"""`statecast record`: a reverse proxy on loopback that writes a capture as its user works.

`proxy` passes each call on and `mirror` swaps the two origins in what passes, so the client stays on the proxy. The
`Recorder` keeps the calls of the API, and holds a write's answer until it has read back what `readbacks` names: by the
time the client can act again, the evidence is in the file. The `Coach` learns from the file in the background, and says
what is confirmed and what to do next.
"""

import signal
import socket
from collections.abc import Callable

import anyio

from statecast.errors import UsageError
from statecast.live import Client, Journal
from statecast.record.coach import Coach
from statecast.record.proxy import Proxy
from statecast.record.recorder import Recorder
from statecast.serve.listeners import url_of

__all__ = ["record"]


def record(
    client: Client, journal: Journal, listener: socket.socket, say: Callable[[str], None], *, read_back: bool = True
) -> None:
    """Until SIGINT or SIGTERM. Raises UsageError when the file cannot be written."""
    coach = Coach(journal, say)
    proxy = Proxy(client, Recorder(client, journal, coach.notice, read_back=read_back), say)
    greeting = f"recording {client.origin} into {journal.path}. Use {url_of(listener)}{client.address.prefix}/"

    async def run() -> None:
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(proxy.serve, listener)
                tasks.start_soon(coach.follow)
                say(f"{greeting} in its place, and press Ctrl-C when you are done")
                await anext(signals)
                tasks.cancel_scope.cancel()

    try:
        anyio.run(run)
    except* UsageError as failures:
        failure: BaseException = failures
        while isinstance(failure, BaseExceptionGroup):
            failure = failure.exceptions[0]
        raise failure from None
    coach.sum_up()
