"""The learner's word lists and thresholds. A habit of naming only proposes, and the capture decides."""

# What fields and routes are called

USUAL_IDENTITIES = ("id", "uid", "uuid", "key", "slug", "name")
OTHER_HANDLES = frozenset({"login", "username", "identifier", "code", "number", "pk", "guid", "handle"})
ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "pk"})
FILLERS = ID_WORDS | {"is", "has", "new", "at", "on"}
LIST_MEMBERS = frozenset({"data", "item", "result", "record", "hit", "row", "entry", "value", "content", "list"})
CREATE_WORDS = frozenset({"create", "add", "new", "insert", "register"})
DELETE_WORDS = frozenset({"delete", "remove", "destroy", "purge"})
GONE_WORDS = frozenset({"deleted", "removed", "destroyed"})
MODIFIED_WORDS = frozenset({"updated", "update", "modified", "changed", "edited", "mtime"})
MADE_WORDS = frozenset({"created", "creation", "create", "inserted", "joined", "ctime"})
LABELS = ("name", "title", "subject", "label", "login", "username", "slug")
UNIQUE_NAMES = ("name", "slug", "login", "username", "key", "code", "identifier", "handle", "email")
STOCK_VALUES = frozenset({"none", "null", "default", "unknown", "active", "open"})
COUNTING_WORDS = frozenset({"count", "total", "num", "number", "item", "n"})
STATUS_WORDS = frozenset({"state", "status", "stage", "closed", "deleted", "archived", "active", "hidden", "trashed"})
ENDING_WORDS = frozenset({"closed", "completed", "done", "finished", "resolved", "published", "archived", "deleted"})
AGGREGATE_WORDS = frozenset({"sum", "avg", "average", "mean", "max", "min"})
VERSION_WORDS = frozenset({"version", "revision", "rev", "etag"})
SECRET_WORDS = frozenset({"password", "secret", "token", "passphrase"})
SUMMARY_WORDS = frozenset({"stat", "statistic", "count", "search", "summary", "dashboard", "activity", "graphql"})
DIGEST_WORDS = frozenset({"hash", "checksum", "digest", "sha", "md", "fingerprint"})
REQUEST_WORDS = frozenset({"request", "trace", "took", "elapsed", "latency"})
TIMING_WORDS = REQUEST_WORDS | {"duration", "ms", "time"}
CLASH_WORDS = frozenset({"already", "exist", "unique", "duplicate", "taken", "conflict"})

# What a list's arguments and envelope are called

EXPANDING_WORDS = frozenset({"expand", "embed", "include", "with", "populate"})
PROJECTING_WORDS = frozenset({"field", "select", "column", "only", "projection", "attribute"})
PAGING = {
    **dict.fromkeys(("limit", "size", "perpage", "pagesize", "maxresults", "max", "top", "take", "count"), "limit"),
    **dict.fromkeys(("pagelimit", "pagelen", "itemsperpage", "maxitems", "rows"), "limit"),
    **dict.fromkeys(("offset", "start", "skip", "startat", "startindex", "pageoffset", "first", "from"), "offset"),
    **dict.fromkeys(("page", "pagenumber", "pagenum", "pageno", "pageindex", "p"), "page"),
    "end": "end",
}
AMBIGUOUS_PAGING = ("max", "count", "size", "start", "first", "from", "end", "p")  # These may as well be filters.
CURSOR_WORDS = frozenset({"token", "cursor", "after", "marker", "continue", "bookmark"})
SORT_WORDS = frozenset({"sort", "order", "ordering", "orderby", "sortby", "direction", "dir", "reverse", "desc", "asc"})
SEARCH_WORDS = frozenset({"q", "query", "search", "term", "keyword", "text", "filter", "pattern"})
FIELD_WORDS = frozenset({"where", "aggregate"})  # What follows these is a field, even one named `count`.
OPERATOR_WORDS = {
    **dict.fromkeys(("gte", "ge", "min", "from", "since"), "gte"),
    **dict.fromkeys(("lte", "le", "max", "until"), "lte"),
    **dict.fromkeys(("gt", "after"), "gt"),
    **dict.fromkeys(("lt", "before"), "lt"),
    **dict.fromkeys(("like", "ilike", "contains", "icontains", "containsi", "ic", "search", "pattern"), "contains"),
    **dict.fromkeys(("startswith", "istartswith", "prefix"), "starts"),
    **dict.fromkeys(("ne", "neq", "not", "exclude"), "ne"),
    **dict.fromkeys(("eq", "exact", "in", "any", "all"), "eq"),
}
OPERATOR_SIGNS = {
    **{f"{word}{mark}": test for word, test in OPERATOR_WORDS.items() if len(word) < 4 for mark in ".:"},
    "is.": "eq",
    "like.": "like",
    "ilike.": "like",
    ">=": "gte",
    "<=": "lte",
    ">": "gt",
    "<": "lt",
    "~": "contains",
    "!": "ne",
}
WILDCARDS = frozenset({"all", "any", "*"})
TOTAL_WORDS = frozenset({"total", "count", "num", "number", "size", "hit", "found", "length", "result"})
NEXT_WORDS = frozenset({"next", "more", "cursor", "continue", "after"})
PAGE_FIGURE_WORDS = (
    ({"pages"}, "the number of pages"),
    ({"page", "count"}, "the number of pages"),
    ({"last", "page"}, "the number of pages"),
    ({"next"}, "the next page's number"),
    ({"previous"}, "the previous page's number"),
    ({"prev"}, "the previous page's number"),
    ({"current", "page"}, "the page number"),
)

# What counts as evidence

ZONE_SPAN = 14 * 3600  # How far a time without a zone may be from UTC.
CLOCK_JITTER = 0.05  # In seconds.
RECEIPT_MEMBERS = 3  # An answer with more is an entity of its own, whose small id proves nothing.
SHORTEST_COPY = 8  # A shorter text may equal another by chance.
SHORTEST_TOKEN = 8
FAR_LARGER = 5  # So many times the largest accepted number is unlike the recorded ones.
OUTWEIGHING = 8  # So many accepted calls make one unexplained rejection an exception.
CALLER_STATUSES = (401, 403, 407, 429)  # These tell of the caller, not of the call.

# How far a search goes

GATE_ROUNDS = 3
LONGEST_TEMPLATE = 400
DEEPEST_FIELD = 5
MOST_ELEMENTS = 12  # Of an array that is explained place by place.
LOOK_AHEAD = 10  # In records after a write.
AGGREGATE_SAMPLES = 400
FORMULA_SAMPLES = 4
FORMULA_SIGHTINGS = 60
FORMULA_AMOUNTS = 10
COLUMN_SAMPLES = 40
MOST_LATER_READS = 100  # Each costs a pass over the collection. The gate checks the rest.
MOST_TRIALS = 16
MOST_NAMELESS = 16  # Of a route's arguments whose names suggest no role, only so many are tried on every field.
ESTIMATE_FOLDS = 6
ESTIMATE_RECORDS = 6000  # How many records the folds' models may learn from in all.
