"""Secrets in a JSON value: under a name, below one, or as the value of a name-and-value pair."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from statecast.capture.secrets.findings import Finding, Policy, Reach
from statecast.capture.secrets.forms import find_forms, may_hold_form
from statecast.capture.secrets.headers import find_in_header, find_in_named_text, has_syntax_of_its_own
from statecast.capture.secrets.names import MARKERS, Claim, claim_below, claim_of, is_mask, is_word, judge, reach_of
from statecast.capture.secrets.personal import describes_person, find_personal, personal_kind
from statecast.capture.secrets.text import find_assignments
from statecast.values import Json
from statecast.values.pointers import Pointer
from statecast.values.words import singular, words

_PAIR_NAMES = frozenset(
    {"name", "key", "field", "header", "variable", "var", "param", "setting", "label", "type", "id", "k"}
)
_PAIR_VALUES = frozenset({"value", "val", "content", "default", "v"})
_SECRET_FLAGS = frozenset({"secret", "sensitive", "secure", "secured", "masked"})
_COMPLAINTS = frozenset({"error", "message", "validation", "violation", "label", "translation"})
_BOUND_VARIABLE = re.compile(r"\b(\w{1,100})\s*:\s*\$(\w+)")


class _Site(NamedTuple):
    """Where the search stands."""

    name: str = ""
    place: Pointer = ()
    claim: Claim | None = None
    chosen: bool = False  # By the user, under one of the policy's fields.
    complains: bool = False  # In a rejection, `"password": "too short"` is a message.
    of_person: bool = False


class Search:
    """One search, of values that are all of one `kind`, such as "request member"."""

    def __init__(self, policy: Policy, kind: str, *, rejected: bool = False) -> None:
        self._policy, self._kind, self._rejected = policy, kind, rejected
        self._answered = not kind.startswith(("request", "query"))
        self._found: list[Finding] = []
        self._in_texts: dict[tuple[object, ...], list[Finding]] = {}  # The items of a list repeat their texts.

    def run(self, value: Json, name: str = "") -> list[Finding]:
        self._found = []
        self._visit(value, self._enter(_Site(complains=self._rejected), name, ()))
        return self._found

    def _enter(self, outer: _Site, name: str, place: Pointer, *, of_person: bool = False) -> _Site:
        chosen = outer.chosen or bool(self._policy.fields and field_matching(self._policy.fields, name))
        complains = outer.complains or (self._answered and _role(name) in _COMPLAINTS)
        claim = claim_below(outer.claim, outer.name, name)
        return _Site(outer.name if outer.chosen else name, place, claim, chosen, complains, of_person)

    def _visit(self, value: Json, site: _Site) -> None:
        if isinstance(value, str):
            key = (value, site.name, *site[2:])
            if key not in self._in_texts:
                self._in_texts[key] = list(self._in_text(value, site))
            self._found += [found._replace(place=site.place) for found in self._in_texts[key]]
        elif isinstance(value, dict):
            self._in_object(value, site)
        elif isinstance(value, list):
            self._in_array(value, site)
        elif value is not None and not isinstance(value, bool):
            self._found += [found._replace(place=site.place) for found in self._in_number(value, site)]

    def _in_object(self, members: dict[str, Json], site: _Site) -> None:
        of_person = self._policy.personal and describes_person(members)
        for name, member in members.items():
            if len(name) > 5:
                self._found += self._in_name(name)
            if member is None or member == "" or isinstance(member, bool):
                continue
            inner = self._enter(site, name, (*site.place, name), of_person=of_person)
            self._visit(member, self._as_value_of_pair(members, inner) if _role(name) in _PAIR_VALUES else inner)
        if isinstance(members.get("query"), str) and isinstance(members.get("variables"), dict):
            self._in_variables(members["query"], members["variables"], site)

    def _in_variables(self, query: str, variables: dict[str, Json], site: _Site) -> None:
        """In GraphQL's `login(password: $p)`, the argument names the variable's value."""
        for argument, variable in _BOUND_VARIABLE.findall(query):
            inner = self._enter(site, argument, (*site.place, "variables", variable))
            if argument != variable and (inner.claim or inner.chosen):
                self._visit(variables.get(variable), inner)

    def _in_name(self, name: str) -> list[Finding]:
        key = (name,)
        if key not in self._in_texts:
            self._in_texts[key] = list(find_forms(name, self._kind)) if self._policy.credentials else []
            if self._policy.personal:
                self._in_texts[key] += find_personal(self._kind, "", name, of_person=False)
        return self._in_texts[key]

    def _as_value_of_pair(self, members: dict[str, Json], site: _Site) -> _Site:
        """`{"name": "DB_PASSWORD", "value": …}` says what `{"DB_PASSWORD": …}` does."""
        if "op" in members and isinstance(members.get("path"), str):  # A step of a JSON Patch.
            return self._enter(site, members["path"].rpartition("/")[2], site.place)
        named = site
        for name, member in members.items():
            if member is True and _role(name) in _SECRET_FLAGS:
                return site._replace(claim=Claim.PASSWORD)
            if isinstance(member, str) and len(member) <= 100 and _role(name) in _PAIR_NAMES:
                if member == "SecureString":
                    return site._replace(claim=Claim.PASSWORD)
                candidate = self._enter(site._replace(claim=None), member, site.place)
                if candidate.claim or candidate.chosen:
                    return candidate
                if named is site and not site.claim and _role(name) in ("name", "key"):
                    named = candidate
        return named

    def _in_array(self, elements: list[Json], site: _Site) -> None:
        before = None
        for position, element in enumerate(elements):
            inner = site._replace(place=(*site.place, position))
            # A header as `["X-Api-Key", …]`, or a command as `["--password", …]`.
            if isinstance(before, str) and isinstance(element, str) and not (site.claim or site.chosen):
                is_pair = len(elements) == 2 and len(site.place) > 0 and isinstance(site.place[-1], int)
                is_option = before.startswith("--") and "=" not in before and not element.startswith("-")
                if (is_pair or is_option) and len(before) <= 100:
                    inner = self._enter(site, before, inner.place)
            self._visit(element, inner)
            before = element

    def _in_text(self, text: str, site: _Site) -> Iterator[Finding]:
        policy, kind = self._policy, self._kind
        if policy.credentials:
            yield from self._credentials(text, site)
        if site.chosen and not is_mask(text):
            yield Finding(kind, site.name, text, reach_of(text), classic=False)
        elif policy.fields:
            yield from (found._replace(classic=False) for found in find_assignments(text, kind, self._claim_by_user))
        if policy.personal and not site.complains:
            yield from find_personal(kind, site.name, text, of_person=site.of_person)
        elif policy.personal:
            yield from find_personal(kind, "", text, of_person=False)

    def _credentials(self, text: str, site: _Site) -> Iterator[Finding]:
        claim = site.claim
        if claim and has_syntax_of_its_own(site.name.lower()) and (" " in text or "=" in text):
            for found in find_in_header(site.name.lower(), text):
                yield found._replace(kind=self._kind, name=site.name, classic=False)
            claim = None
        elif claim and site.complains and (" " in text or all(map(is_word, text.split("_")))):
            yield Finding(self._kind, site.name, text, Reach.NOWHERE)
            claim = None
        yield from find_in_named_text(self._kind, site.name, text, claim, answered=self._answered)

    def _in_number(self, number: float, site: _Site) -> Iterator[Finding]:
        if site.chosen:
            yield Finding(self._kind, site.name, str(number), Reach.HERE, classic=False)
        elif self._policy.credentials and site.claim is Claim.PASSWORD and isinstance(number, int):
            if claim_of(site.name) and (number > 999 or not self._answered):
                found = judge(self._kind, site.name, str(number), Claim.PASSWORD)
                yield found._replace(reach=min(found.reach, Reach.HERE), classic=False)
        elif self._policy.personal and isinstance(number, int) and number > 999:
            for found in find_personal(self._kind, site.name, str(number), of_person=False):
                if personal_kind(site.name):
                    yield found._replace(reach=Reach.HERE)

    def _claim_by_user(self, name: str) -> Claim | None:
        return Claim.PASSWORD if field_matching(self._policy.fields, name) else None


def find_in_body(
    value: Json, data: bytes, side: str, policy: Policy | None = None, *, rejected: bool = False
) -> list[Finding]:
    """`value` is the parsed body, and `data` its text, which is quicker to rule out."""
    policy = policy or Policy()
    if not (policy.fields or policy.personal or (policy.credentials and _has_marker(data))):
        return []
    search = Search(policy, f"{side} member", rejected=rejected)
    return search.run(data.decode(errors="replace") if value is None else value)


def _has_marker(data: bytes) -> bool:
    lowered = data.lower()
    if any(marker in lowered for marker in (*MARKERS, b"basic ", b"curl ", b"ticket=")):
        return True
    return (b"@" in data and b"://" in data) or may_hold_form(data.decode(errors="replace"))


@lru_cache(maxsize=8192)
def field_matching(fields: tuple[str, ...], name: str) -> str | None:
    """The first of the user's fields that `name` is, whole or as the last part of `user[ssn]` or `user.ssn`."""
    last = name.rstrip("]").replace("[", ".").rpartition(".")[2]
    for field in fields:
        if fnmatchcase(_plain(name), _plain(field)) or fnmatchcase(_plain(last), _plain(field)):
            return field
    return None


def _plain(name: str) -> str:
    return "".join(character for character in name.casefold() if character.isalnum() or character == "*")


@lru_cache(maxsize=8192)
def _role(name: str) -> str:
    return singular(words(name)[-1]) if words(name) else ""
