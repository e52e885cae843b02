"""Replacing secrets, as far as each one's finding reaches, by numbered placeholders of the same shape."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import orjson

from statecast.capture.entries import Entry
from statecast.capture.record import Record
from statecast.capture.secrets import CURSOR, Finding, Policy, Reach, Search, find_in_body
from statecast.capture.secrets.aliases import find_under_aliases
from statecast.capture.secrets.members import field_matching
from statecast.capture.secrets.names import Claim, claim_of
from statecast.capture.secrets.occurrences import Replacements, spellings
from statecast.capture.secrets.personal import EMAIL_ADDRESS, PERSON
from statecast.capture.secrets.placeholders import placeholder
from statecast.errors import UsageError
from statecast.values import Json, clone, quoted
from statecast.values.pointers import at
from statecast.values.words import words

__all__ = ["Policy", "Redactor", "describe_place", "find_in_record", "redactor_for"]

_OWN_ID = re.compile(rb'"(?i:_?id|uu?id)":"([^"]{6,64})"')
_TOKEN = re.compile(r"\w[\w@.-]*\w")
_ASSIGNED = r"""(?:(?<=[:=>"'\s])|(?<=%3[AD]))"""


class Redactor:
    """Learns every secret first, since a value may show up bare before a header gives it away.

    It may learn more later. A placeholder, once it was used, never changes.
    """

    def __init__(self, policy: Policy | None = None) -> None:
        self.policy = policy or Policy()
        self._secrets: dict[str, Finding] = {}  # By value, the finding that reaches furthest.
        self._unsettled: dict[str, None] = {}  # Those whose placeholder or reach is not yet in force.
        self._placeholders: dict[str, str] = {}
        self._count = 0
        self._in_names, self._in_paths, self._in_values = Replacements(), Replacements(), Replacements()
        self._has_local = False
        self._taken: set[str] = set()  # Texts that no placeholder may be.
        self._path_words: set[str] = set()
        self._cursors: set[str] = set()
        self._places: dict[tuple[str, str], int] = {}

    def learn(self, findings: Iterable[Finding], ordinal: int) -> None:
        for found in findings:
            kind, name, value = found[:3]
            if kind == CURSOR and value not in self._secrets:
                self._cursors.add(value)
            # A cursor comes back as `?token=`. Under any other name, it was a credential after all.
            is_cursor = kind == CURSOR or (value in self._cursors and words(name) == ("token",))
            if is_cursor or found.reach is Reach.NOWHERE:
                continue
            self._places.setdefault((kind, name), ordinal)
            known = self._secrets.get(value)
            if known is None or (found.reach, found.classic) > (known.reach, known.classic):
                self._secrets[value] = found
                self._unsettled.pop(value, None)
                self._unsettled[value] = None

    def learn_body(self, body: Json, side: str, ordinal: int = 0, *, rejected: bool = False) -> None:
        """`body` is parsed JSON or text, and `side` is "request" or "response"."""
        self.learn(find_in_body(body, orjson.dumps(body), side, self.policy, rejected=rejected), ordinal)

    def learn_path(self, path: str) -> None:
        """A plain password that is also a word of the application's paths is replaced only as a password."""
        self._path_words.update(path.split("/"))

    def reserve(self, texts: Iterable[str]) -> None:
        self._taken.update(texts)

    def places(self) -> tuple[str, ...]:
        return tuple(describe_place(kind, self.text(name), ordinal) for (kind, name), ordinal in self._places.items())

    def unused_fields(self) -> list[str]:
        names = {name for _, name in self._places}
        return [field for field in self.policy.fields if not any(field_matching((field,), name) for name in names)]

    def record(self, record: Record) -> Record:
        if not self._secrets:
            return record
        return replace(
            record,
            path=self.path(record.path),
            query=tuple((self._name(name), self.value(value, name)) for name, value in record.query),
            body=self.value(record.body),
            answer=self.value(record.answer),
            content_type=self._name(record.content_type),
            location=record.location and self.value(record.location),
            headers=self.value(dict(record.headers)),
            answer_headers=self.value(dict(record.answer_headers)),
        )

    def text(self, text: str) -> str:
        """Any text, such as a URL or a message. A plain password goes only where the text itself calls it one."""
        replaced: str = self.value(text)
        return replaced

    def path(self, path: str) -> str:
        self._settle()
        return self._in_paths.apply(path)

    def value(self, value: Json, name: str = "") -> Json:
        """A JSON value, which stands under `name`."""
        self._settle()
        if self._has_local:
            value = self._replace_local(value, name)
        if isinstance(value, dict | list) and not self._in_values.may_occur(orjson.dumps(value).decode()):
            return value
        return self._replace_all(value)

    def _name(self, name: str) -> str:
        self._settle()
        return self._in_names.apply(name)

    def _replace_all(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self._in_names.apply(name): self._replace_all(member) for name, member in value.items()}
        if isinstance(value, list):
            return [self._replace_all(element) for element in value]
        return self._in_values.apply(value) if isinstance(value, str) else value

    def _replace_local(self, value: Json, name: str) -> Json:
        """Finds again where the secrets stand that cannot be replaced by their text alone."""
        found = Search(self.policy, "request member").run(value, name)
        local = [finding for finding in found if finding.value in self._secrets and finding.kind != CURSOR]
        holder = [clone(value) if local else value]
        for finding in local:
            *parents, last = (0, *finding.place)
            parent = at(holder, tuple(parents))
            if finding.reach is not Reach.NOWHERE or _may_echo(finding):
                parent[last] = self._put(parent[last], finding)
        return holder[0]

    def _put(self, old: Json, found: Finding) -> Json:
        new = self._placeholders[found.value]
        if isinstance(old, int | float):
            return type(old)(re.sub(r"\D", "", new)[-18:]) if str(old) == found.value else old
        if not isinstance(old, str) or self._reach(found.value) is not Reach.HERE:
            return old
        if old in self._secrets:
            return self._placeholders[old]
        start = r"(?<!\w)" if found.personal else _ASSIGNED
        for spelling, spelled in spellings(found.value, new).items():
            old = re.sub(rf"{start}{re.escape(spelling)}(?!\w)", spelled.replace("\\", r"\\"), old)
        return old

    def _reach(self, value: str) -> Reach:
        found = self._secrets[value]
        is_path_word = found.reach is Reach.VALUES and not found.personal and value in self._path_words
        return Reach.HERE if is_path_word else found.reach

    def _settle(self) -> None:
        if not self._unsettled:
            return
        for value in sorted(self._unsettled, key=lambda value: not self._secrets[value].classic):
            found, reach = self._secrets[value], self._reach(value)
            new = self._placeholder(found)
            if reach is Reach.EVERYWHERE:
                self._in_names.add(value, new)
            if reach is Reach.EVERYWHERE or (reach is Reach.VALUES and found.personal):
                self._in_paths.add(value, new)
            if reach is not Reach.HERE:
                self._in_values.add(value, new)
            self._has_local |= reach is Reach.HERE or value.isdecimal()  # Digits may stand as a number too.
        self._unsettled.clear()

    def _placeholder(self, found: Finding) -> str:
        value = found.value
        if value not in self._placeholders:
            if found.personal in (EMAIL_ADDRESS, PERSON) and value != value.lower():
                # One person in any casing, since applications compare these without it.
                lower = self._placeholder(found._replace(value=value.lower()))
                self._placeholders[value] = lower.upper() if value.isupper() else lower.capitalize()
            else:
                self._placeholders[value] = self._fresh(found)
        return self._placeholders[value]

    def _fresh(self, found: Finding) -> str:
        while True:
            self._count += 1
            made = placeholder(found.value, self._count, found.personal, classic=found.classic)
            if made not in self._secrets and made.lower() not in self._taken:
                return made


def _may_echo(found: Finding) -> bool:
    """A value that is a password elsewhere is one under any name of a secret, though not under a mere `key`."""
    return claim_of(found.name) is not Claim.RANDOM


def redactor_for(entries: Sequence[Entry], records: Sequence[Record], policy: Policy) -> Redactor:
    """One that knows all of a capture's secrets.

    Entries that are left out count too: a token that another origin issued may come back in a kept answer.
    """
    redactor = Redactor(policy)
    if policy == Policy(credentials=False):
        return redactor
    if not policy.credentials:  # The records may hold the placeholders of an earlier redaction.
        for old in records:
            text = orjson.dumps([old.path, old.query, old.body, old.answer]).decode().lower()
            redactor.reserve(_TOKEN.findall(text))
    parsed = {record.ordinal: record for record in records}
    credentials_alone = Policy(policy.credentials)
    found: list[tuple[int, Finding]] = []
    for entry in entries:
        in_entry = list(entry.credentials) if policy.credentials else []
        if record := parsed.get(entry.ordinal):
            redactor.learn_path(record.path)
            in_entry += find_in_record(record, policy)
        for side, value, stored in (
            ("request", record and record.body, entry.request),
            ("response", record and record.answer, entry.response),
        ):
            if value is None and stored.data:
                in_entry += find_in_body(None, stored.data, side, credentials_alone)
        found += [(entry.ordinal, finding) for finding in in_entry if finding.reach is not Reach.NOWHERE]
    ids = _own_ids(records) if any(_may_be_reference(finding) for _, finding in found) else set()
    for ordinal, finding in found:
        if not (finding.value in ids and _may_be_reference(finding)):
            redactor.learn([finding], ordinal)
    if unused := redactor.unused_fields():
        raise UsageError(f"--secret-field {quoted(unused[0])} matches no member or query key that has a value")
    return redactor


def _may_be_reference(found: Finding) -> bool:
    return words(found.name)[-2:] in (("session", "id"), ("session", "ids")) and found.kind.endswith(("member", "key"))


def _own_ids(records: Sequence[Record]) -> set[str]:
    """A `session_id` that is some entity's `id` refers to a talk or a chat, and signs nobody in."""
    return {found.decode() for record in records for found in _OWN_ID.findall(orjson.dumps(record.answer))}


def find_in_record(record: Record, policy: Policy) -> Iterator[Finding]:
    for side, body in (("request", record.body), ("response", record.answer)):
        if body is not None:
            rejected = side == "response" and record.status >= 400
            yield from find_in_body(body, orjson.dumps(body), side, policy, rejected=rejected)
    yield from find_under_aliases(record, policy)
    in_query = Search(policy, "query key")
    for name, value in record.query:
        yield from in_query.run(value, name)
    if policy.personal or policy.fields:
        yield from Search(policy, "URL").run([record.path, record.location or ""])
        for headers in (record.headers, record.answer_headers):
            yield from Search(replace(policy, credentials=False), "header").run(dict(headers))


def describe_place(kind: str, name: str, ordinal: int) -> str:
    return f"{kind}{' ' + quoted(name) if name else ''}, first in record {ordinal}"
