"""The real application, reached over HTTP by `compare --live`, `record`, `explore` and `refine --live`.

A `Client` is bound to one origin and sends one `Request` at a time. It follows no redirect, keeps no cookie and uses
no proxy, so credentials reach the named address alone. Whatever it cannot turn into a whole answer is a `LiveError`
that names the call. A write with no answer may or may not have happened, so the client never sends it again.

A `Journal` writes exchanges to a HAR file as they finish. The file is valid after each one, and holds no secret.
"""

from statecast.live.client import Client, LiveError, NoAnswer, OutOfBudget
from statecast.live.journal import Journal
from statecast.live.messages import Exchange, Request
from statecast.live.secrets import Secrets

__all__ = ["Client", "Exchange", "Journal", "LiveError", "NoAnswer", "OutOfBudget", "Request", "Secrets"]
