"""Names and tokens: how to split, compare and recognise them."""

import re
from functools import lru_cache

UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SERIAL = re.compile(r"([A-Za-z]{0,10}[-_]?)(\d{1,19})", re.ASCII)
_EMPTY_WORDS = frozenset({"id", "uid", "uuid", "is", "has", "at", "on", "by", "to", "of", "api", "json"})
_PLURALS = (
    ("ies", "y"),
    ("elves", "elf"),
    ("sses", "ss"),
    ("uses", "us"),
    ("xes", "x"),
    ("ches", "ch"),
    ("shes", "sh"),
)


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    """The lower-case words of a name in any casing style."""
    return tuple(word.lower() for word in _WORD.findall(name))


def singular(word: str) -> str:
    for plural, ending in _PLURALS:
        if word.endswith(plural):
            return word.removesuffix(plural) + ending
    return word if word.endswith(("ss", "us")) or len(word) < 3 else word.removesuffix("s")


@lru_cache(maxsize=8192)
def stems(name: str) -> frozenset[str]:
    """The words of a name in the singular, so that `tagIds` and `tags` meet."""
    return frozenset(singular(word) for word in words(name))


def slugify(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def looks_random(text: str) -> bool:
    """Whether a generator, not a person, is likely to have made `text`."""
    if len(text) < 8 or " " in text:
        return False
    switches = len(re.findall(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z])", text))
    return bool(UUID.fullmatch(text)) or switches >= 3


def split_serial(value: object) -> tuple[str | None, int] | None:
    """The prefix and the number of 7, "7" or "INV-7". An integer has the prefix None."""
    if isinstance(value, str):
        found = _SERIAL.fullmatch(value)
        return (found[1], int(found[2])) if found else None
    return (None, value) if isinstance(value, int) and not isinstance(value, bool) else None


def akin(a: object, b: object) -> bool:
    """Whether two names share a word that says what they are about, as `project_id` and `projects` do."""
    return bool((stems(str(a)) & stems(str(b))) - _EMPTY_WORDS)
