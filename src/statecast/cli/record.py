"""`statecast record`."""

import argparse
from pathlib import Path

from statecast.cli.loading import add_secret_options

HELP = "Record a capture through a proxy on loopback, which also reads back each write."
EXAMPLES = """\
  statecast record http://127.0.0.1:3000 --out capture.har     then use http://127.0.0.1:18764 in its place
  statecast record https://staging.example.com --out capture.har --port 8080 --append
"""
CAPTURES = None
_PORT = 18764


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", metavar="URL", help="the application's address")
    add("--out", metavar="FILE", type=Path, required=True, help="the HAR file to write")
    add("--port", metavar="N", type=int, default=_PORT, help=f"the proxy's port (default: {_PORT}; 0 for a free one)")
    add("--append", action="store_true", help="go on with a file that record wrote, even one that a crash cut short")
    add("--no-read-back", dest="read_back", action="store_false", help="send no GETs but the client's")
    add_secret_options(parser)


def run(options: argparse.Namespace) -> int:
    from statecast.capture.secrets import Policy
    from statecast.errors import UsageError
    from statecast.live import Client, Journal
    from statecast.record import record
    from statecast.serve.listeners import announce, bind, url_of

    if not 0 <= options.port <= 65535:
        raise UsageError("--port takes a number from 0 to 65535")
    client = Client(options.url, option="record")
    policy = Policy.of(options.secret_fields, personal=options.replace_personal)
    with bind("127.0.0.1", options.port) as listener:
        if client.origin.replace("localhost", "127.0.0.1") == url_of(listener):
            raise UsageError("--port is the application's own, and nothing else listens there: start the application")
        with Journal(options.out, resume=options.append, policy=policy) as journal:
            record(client, journal, listener, announce, read_back=options.read_back)
    return 0
