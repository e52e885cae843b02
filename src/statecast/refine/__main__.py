"""The folder's commands: `./check`, `./try` and `./send`."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from statecast import engine
from statecast.capture import Route
from statecast.capture.styles import Request
from statecast.engine.calls import plain_call
from statecast.environment.answer import answer_of
from statecast.environment.arguments import url_call
from statecast.environment.parameters import takes_body
from statecast.errors import Refusal, StatecastError, UsageError
from statecast.refine import experiments
from statecast.refine.check import check
from statecast.refine.folder import Folder
from statecast.refine.readable import compact
from statecast.rules.facts import Call
from statecast.rulesfile import learn_with
from statecast.values import Json

_CALLS = "such as 'GET /things?page=2' or 'POST /things {\"name\": \"a\"}'; with none, one on each line of input"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="statecast.refine")
    parser.add_argument("folder", type=Path)
    commands = parser.add_subparsers(dest="command", required=True)
    release = "score and show the reads that were kept back, though routes are left to write"
    commands.add_parser("check", prog="./check").add_argument("--release", action="store_true", help=release)
    for name in ("try", "send"):
        commands.add_parser(name, prog=f"./{name}").add_argument("calls", metavar="CALL", nargs="*", help=_CALLS)
    options = parser.parse_args(arguments)
    try:
        folder = Folder(options.folder)
        if options.command == "check":
            outcome = check(folder, options.release)
            print(outcome.text, end="")
            return 0 if outcome.passes else 1
        calls = [_parsed(line) for line in options.calls or sys.stdin if line.strip()]
        for line in _tried(folder, calls) if options.command == "try" else experiments.send(folder, calls, _warn):
            print(line, flush=True)
    except StatecastError as error:
        _warn(str(error))
        return 2
    return 0


def _warn(text: str) -> None:
    print(f"statecast: {text}", file=sys.stderr)


def _parsed(line: str) -> tuple[str, str, Json]:
    try:
        method, url, *body = line.split(maxsplit=2)
        return method.upper(), url, json.loads(body[0]) if body else None
    except ValueError:
        raise UsageError(
            f"{compact(line)} is no call: write METHOD URL [JSON] as one argument, with %20 for a space"
        ) from None


def _tried(folder: Folder, calls: list[tuple[str, str, Json]]) -> Iterator[str]:
    """Plain calls, as records.txt has them. The rules need not pass the gate yet."""
    model = learn_with(folder.source(), folder.capture(), False)[0].model
    state = model.start
    for method, url, body in calls:
        try:
            call = _plain(model.capture.routes, Request.to(method, url, body))
            if call is None or not model.serves(call.tool):
                raise Refusal("unknown_route", "no served route fits it.")
            route = model.routes[call.tool]
            result, state = engine.answer(model, state, url_call(route, takes_body(route), call))
        except Refusal as refusal:
            yield f"{method} {url} -> refused: {refusal}"
            continue
        answer = answer_of(result)
        guessed = "the whole outcome, status included" if "" in answer.uncertain else compact(answer.uncertain)
        notes = f"\n  uncertain: {guessed}" * bool(answer.uncertain) + "\n  stale" * answer.stale
        shown = compact(answer.body) if answer.is_json or answer.body is not None else "with no body"
        yield f"{method} {url} -> {answer.status} {shown}{notes}"


def _plain(routes: Sequence[Route], request: Request) -> Call | None:
    """An operation is found by its plain path alone."""
    names = dict.fromkeys([None, *(route.operation.name for route in routes if route.operation)])
    return next(filter(None, (plain_call(routes, request._replace(operation=name)) for name in names)), None)


if __name__ == "__main__":
    sys.exit(main())
