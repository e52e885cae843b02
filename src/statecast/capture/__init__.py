"""HAR files to records and routes, with secrets removed."""

from statecast.capture.exported import write_har
from statecast.capture.reading import read_capture
from statecast.capture.record import (
    Capture,
    Operation,
    Record,
    Route,
    blank_template,
    fill_template,
    match_template,
    parameters_of,
)

__all__ = [
    "Capture",
    "Operation",
    "Record",
    "Route",
    "blank_template",
    "fill_template",
    "match_template",
    "parameters_of",
    "read_capture",
    "write_har",
]
