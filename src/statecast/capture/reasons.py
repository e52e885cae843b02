"""Why a record is left out, or why its body cannot be used. These are the keys of `Capture.skipped`."""

from statecast import limits

MALFORMED = "malformed entry"
NOT_HTTP = "not HTTP"
OTHER_ORIGIN = "other origin"
OTHER_METHOD = "preflight or other method"
PAGE_OR_ASSET = "page or asset"
REPEAT = "repeated entry"
UNANSWERED = "no answer"
REDIRECT = "redirect"
CACHED = "answered from a cache"
LOST_PAGE = "page whose place in its list is unknown"
MALFORMED_CALL = "malformed procedure call"

NOT_SAVED = "body not saved"
TRUNCATED = "body truncated"
NOT_JSON = "body is not JSON"
BINARY = "body is not text"
COMPRESSED = "body still compressed with {}"
UPLOAD = "body uploads a file"
INEXACT = "body has an inexact number"
PROTO = "body has a __proto__ member"
SURROGATE = "body has a lone surrogate"
TOO_DEEP = f"body nested past the limit of {limits.NESTING} levels"
LARGE_ANSWER = f"body past the limit of {limits.RESPONSE_BODY // limits.MIB} MiB"
LARGE_REQUEST = f"body past the limit of {limits.REQUEST_BODY // limits.KIB} KiB"
MANY_FIELDS = f"form past the limit of {limits.FORM_FIELDS} fields"

# The keys of `Capture.unmodelled`.
SOCKET = "WebSocket"
STREAM = "event stream"
DOWNLOAD = "file download"
FILE_UPLOAD = "file upload"
OTHER_API = "JSON from another origin"


class Unusable(Exception):
    """Carries one of these reasons to the place that counts it. It never leaves this package."""
