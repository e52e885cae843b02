"""Finding the template that gives several strings at once."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

from statecast.learn import priors
from statecast.rules.facts import Source
from statecast.rules.fields import Template


def induce(texts: Sequence[str], values: Mapping[Source, Sequence[str]], free: Collection[Source]) -> Template | None:
    """`values` has each source's text beside each string. One that never varies is used only if it is `free`."""
    if any(len(text) > priors.LONGEST_TEMPLATE for text in texts):
        return None
    usable = [
        (source, found)
        for source, found in values.items()
        if (source in free or len(set(found)) > 1)
        and all(v and v in text for v, text in zip(found, texts, strict=True))
    ]
    usable.sort(key=lambda each: (len(set(each[1])) == 1, -len(each[1][0])))

    @cache
    def parse(offsets: tuple[int, ...]) -> tuple[str | Source, ...] | None:
        literal = ""
        while not all(offset == len(text) for offset, text in zip(offsets, texts, strict=True)):
            for source, found in usable:
                if all(map(_stands_at, texts, found, offsets)):
                    rest = parse(tuple(offset + len(value) for offset, value in zip(offsets, found, strict=True)))
                    if rest is not None:
                        return (literal, source, *rest) if literal else (source, *rest)
            characters = {text[offset : offset + 1] for offset, text in zip(offsets, texts, strict=True)}
            if len(characters) > 1:
                return None
            literal += characters.pop()
            offsets = tuple(offset + 1 for offset in offsets)
        return (literal,) if literal else ()

    pieces = parse((0,) * len(texts)) if usable else None
    return Template(pieces) if pieces and not all(isinstance(piece, str) for piece in pieces) else None


def _stands_at(text: str, value: str, offset: int) -> bool:
    """Whether `value` is a whole token of `text` there. A part of a dotted number, as in an address, is none."""
    if not text.startswith(value, offset):
        return False
    before, after = text[max(offset - 2, 0) : offset], text[offset + len(value) :][:2]
    dotted = value.isdigit() and any(side[1:].isdigit() and side[0] == "." for side in (before[::-1], after) if side)
    return not (before[-1:].isalnum() or after[:1].isalnum() or dotted)


def has_token(text: str, value: str) -> bool:
    offset = text.find(value) if value else -1
    while offset >= 0 and not _stands_at(text, value, offset):
        offset = text.find(value, offset + 1)
    return offset >= 0
