"""JSON text from a client or a file, read so that no number is rounded in silence."""

import json
import math
from decimal import Decimal

from statecast.state import effort
from statecast.values import Json


def parse(data: bytes) -> Json:
    """Raises ValueError. A number that a float cannot hold is read as NaN, which the core refuses with its pointer."""
    try:
        return json.loads(data, parse_float=_exact, object_hook=_pausing)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _pausing(members: dict[str, Json]) -> dict[str, Json]:
    """Each call lets another thread run, which a parser wholly in C would not."""
    effort.spend()
    return members


def _exact(spelling: str) -> float:
    number = float(spelling)
    try:
        return number if Decimal(repr(number)) == Decimal(spelling) else math.nan
    except ArithmeticError:
        return math.nan
