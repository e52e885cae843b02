"""Finding the secrets in a capture. `redaction` replaces them.

Two things give a secret away. Its *name* does, be that a member's, a header's, the other half of a pair or the left of
an assignment in some text: `names` says what a name claims, and the weaker the claim, the more the value itself must
look like a secret. Or its *form* does, wherever it stands: `forms` lists those.

Each `Finding` has a reach. A token is replaced wherever it occurs, but the password `admin` only where it stands as a
password, because the user of that name is no secret. What is merely suspect reaches nowhere, and `kept` reports it.
"""

from statecast.capture.secrets.findings import CURSOR, Finding, Policy, Reach
from statecast.capture.secrets.forms import JWT
from statecast.capture.secrets.headers import find_in_headers
from statecast.capture.secrets.members import Search, find_in_body
from statecast.capture.secrets.text import find_in_text

__all__ = ["CURSOR", "JWT", "Finding", "Policy", "Reach", "Search", "find_in_body", "find_in_headers", "find_in_text"]
