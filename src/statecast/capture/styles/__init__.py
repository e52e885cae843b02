"""The ways in which applications spell a call, each turned into a plain REST call and back.

Styles are layers, like middleware. When a capture is read, each row of STYLES sees the records that the rows before
it left, and either passes or fits: it rewrites the records that are in its style and keeps what it needs to know. The
learner sees only what comes out at the bottom. When serving, a request goes down through the same fitted layers, and
the reply comes back up. A layer hands on whatever is not in its style.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from statecast.capture.record import Record, Route
from statecast.capture.styles import (
    busters,
    cursors,
    forms,
    graphql,
    idempotency,
    jsonrpc,
    links,
    misses,
    moves,
    odata,
    overrides,
    patches,
    preconditions,
    preferences,
    redirects,
    selectors,
    trpc,
)
from statecast.capture.styles.layer import Behind, Fit, Fitted, Reply, Request, Style

__all__ = ["STYLES", "Behind", "Fitted", "Reply", "Request", "Style", "dressed", "fit_styles", "spell"]

# From the wire inwards.
STYLES: tuple[Fit, ...] = (
    busters.fit,
    moves.fit,
    # These decide which route a call is on.
    graphql.fit,
    jsonrpc.fit,
    trpc.fit,
    overrides.fit,
    odata.fit,
    # These leave it there.
    forms.fit,
    redirects.fit,
    preferences.fit,
    misses.fit,
    idempotency.fit,
    preconditions.fit,
    patches.fit,
    selectors.fit,
    cursors.fit,
    links.fit,
)


def fit_styles(wire: Sequence[Record], skipped: Counter[str]) -> tuple[tuple[Style, ...], Sequence[Record]]:
    """The styles that these records are in, and the plain records."""
    styles, records = [], wire
    for fit in STYLES:
        if fitted := fit(records, skipped):
            styles.append(fitted.style)
            records = list(_in_turn(fitted.records))
    return tuple(styles), records


def dressed(styles: Sequence[Style], route: Route) -> Route:
    """A plain route with the arguments that its callers have."""
    for style in reversed(styles):
        route = style.dress(route)
    return route


def spell(styles: Sequence[Style], request: Request) -> Request:
    """A plain request as the application's own client would send it."""
    for style in reversed(styles):
        request = style.spell(request)
    return request._replace(operation=None)


def _in_turn(records: Sequence[Record]) -> Iterator[Record]:
    """The calls of one exchange share out its time, so that they follow each other and do not overlap."""
    for (_, start, end), group in groupby(records, key=lambda record: (record.ordinal, record.start, record.end)):
        calls = list(group)
        if len(calls) == 1:
            yield calls[0]
            continue
        share = max((end - start) / len(calls), 1e-5)
        for number, call in enumerate(calls):
            yield replace(call, start=start + number * share, end=start + (number + 0.9) * share)
