"""HAR files to records and routes, with secrets removed.

`reading` runs the steps: `files` and `entries` take out each producer's quirks, `selection` keeps the application's
API, `redaction` replaces secrets, `styles` turns each way to spell a call into the plain one, and `routes` groups the
records by template. Nothing above this package sees a HAR file or a credential. A record that cannot be used is
counted with its reason, and never dropped in silence.
"""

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
