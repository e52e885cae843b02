"""What the words of a route or a member say. They propose; the application's answers decide."""

import re

from statecast.capture.vocabulary import LOOKUPS, WRITES, is_api_marker, is_value, is_wordlike
from statecast.values.words import singular, words

Kind = tuple[str, ...]
"""The words for one kind of entity, in the singular: ("model", "version")."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


CREATES = _set("create add new insert register send")
DELETES = _set("delete remove destroy purge drop")
EDITS = _set("update edit modify patch save")
CHANGED = _set("updated update modified changed edited")
KEYS = _set("id uid uuid pk")
HANDLES = _set("name key slug username login identifier code handle sku")
NAMES = HANDLES | _set("title email label alias subject")
PEOPLE = _set("owner assignee assigned author creator reporter watcher reviewer member collaborator")
STATES = _set("status state stage")
CHOICES = STATES | _set("type kind role priority level mode visibility format permission currency language")
ACCESS = _set(
    "auth oauth login logout signin signout session password passwd secret token credential 2fa mfa otp totp "
    "apikey shutdown restart reboot upgrade"
)
"""A write that is about one of these may lock the explorer out."""
ACCESS_SETTINGS = ACCESS | _set(
    "user username email role admin active enabled disabled permission key tls ssl https cert host port address "
    "url proxy cors origin limit maintenance listen ldap smtp"
)
REACHES_OUT = _set("webhook hook mirror migrate proxy invite invitation federation activitypub")
"""The application would call some other server."""

_VERBS = LOOKUPS | WRITES | {"bulk", "batch", "all", "many", "one"}
_PARAMETER = re.compile(r"\{[^{}]*\}")


def terms(name: str) -> Kind:
    return tuple(singular(word) for word in words(name))


def is_plural(word: str) -> bool:
    return (
        is_wordlike(word) and singular(word.lower()) != word.lower() and not word.endswith(("alias", "sis", "canvas"))
    )


def literals(template: str) -> list[str]:
    """Its segments, with "" for each that holds a parameter."""
    segments = template.strip("/").removesuffix(".json").split("/")
    return ["" if _PARAMETER.search(segment) else segment for segment in segments]


def kind_at(segments: list[str]) -> Kind:
    """What the end of a path is about: its last plural, else its last noun, else what its last parameter names."""
    while segments:
        start = max((index + 1 for index, segment in enumerate(segments) if not segment), default=0)
        nouns = [noun for segment in segments[start:] if (noun := _noun(segment))]
        if plurals := [noun for noun in nouns if is_plural(noun[-1])]:
            return tuple(map(singular, plurals[-1]))
        if nouns:
            return nouns[-1]
        segments = segments[: max(start - 1, 0)]
    return ()


def _noun(segment: str) -> tuple[str, ...]:
    if is_api_marker(segment) or is_value(segment):
        return ()
    parts = words(segment)
    parts = parts[: parts.index("by")] if "by" in parts else parts
    return tuple(word for word in parts if word not in _VERBS)
