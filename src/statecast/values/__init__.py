"""JSON values: equality, admission, pointers, clocks and words.

Everything else is built on these, and they know nothing of HTTP or entities. Python takes `True` for `1`, which JSON
does not, so values are compared with `same`.
"""

from statecast.values.json import MISSING, Json, clone, flaw, kind_of, quoted, same, text_of
from statecast.values.pointers import (
    ANY,
    Pointer,
    at,
    format_pointer,
    generalised,
    is_within,
    leaves,
    nodes,
    overlap,
    parse_pointer,
    put,
    spread,
)

__all__ = [
    "ANY",
    "MISSING",
    "Json",
    "Pointer",
    "at",
    "clone",
    "flaw",
    "format_pointer",
    "generalised",
    "is_within",
    "kind_of",
    "leaves",
    "nodes",
    "overlap",
    "parse_pointer",
    "put",
    "quoted",
    "same",
    "spread",
    "text_of",
]
