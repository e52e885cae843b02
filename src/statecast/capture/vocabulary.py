"""The habits of HTTP APIs in naming things. None of it belongs to one application."""

import re
from functools import lru_cache

from statecast.values.words import UUID, singular, words


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


LOOKUPS = word_set(
    "search query filter count list lookup find get fetch describe retrieve browse select aggregate autocomplete "
    "suggest exists preview validate paginate scroll recommend"
)
WRITES = word_set(
    "create add insert new update edit modify patch put set save saved store upsert replace delete remove destroy "
    "clear purge drop reset rename move copy clone duplicate merge import upload send submit publish unpublish "
    "archive unarchive restore enable disable start stop pause resume cancel approve reject close reopen assign "
    "mark toggle register deregister unregister revoke increment decrement lock unlock"
)
_FIXED = word_set(
    "all bulk batch settings config configuration preferences stats statistics status summary info meta metadata "
    "schema health version export history recent options login logout password reorder sort unread"
)
_ALIASES = word_set("me self my mine current latest")
_VERBS = LOOKUPS | WRITES | {"bulk", "batch"}

IDENTITIES = ("id", "uid", "uuid", "key", "slug", "name", "number", "username", "login", "identifier", "code", "email")
"""The names of fields that identify an entity, likeliest first."""

_DESCRIPTIONS = word_set(
    "type kind object class category status state action method operation op event mode view format message msg "
    "detail error result resource role scope visibility typename permission level"
)
_VERSION = re.compile(r"v\d{1,3}(?:[._]\d+)*(?:(?:alpha|beta)\d*)?|\d{1,2}\.\d{1,2}", re.IGNORECASE | re.ASCII)
_GENERATED = re.compile(rf"-?\d+|{UUID.pattern}|(?=.*\d)[0-9a-fA-F]{{12,}}|[0-9a-f]{{24,}}|\d{{4}}-\d\d-\d\d(?:T.*)?")
_NEVER_LITERAL = re.compile(r"[^\w.~$@:;=*()-]|.@|[-_:]\d+$|^\d+[-_][a-z]+-", re.ASCII)
_DIGIT_SWITCH = re.compile(r"(?=[A-Za-z]\d|\d[A-Za-z])")
_GIBBERISH = re.compile(r"(?=[a-z0-9]{12,}$).*[b-df-hj-np-tv-xz]{5}", re.IGNORECASE)
_WORDS = re.compile(r"[_$@.]?[A-Za-z]+\d?(?:[-_][A-Za-z]+\d?)*")


def is_version(segment: str) -> bool:
    return bool(_VERSION.fullmatch(segment))


def is_api_marker(segment: str) -> bool:
    """Whether a base path may end here."""
    return segment.lower() in ("api", "apis", "_api", "rest") or is_version(segment)


def is_generated(segment: str) -> bool:
    """An integer, a UUID, a long hex string or a date."""
    return bool(_GENERATED.fullmatch(segment))


@lru_cache(maxsize=4096)
def is_value(segment: str) -> bool:
    """Whether its spelling alone shows that no programmer named a route so."""
    if is_generated(segment) or _NEVER_LITERAL.search(segment):
        return True
    switches = len(_DIGIT_SWITCH.findall(segment))
    return len(segment) >= 8 and (switches >= 4 or (switches >= 2 and bool(_GIBBERISH.match(segment))))


@lru_cache(maxsize=4096)
def is_wordlike(segment: str) -> bool:
    return bool(_WORDS.fullmatch(segment))


@lru_cache(maxsize=4096)
def is_fixed(segment: str) -> bool:
    """A version, or a word that names an operation or a singleton."""
    if not is_wordlike(segment):
        return not segment or segment in ("-", "~", "*") or is_version(segment)
    parts = words(segment)
    return is_api_marker(segment) or segment[0] in "_$@." or parts[0] in _VERBS or (_FIXED | _ALIASES).issuperset(parts)


def is_fixed_word(segment: str) -> bool:
    """Fixed even where an answer repeats it, unlike `new-york` or `batch_size`, which only start as operations do."""
    return is_fixed(segment) and (not is_wordlike(segment) or (len(words(segment)) == 1 and segment[0].isalpha()))


def is_reserved(segment: str) -> bool:
    """APIs mark their own words so, as in `/books/_search`, where users' names stand beside them."""
    return segment.startswith("_") and segment[1:2].isalpha()


def is_alias(segment: str) -> bool:
    return segment.lower() in _ALIASES


def leads_to_names(segment: str) -> bool:
    """Whether what follows it is named by the API's authors, although it is a plural."""
    return segment.lower() in ("actions", "relationships", "relations", "commands", "enumerations", "settings")


def is_plural(segment: str) -> bool:
    return is_wordlike(segment) and singular(segment.lower()) != segment.lower()


@lru_cache(maxsize=4096)
def may_identify(field: str) -> bool:
    """False for a field that says what something is, not which one."""
    parts = words(field)
    return bool(parts) and singular(parts[-1]) not in _DESCRIPTIONS


def is_identity(field: str) -> bool:
    return identity_rank(field) < len(IDENTITIES)


def suggests_identity(field: str) -> bool:
    """An identity's name, or one that ends in it, such as `db_name`."""
    return identity_rank(field) < 2 * len(IDENTITIES)


@lru_cache(maxsize=4096)
def identity_rank(field: str) -> int:
    """Lower for a likelier identity."""
    parts = words(field)
    if "".join(parts) in IDENTITIES:
        return IDENTITIES.index("".join(parts))
    return len(IDENTITIES) + (IDENTITIES.index(parts[-1]) if parts and parts[-1] in IDENTITIES else len(IDENTITIES))
