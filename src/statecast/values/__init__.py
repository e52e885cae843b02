"""JSON values: equality, admission, pointers, clocks and words."""

from statecast.values.json import MISSING, Json, clone, flaw, kind_of, quoted, same, text_of
from statecast.values.pointers import Pointer, at, format_pointer, leaves, nodes, parse_pointer, put, spread

__all__ = [
    "MISSING",
    "Json",
    "Pointer",
    "at",
    "clone",
    "flaw",
    "format_pointer",
    "kind_of",
    "leaves",
    "nodes",
    "parse_pointer",
    "put",
    "quoted",
    "same",
    "spread",
    "text_of",
]
