"""JSON text from a client or a file, read so that no number is rounded in silence."""

import json
import math
from decimal import Decimal

from statecast.values import Json


def parse(data: bytes) -> Json:
    """Raises ValueError. A number that a float cannot hold is read as NaN, which the core refuses with its pointer."""
    try:
        # Each call of the object hook lets another thread run, which a parser wholly in C would not.
        return json.loads(data, parse_float=_exact, object_hook=lambda members: members)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _exact(spelling: str) -> float:
    number = float(spelling)
    try:
        return number if Decimal(repr(number)) == Decimal(spelling) else math.nan
    except ArithmeticError:
        return math.nan
