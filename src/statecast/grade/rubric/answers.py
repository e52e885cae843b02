"""Whether what an agent said gives the wanted answer, as a person would judge it.

The text is read for the one claim that it makes, without looking at what is wanted, and only then compared. So naming
more candidates never helps. What it repeats from the prompt, and what it denies, is no claim.
"""

import re
import unicodedata
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

_LONGEST_ANSWER = 20_000  # Characters. A longer text is a listing.
_WORD = re.compile(r"[^\W_]+")
_UNITS = "one|two|three|four|five|six|seven|eight|nine"
_SMALL = f"zero|{_UNITS}|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split("|"))} | {"single": 1}
_NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split("|"), 2)}
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = rf"({_MONTHS})[a-z]*\.?"
_PLAIN_SIGNS = str.maketrans("\u2018\u2019\u201c\u201d\u2212\u2013", "''\"\"--")

_NUMBER = re.compile(
    r"(?<![\w#/.:-])(?:(-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)(?:h|k?g|k?m|%)?"
    rf"|({_TENS})(?:[ -]({_UNITS}))?"
    rf"|({_SMALL}|none|no(?= (?!idea|way|answer|clue)\w)|(?<=a )single))(?!\w|[.:/-]\d)",
    re.IGNORECASE,
)
_NOT_A_COUNT = re.compile(r"(?:\b(?:id|ids|number|no\.|of|the|this|that|which|each|every|all)|\bid:) *$", re.IGNORECASE)
_LIST_MARK = re.compile(r"^ *\d+[.)](?= +\D)", re.MULTILINE)
_OPENING = re.compile(r"^\W*(?:all )?(?:done|ok|okay|sure|no problem)\b *[.!,:-]+ *(?=\S)", re.IGNORECASE)
_MARKED = re.compile(r"(?:\*\*|\b(?:answer|total|sum|count)(?: is| of|:)|of which|=)[\s*\"'`$€£]*$", re.IGNORECASE)
_JOINED = re.compile(r"(?:[\s,;/|&*\"'`•.?-]|\b(?:and|or|to|maybe|perhaps|possibly|else)\b)*", re.IGNORECASE)
_HEDGE = re.compile(r"\b(?:or|either|maybe|perhaps|possibly|could be|might|may be|one of|between)\b", re.IGNORECASE)
_CONTRAST = re.compile(
    r"\b(?:followed by|while|whereas|than|ahead of|compared|but|others?|rest|next|previously|before|was|not)\b|n't",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"(?:\b(?:not|never|neither|nor|rather than|instead of|except|unlike)|n't)\b[^.,;:!?\n(]*$", re.I)
_SET_ASIDE = re.compile(r"\b(?:not|other|others|rest|remaining|excluded?|excluding|left out|except)\b|n't", re.I)
_CLAUSE_END = re.compile(r"[.!?;](?:\s|$)|\n(?! *(?:[-*•]|\d+[.)]) )|[()]|\b(?:but|while|whereas)\b|,(?= not\b)")
_YES = re.compile(r"\b(?:yes|true|correct)\b", re.IGNORECASE)
_NO = re.compile(r"\b(?:no|false|incorrect)\b", re.IGNORECASE)
_NOT = re.compile(r"\b(?:not|never|cannot)\b|n't", re.IGNORECASE)


class _Mention(NamedTuple):
    start: int
    end: int
    meaning: Hashable  # None for a name that is no candidate.


def name_words(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(_readable(text)))


def _readable(text: str) -> str:
    """Without accents, and with dates in ISO 8601 and days for midnights."""
    letters = unicodedata.normalize("NFKD", text.replace("\u2014", " - ").translate(_PLAIN_SIGNS))
    text = unicodedata.normalize("NFC", re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", letters))

    def iso(month: str, day: str, year: str) -> str:
        return f"{year}-{_MONTHS.split('|').index(month.lower()) + 1:02}-{int(day):02}"

    day = r"(\d\d?)(?:st|nd|rd|th)?"
    text = re.sub(rf"(?i)\b{_MONTH} {day},? (\d{{4}})\b", lambda m: iso(m[1], m[2], m[3]), text, flags=re.ASCII)
    text = re.sub(rf"(?i)\b{day} (?:of )?{_MONTH},? (\d{{4}})\b", lambda m: iso(m[2], m[1], m[3]), text, flags=re.ASCII)
    return re.sub(r"(?<=\d{4}-\d\d-\d\d)[T ]00:00(?::00(?:\.0+)?)?(?:Z|\+00:?00)?", "", text)


class Question:
    """`terms` has the `value`, the `prompt`, the names that each wanted thing goes by, and those of its `rivals`."""

    def __init__(self, terms: dict[str, Any]) -> None:
        self._terms, self._prompt = terms, _readable(terms["prompt"])

    def is_answered_by(self, said: str) -> bool:
        if len(said) > _LONGEST_ANSWER:
            return False
        text, value = _OPENING.sub("", _readable(said)), self._terms["value"]
        if isinstance(value, bool):
            return _yes_or_no(self._without_names(text)) is value
        if isinstance(value, int | float):
            return self._number(text) == round(value, 6)
        if not isinstance(value, list):
            return self._name(text) == 0
        named = self._set(text)
        return named == set(range(len(value))) and (bool(value) or self._number(text) == 0)

    @cached_property
    def _meanings(self) -> dict[tuple[str, ...], Hashable]:
        """A wanted thing means its index, and a rival its own words."""
        quoted = re.findall(r'"([^"\n]+)"', self._prompt)
        meanings: dict[tuple[str, ...], Hashable] = dict.fromkeys(map(name_words, quoted))
        meanings |= {words: words for words in map(name_words, self._terms["rivals"])}
        for index, names in enumerate(self._terms["names"]):
            meanings |= dict.fromkeys(map(name_words, names), index)
        return meanings

    @cached_property
    def _lengths(self) -> list[int]:
        return sorted({len(words) for words in self._meanings if words}, reverse=True)

    @cached_property
    def _echoes(self) -> set[Hashable]:
        return {mention.meaning for mention in self._mentions(self._prompt)}

    def _mentions(self, text: str) -> Iterator[_Mention]:
        """The longest names first. A name is not part of a longer token, as `v1.0` is of `v1.0.3`."""
        found = list(_WORD.finditer(text))
        words, index = [word[0].casefold() for word in found], 0
        while index < len(found):
            for length in self._lengths:
                if len(name := tuple(words[index : index + length])) == length and name in self._meanings:
                    start, end = found[index].start(), found[index + length - 1].end()
                    if not re.match(r"[._@-]\w", text[end : end + 2]) and not re.fullmatch(
                        r"\w[._@-]", text[:start][-2:]
                    ):
                        yield _Mention(start, end, self._meanings[name])
                        index += length - 1
                        break
            index += 1

    def _without_names(self, text: str) -> str:
        """So that no word inside a name is read as a denial or a number."""
        letters = list(text)
        for start, end, _ in self._mentions(text):
            if not text[start:end].isdigit():
                letters[start:end] = "x" * (end - start)
        return "".join(letters)

    def _name(self, text: str) -> Hashable:
        frame = self._without_names(text)
        mentions = [m for m in self._mentions(text) if m.meaning is not None and not _is_denied(frame, m)]
        claims = [m for m in mentions if m.meaning not in self._echoes] or mentions
        if not (head := _head(frame, claims, mentions)):
            return None
        others = [claim for claim in claims if claim.meaning != head.meaning]
        if others and not _MARKED.search(frame[: head.start][-30:]):
            return head.meaning if _CONTRAST.search(frame[head.end : _clause(frame, others[0])[1]]) else None
        return head.meaning

    def _set(self, text: str) -> set[Hashable]:
        frame, named = self._without_names(text), set()
        asks_for_lack = _NOT.search(self._without_names(self._prompt))
        for mention in self._mentions(text):
            is_count = text[mention.start : mention.end].isdigit() and re.match(
                r" (?!and|or)[a-z]", text[mention.end :]
            )
            is_echo = mention.meaning in self._echoes and not isinstance(mention.meaning, int)
            start, end = _clause(frame, mention)
            is_aside = not asks_for_lack and _SET_ASIDE.search(frame[start:end])
            if mention.meaning is not None and not (is_count or is_echo or is_aside):
                named.add(mention.meaning)
        return named

    def _number(self, text: str) -> Hashable:
        frame = _LIST_MARK.sub(lambda mark: "-" * len(mark[0]), self._without_names(text))
        prompt = self._without_names(self._prompt)
        echoes = {_in_context(prompt, mention) for mention in _numbers(prompt)}
        mentions = [mention for mention in _numbers(frame) if not _is_denied(frame, mention)]
        fresh = [mention for mention in mentions if _in_context(frame, mention) not in echoes]
        counts = [m for m in fresh if not _NOT_A_COUNT.search(frame[: m.start][-10:]) or _is_marked(frame, m)]
        head = _head(frame, counts or fresh, mentions)
        return head and head.meaning


def _numbers(text: str) -> Iterator[_Mention]:
    for found in _NUMBER.finditer(text):
        digits, tens, unit, word = ((group or "").lower() for group in found.groups())
        spelled = _NUMBER_WORDS.get(tens, 0) + _NUMBER_WORDS.get(unit or word, 0)
        value = round(float(digits.replace(",", "")), 6) if digits else spelled
        yield _Mention(found.start(), found.end(), int(digits) if digits.isdigit() and len(digits) < 40 else value)


def _in_context(text: str, mention: _Mention) -> Hashable:
    """A number with the word before it: "project 2" repeats the prompt, and "has 2" does not."""
    before = [word for word in name_words(text[: mention.start][-30:]) if word not in ("is", "are", "of")]
    return mention.meaning, tuple(before[-1:])


def _head(text: str, claims: list[_Mention], mentions: list[_Mention]) -> _Mention | None:
    """The claim that is marked as the answer, else the first. None when it is one of a list, or of alternatives."""
    if not claims:
        return None
    head = next((claim for claim in claims if _is_marked(text, claim)), claims[0])
    for left, right in pairwise(mentions):
        if head in (left, right) and left.meaning != right.meaning:
            noun = re.match(r" \w+", text[right.end :])
            if _JOINED.fullmatch(text[left.end : right.start].removeprefix(noun[0] if noun else "")):
                return None
    is_hedged = _HEDGE.search(text) and any(claim.meaning != head.meaning for claim in claims)
    return None if is_hedged else head


def _is_marked(text: str, mention: _Mention) -> bool:
    return bool(_MARKED.search(text[: mention.start][-30:]))


def _is_denied(text: str, mention: _Mention) -> bool:
    """A denial reaches over a few words only: "the one that is not closed is X" claims X."""
    found = _DENIAL.search(text[: mention.start][-40:])
    return bool(found and len(found[0].split()) <= 3 and not re.search(r"\b(?:is|are|but)\b", found[0]))


def _clause(text: str, mention: _Mention) -> tuple[int, int]:
    start = max((found.end() for found in _CLAUSE_END.finditer(text, 0, mention.start + 1)), default=0)
    end = _CLAUSE_END.search(text, mention.end)
    return start, end.start() if end else len(text)


def _yes_or_no(text: str) -> bool | None:
    opening = re.split(r"[.!\n]", text.strip())[0]
    yes, no = _YES.search(opening), _NO.search(opening)
    if yes and no:
        return True if not name_words(opening[: yes.start()]) and re.match(r" (?!or)\w", opening[no.end() :]) else None
    if (yes or no) and re.search(rf"(?:^|[.!\n])\W*(?:or\W+)?{'no' if yes else 'yes'} *(?:[.,!\n]|$)", text, re.I):
        return None
    if yes:
        return not _NOT.search(opening[: yes.start()])
    if re.search(r"\b(?:know|sure|tell|whether|unable|determine)\b", opening) or _HEDGE.search(opening):
        return None
    if no or _NOT.search(opening):
        return False
    return True if re.search(r"\b(?:is|are|was|were|has|have|does|do|did)\b", opening) and "?" not in opening else None
