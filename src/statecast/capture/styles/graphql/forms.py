"""Global ids and cursors: a plain value inside a fixed text, often in base64."""

from __future__ import annotations

import base64
import re
from collections.abc import Collection
from typing import NamedTuple

from statecast.values.words import UUID

_INNER = re.compile(rf"{UUID.pattern}|\d{{1,18}}", re.ASCII)
_BASE64 = re.compile(r"[A-Za-z0-9+/]{3,400}={0,2}")


class Form(NamedTuple):
    before: str
    after: str
    encoded: bool = False
    padded: bool = True

    def spell(self, value: str) -> str:
        text = self.before + value + self.after
        if not self.encoded:
            return text
        spelled = base64.b64encode(text.encode()).decode()
        return spelled if self.padded else spelled.rstrip("=")

    def read(self, spelled: str) -> str | None:
        text = _decoded(spelled) if self.encoded else spelled
        value = text.removeprefix(self.before).removesuffix(self.after)
        return value if value and self.spell(value) == spelled else None


def form_of(pairs: Collection[tuple[str, str]]) -> Form | None:
    """The one form that spells each value as the text beside it."""
    if not pairs:
        return None
    spelled, value = next(iter(pairs))
    padded = all(len(text) % 4 == 0 for text, _ in pairs)
    for encoded, text in (True, _decoded(spelled)), (False, spelled):
        for found in re.finditer(re.escape(value), text):
            form = Form(text[: found.start()], text[found.end() :], encoded, padded)
            if all(form.spell(inner) == outer for outer, inner in pairs):
                return form
    return None


def global_form(ids: Collection[str]) -> Form | None:
    """Of ids such as `gid://shop/Note/7` and the base64 of `Note:7`."""
    pairs = []
    for id_ in ids:
        text = _decoded(id_) or id_
        if not (inner := _INNER.findall(text)) or not re.search(r"[:/\[|]", text):
            return None
        pairs.append((id_, inner[-1]))
    return form_of(pairs)


def _decoded(spelled: str) -> str:
    """Empty unless it is the base64 of printable ASCII."""
    bare = spelled.rstrip("=")
    if not _BASE64.fullmatch(spelled) or len(bare) % 4 == 1:
        return ""
    text = base64.b64decode(bare + "==").decode("latin-1")
    return text if text.isascii() and text.isprintable() else ""
