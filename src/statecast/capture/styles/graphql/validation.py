"""Refuses a selection that goes beyond what the capture showed, by name, before anything is run."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.api import Api
from statecast.capture.styles.graphql.failures import is_error_name
from statecast.capture.styles.graphql.schema import Listing, Member, Root, Shape
from statecast.capture.styles.graphql.selections import TYPENAME, Field
from statecast.capture.styles.graphql.writes import Write
from statecast.errors import Refusal
from statecast.values import quoted

_MOST_NAMES = 40


def unknown(owner: str, kind: str, name: str, known: Iterable[str]) -> Refusal:
    names = sorted(known)
    near = get_close_matches(name[:100], names, 1)
    listed = ", ".join(names[:_MOST_NAMES]) + (", …" if names[_MOST_NAMES:] else "")
    advice = f" It shows {listed}." if names else ""
    hint = f" Did you mean {quoted(near[0])}?" if near else ""
    return Refusal("not_recorded", f"the capture shows no {kind} {quoted(name)} on {owner}.{hint}{advice}")


def applies(api: Api, shape: Shape, condition: str) -> bool:
    """Whether a fragment on a type is about objects of this shape. An unheard-of type may be one of its interfaces."""
    if condition in shape.typenames or condition in shape.applies:
        return True in shape.applies.get(condition, {True})
    return api.types.get(condition, shape) is shape and not is_error_name(condition)


def check_selection(api: Api, member: Member, selected: Field) -> None:
    shape = member.shape
    if (shape is None) != (not selected.fields):
        problem = "is a scalar and takes no selection" if shape is None else "needs a selection of its fields"
        raise Refusal("invalid_body", f"the field {quoted(selected.name)} {problem}.")
    for inner in selected.fields if shape else ():
        assert shape
        owner = shape
        if shape.is_mixed or selected.name == "node":
            owner = next((api.types[name] for name in inner.conditions if name in api.types), shape)
        if inner.name in ("", TYPENAME) or not all(applies(api, owner, name) for name in inner.conditions):
            continue
        if (known := owner.members.get(inner.name) or (shape.is_mixed and shape.members.get(inner.name))) in (
            None,
            False,
        ):
            raise unknown(owner.title, "field", inner.name, owner.members)
        assert known
        if known.listing:
            check_list_arguments(api, known.listing, inner)
        elif inner.arguments not in known.variants:
            recorded = ", ".join(quoted(dict(arguments), 100) for arguments in known.variants[:5])
            asked = f"{quoted(inner.name)} on {owner.title} with {quoted(dict(inner.arguments), 100)}"
            raise Refusal("not_recorded", f"the capture never asks for {asked}. It does with {recorded}.")
        check_selection(api, known, inner)


def check_list_arguments(api: Api, listing: Listing, selected: Field) -> None:
    """The lists of one schema page, filter and sort in the same words."""
    known = listing.arguments | api.list_arguments
    if "first" in known:
        known |= {"after", "last", "before"}
    for name, value in selected.arguments.items():
        if name not in known and value is not None and not (known and vocabulary.joined(name) in ("skip", "offset")):
            raise unknown(quoted(selected.name), "argument", name, known)


def check_write_arguments(root: Root, write: Write, selected: Field) -> None:
    """A new argument may set a field. Any other, such as `on_conflict`, could change what the mutation means."""
    known = {name for sent in root.member.variants for name in sent}
    for name, value in selected.arguments.items():
        sets_field = write.effect != "delete" and write.shape.member_for(name)
        if name not in known and value is not None and not sets_field and name not in vocabulary.ECHOES:
            raise unknown(quoted(root.name), "argument", name, known)
    if not selected.arguments and all(root.member.variants):
        raise Refusal("invalid_argument", f"{root.name} needs {' or '.join(sorted(known))}.")
