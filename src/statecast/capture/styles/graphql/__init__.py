"""GraphQL, as a plain API with one collection for each type.

An operation says itself what to answer with, so no two need look alike, and a route for each would teach the learner
nothing. This style takes the answers apart instead, into the entities that they show.

Fitting (`fitting`) reads each root field as a call (`exchanges`), and finds the types (`inference`), the entities
(`sightings`), their relations (`layout`) and what each mutation does (`effects`). `transcript` then writes down what
a REST client would have seen: `GET /graphql/notes`, `PATCH /graphql/notes/7`. Each entity has only the fields that
were asked for at the time, so these routes are sparse. All behaviour is learned from them, and checked by the gate.

Serving (`execution`) runs each root field as such calls, and follows ids to whatever the selection asks for
(`rendering`). Filters, orders and pages are applied here, because their arguments spell out what they mean.
"""

from collections import Counter
from collections.abc import Sequence

from statecast.capture.record import Record
from statecast.capture.styles.graphql.envelope import is_graphql
from statecast.capture.styles.layer import Fitted


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    if not (paths := list(dict.fromkeys(record.path for record in records if is_graphql(record)))):
        return None
    from statecast.capture.styles.graphql.style import fit_paths

    return fit_paths(paths, records, skipped)
