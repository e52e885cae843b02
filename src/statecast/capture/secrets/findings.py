"""What is looked for, and what a search gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

from statecast.values.pointers import Pointer

CURSOR = "cursor"
"""The kind of a finding that is no secret: the application handed the value out to fetch a further page with."""


@dataclass(frozen=True, slots=True)
class Policy:
    """What to replace."""

    credentials: bool = True
    fields: tuple[str, ...] = ()  # Names of the user's own, in any casing style. `*` stands for any text.
    personal: bool = False

    @classmethod
    def of(cls, fields: Sequence[str], *, credentials: bool = True, personal: bool = False) -> Self:
        """From a caller's options, where one name may stand for a list of one."""
        return cls(credentials, (fields,) if isinstance(fields, str) else tuple(fields), personal)


class Reach(IntEnum):
    NOWHERE = 0  # Suspect, and kept unless another finding shows the same value to be secret.
    HERE = 1  # Too common a text to be replaced anywhere else.
    VALUES = 2  # In every value, unless the application's paths use it as a word of their own.
    EVERYWHERE = 3  # In paths and member names too.


class Finding(NamedTuple):
    kind: str  # Such as "cookie".
    name: str
    value: str
    reach: Reach = Reach.EVERYWHERE
    # Stored tasks quote placeholders. So what every release has found is numbered first, and keeps its numbers.
    classic: bool = True
    personal: str = ""  # Such as "email address".
    place: Pointer = ()  # Of the text or number that holds the value, in what was searched.
