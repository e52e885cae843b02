"""What looks sensitive in a capture and was not replaced, for a person to check before sharing it."""

from collections.abc import Iterator

from statecast.capture.record import Capture
from statecast.capture.redaction import describe_place, find_in_record
from statecast.capture.secrets.findings import CURSOR, Finding, Policy, Reach
from statecast.capture.secrets.names import Claim, claim_of, is_mask, is_random, names_paging
from statecast.capture.secrets.placeholders import looks_replaced
from statecast.values import Json
from statecast.values.words import stems

_LONG = 24
# Names whose values are random and public.
_PUBLIC = frozenset(
    {"id", "uid", "uuid", "guid", "sha", "hash", "digest", "checksum", "etag", "commit", "revision", "rev", "version"}
    | {"url", "uri", "href", "path", "ref", "cursor", "fingerprint", "content", "public", "name", "md"}
)


def sensitive_kept(capture: Capture) -> list[str]:
    """The places, never the values."""
    places: dict[tuple[str, str], int] = {}
    for record in capture.records:
        for found in find_in_record(record, Policy(personal=True)):
            if _is_suspect(found, record.rejected) and not looks_replaced(found.value):
                places.setdefault((found.kind, found.name), record.ordinal)
        for side, body in (("request", record.body), ("response", record.answer)):
            for name in _names_of_random_text(body, ""):
                places.setdefault((f"random text in a {side} member", name), record.ordinal)
    return [describe_place(kind, name, ordinal) for (kind, name), ordinal in places.items()]


def _is_suspect(found: Finding, rejected: bool) -> bool:
    if found.reach is not Reach.NOWHERE:
        return found.kind != CURSOR
    return not (rejected or is_mask(found.value)) and claim_of(found.name) in (Claim.PASSWORD, Claim.TOKEN)


def _names_of_random_text(value: Json, name: str) -> Iterator[str]:
    if isinstance(value, dict):
        for inner, member in value.items():
            yield from _names_of_random_text(member, inner)
    elif isinstance(value, list):
        for element in value:
            yield from _names_of_random_text(element, name)
    elif isinstance(value, str) and _is_random_text(value) and not (stems(name) & _PUBLIC or names_paging(name)):
        yield name


def _is_random_text(text: str) -> bool:
    return len(text) >= _LONG and " " not in text and "://" not in text and is_random(text) and not looks_replaced(text)
