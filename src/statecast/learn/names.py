"""What a name suggests about its field or route."""

import re
from functools import lru_cache

from statecast.capture import Capture, Route
from statecast.gate.taint import segments_of
from statecast.learn import priors
from statecast.values.words import stems, words


@lru_cache(maxsize=16384)
def identity_rank(name: object) -> int:
    """Lower for a name that is likelier to be an identity."""
    parts = words(str(name))
    if len(parts) == 1 and parts[0] in priors.USUAL_IDENTITIES:
        return priors.USUAL_IDENTITIES.index(parts[0])
    return len(priors.USUAL_IDENTITIES) + (
        0 if parts and parts[-1] in priors.ID_WORDS else 1 if priors.OTHER_HANDLES & set(parts) else 2
    )


@lru_cache(maxsize=16384)
def is_handle(name: object) -> bool:
    """Whether a field of this name may be what other entities know an entity by."""
    return identity_rank(name) < len(priors.USUAL_IDENTITIES) or str(name).lower() in priors.OTHER_HANDLES


@lru_cache(maxsize=16384)
def is_id_name(name: object) -> bool:
    return bool(stems(str(name)) & priors.ID_WORDS)


@lru_cache(maxsize=16384)
def says_modified(name: object) -> bool:
    return bool(stems(str(name)) & priors.MODIFIED_WORDS)


def says_made(name: object) -> bool:
    """Whether a field tells when or by whom its entity was made or changed."""
    return says_modified(name) or bool(stems(str(name)) & priors.MADE_WORDS)


@lru_cache(maxsize=16384)
def says_secret(name: object) -> bool:
    return bool(stems(str(name)) & priors.SECRET_WORDS)


@lru_cache(maxsize=16384)
def core(name: object) -> frozenset[str]:
    """The words that say what a name is about: `project_id`, `projects` and `new_project` all give "project"."""
    return stems(str(name)) - priors.FILLERS or stems(str(name))


@lru_cache(maxsize=16384)
def nested(a: object, b: object) -> bool:
    """Whether one name says all that the other does."""
    ours, theirs = core(a), core(b)
    return bool(ours and theirs) and (ours <= theirs or theirs <= ours or f"{a}es" == b or f"{b}es" == a)


def literals(template: str) -> list[str]:
    return [segment for segment in segments_of(template) if "{" not in segment]


@lru_cache(maxsize=16384)
def noun(template: str) -> str:
    return (literals(template) or [""])[-1]


def mask_of(route: Route) -> str | None:
    """The argument of an update that names the members to take, such as `updateMask`."""
    return next((name for name in route.query.values() if "mask" in words(name) and route.method != "POST"), None)


def root_of(capture: Capture, path: str) -> str:
    """The segment after the API's base path."""
    return segments_of(path.removeprefix(capture.base_path))[0]


def says_slug(name: object) -> bool:
    return "slug" in str(name).lower()


def innermost(name: object) -> str:
    """The last named part of a query key such as `filter[order][0]`."""
    parts = [part for part in re.split(r"[][]", str(name)) if part and not part.isdigit()]
    return parts[-1] if parts else ""
