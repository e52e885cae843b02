"""The words that GraphQL schemas have in common. They propose a reading, and the capture decides."""

from statecast.values.words import singular, words

Noun = tuple[str, ...]


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


IDENTITIES = ("id", "documentId", "_id", "uuid", "uid", "guid", "ID", "Id", "rowId", "databaseId", "nodeId", "pk")
HANDLES = ("slug", "key", "code", "handle", "login", "username", "number", "name", "email")
ID_WORDS = _set("id ids uuid uid guid pk")

CREATES = _set("create insert add new register submit post make open start place save upsert")
UPDATES = _set("update edit patch modify change set save put")
DELETES = _set("delete remove destroy drop purge erase")
CHANGES = _set("updated modified changed edited")
SESSIONS = _set("login logout signin signout authenticate token session")
# Of a root field's name, the words that do not say what it is about.
NOISE = _set("get all list find fetch one many by pk id ids connection collection feed page paginated search my query")
BULK = _set("many bulk batch multiple")
SELVES = _set("me viewer self current my whoami")

# Members that only hold what the field above them is about.
HOLDERS = _set("node edge item data result record row entry hit value object list returning collection doc content")
COUNTS = _set("count total aggregate meta size num affected")
# Arguments that only wrap the values of a write.
WRAPPERS = _set("input data object set patch record value change payload attribute field dto param arg update create")
# Arguments whose members are changes to values, not new ones.
EDITS = _set("inc increment dec decrement append prepend push pull add remove delete unset conflict")
LINKS = ("set", "connect")
PREPOSITIONS = _set("to from for of on in")
ECHOES = _set("clientMutationId")

FILTERS = _set("where filter filters condition conditions criteria")
OPTIONS = _set("options pagination paging page params args input query")
PAGING = {
    **dict.fromkeys(_set("first limit take pagesize perpage size top max maxresults"), "limit"),
    **dict.fromkeys(_set("skip offset start"), "offset"),
    **dict.fromkeys(_set("page pagenumber pageno currentpage"), "page"),
    **dict.fromkeys(_set("after cursor nexttoken pagetoken aftercursor"), "after"),
    "last": "last",
    "before": "before",
}
SORTS = _set("sort sortby order orderby ordering sorting sortkey sortfield orderfield orderings")
DIRECTIONS = _set("direction sortorder sortdirection orderdirection dir order reverse")

# By their words run together. Those that begin with "i" and are not "in" or "is" ignore case.
OPERATORS = {
    **dict.fromkeys(_set("eq equals equalto is exact"), "eq"),
    **dict.fromkeys(_set("ne neq noteq notequalto notequals isnot not"), "ne"),
    **dict.fromkeys(_set("gt greaterthan after"), "gt"),
    **dict.fromkeys(_set("gte ge greaterthanorequalto greaterthanequal"), "gte"),
    **dict.fromkeys(_set("lt lessthan before"), "lt"),
    **dict.fromkeys(_set("lte le lessthanorequalto lessthanequal"), "lte"),
    **dict.fromkeys(_set("in oneof"), "in"),
    **dict.fromkeys(_set("nin notin"), "nin"),
    **dict.fromkeys(_set("contains includes"), "contains"),
    **dict.fromkeys(_set("notcontains ncontains notincludes"), "lacks"),
    **dict.fromkeys(_set("startswith beginswith"), "starts"),
    **dict.fromkeys(_set("isnull null"), "null"),
    **dict.fromkeys(_set("notnull nnull exists"), "present"),
    "endswith": "ends",
    "like": "like",
}
IGNORING_CASE = ("insensitive", "ignorecase", "i")

ERROR_WORDS = _set("error failure failed problem exception invalid forbidden unauthorized conflict")
SUCCESS_FLAGS = _set("success succeeded successful ok")


def joined(name: str) -> str:
    """The same for `order_by`, `orderBy` and `ORDER_BY`."""
    return "".join(words(name))


def singulars(name: str) -> Noun:
    return tuple(singular(word) for word in words(name))


def noun_in(name: str) -> Noun:
    """What a query's name is about: `allNotes`, `noteBySlug` and `notes_by_pk` all give "note"."""
    said = singulars(name)
    if "by" in said[1:]:
        said = said[: said.index("by", 1)]
    return tuple(word for word in said if word not in NOISE) or said[-1:]


def without_id(name: str) -> Noun:
    """`tagIds`, `tag_id` and `tags` all give "tag"."""
    return tuple(word for word in singulars(name) if word not in ID_WORDS)


def is_id_name(name: str) -> bool:
    return name in IDENTITIES or not ID_WORDS.isdisjoint(words(name)[-1:])


def camel(noun: Noun) -> str:
    return noun[0] + "".join(word.capitalize() for word in noun[1:])


def plural(noun: Noun) -> str:
    text = camel(noun)
    if text.endswith("y") and text[-2:-1] not in "aeiou":
        return text[:-1] + "ies"
    return text + ("es" if text.endswith(("s", "x", "ch", "sh")) else "s")


def mentions(name: Noun, noun: Noun) -> bool:
    return any(name[start : start + len(noun)] == noun for start in range(len(name)))
