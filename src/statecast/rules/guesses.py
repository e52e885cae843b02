"""Rules that say of their own value that it is a guess."""

from __future__ import annotations

from dataclasses import dataclass

from statecast.errors import Refusal
from statecast.rules.facts import Facts, Rule
from statecast.values import MISSING, Json, same


@dataclass(frozen=True, slots=True)
class Guess(Rule):
    """The best rule at hand, which the capture refutes or does too little to confirm."""

    rule: Rule
    against: tuple[int, ...] = ()  # The ordinals of the records that no rule fits.

    def value(self, facts: Facts) -> Json:
        facts.guessed = True
        return self.rule.value(facts)

    def parts(self) -> tuple[Rule, ...]:
        return (self.rule,)

    def taken(self, facts: Facts) -> Rule:
        return self.rule.taken(facts)

    def describe(self) -> str:
        return f"a guess: {self.rule.describe()}"


@dataclass(frozen=True, slots=True)
class Contested(Rule):
    """The cheapest of several rules that fit the capture. Its value is a guess on a call where another disagrees."""

    rule: Rule
    rivals: tuple[Rule, ...]

    def value(self, facts: Facts) -> Json:
        value = self.rule.value(facts)
        facts.guessed |= not all(same(value, _value_of(rival, facts)) for rival in self.rivals)
        return value

    def parts(self) -> tuple[Rule, ...]:
        return (self.rule,)

    def taken(self, facts: Facts) -> Rule:
        return self.rule.taken(facts)

    def describe(self) -> str:
        return f"{self.rule.describe()}, or perhaps {self.rivals[0].describe()}"


def _value_of(rival: Rule, facts: Facts) -> Json:
    try:
        return rival.value(facts)
    except Refusal:
        return MISSING


def guesses_in(rule: Rule) -> list[Guess]:
    return [part for part in rule.walk() if isinstance(part, Guess)]
