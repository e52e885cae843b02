"""Rules that change a field's old value instead of replacing it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from statecast.errors import Refusal
from statecast.rules.facts import Facts, Rule, Source, name_source
from statecast.values import MISSING, Json, Pointer, at, kind_of, quoted, spread, text_of


@dataclass(frozen=True, slots=True)
class Add(Rule):
    """The old number plus another."""

    moves_on = True
    accumulates = True
    pointer: Pointer
    amount: Rule

    def value(self, facts: Facts) -> Json:
        old, amount = at(facts.before, self.pointer), self.amount.value(facts)
        if kind_of(old) != "number" or kind_of(amount) != "number":
            problem = f"cannot add {quoted(amount)} to {quoted(old)}; both must be numbers."
            return facts.guess(old, Refusal("invalid_body", problem))
        return old + amount

    def parts(self) -> tuple[Rule, ...]:
        return (self.amount,)

    def describe(self) -> str:
        return f"the old value plus {self.amount.describe().removeprefix('always ')}"


@dataclass(frozen=True, slots=True)
class Toggle(Rule):
    moves_on = True
    accumulates = True
    pointer: Pointer

    def value(self, facts: Facts) -> Json:
        return not at(facts.before, self.pointer)

    def describe(self) -> str:
        return "the opposite of the old value"


@dataclass(frozen=True, slots=True)
class Include(Rule):
    """The old array with more members, or without some. A member replaces the one that has its `identity`."""

    accumulates = True
    pointer: Pointer
    members: Rule
    identity: Pointer = ()
    removes: bool = False
    sorts: bool = False
    instead_of: Source | None = None  # The member that goes when these come.

    def value(self, facts: Facts) -> Json:
        old, given = at(facts.before, self.pointer), self.members.value(facts)
        held = {self._name(member): member for member in (old if isinstance(old, list) else [])}
        if self.instead_of:
            held.pop(text_of(facts.get(self.instead_of)), None)
        for member in spread(given, ()):
            if not self.removes:
                held[self._name(member)] = member
            elif held.pop(self._name(member), MISSING) is MISSING:
                problem = f"{quoted(self.pointer[-1])} does not hold {quoted(self._name(member))}."
                facts.guess(old, Refusal("not_modelled", problem))
        return [held[name] for name in sorted(held)] if self.sorts else list(held.values())

    def _name(self, member: Json) -> str:
        return text_of(at(member, self.identity) if isinstance(member, dict) else member)

    def parts(self) -> tuple[Rule, ...]:
        return (self.members,)

    def describe(self) -> str:
        gone = f" instead of {name_source(self.instead_of)}" if self.instead_of else ""
        return f"the old members {'without' if self.removes else 'with'} {self.members.describe()}{gone}"


@dataclass(frozen=True, slots=True)
class Compose(Rule):
    """An object with a rule for each member."""

    members: Mapping[str, Rule]

    def value(self, facts: Facts) -> Json:
        return {name: value for name, rule in self.members.items() if (value := rule.value(facts)) is not MISSING}

    def parts(self) -> tuple[Rule, ...]:
        return tuple(self.members.values())

    def describe(self) -> str:
        return "{" + ", ".join(f"{name}: {rule.describe()}" for name, rule in self.members.items()) + "}"


@dataclass(frozen=True, slots=True)
class Elements(Rule):
    """An array with a rule for each element."""

    elements: tuple[Rule, ...]

    def value(self, facts: Facts) -> Json:
        return [rule.value(facts) for rule in self.elements]

    def parts(self) -> tuple[Rule, ...]:
        return self.elements

    def describe(self) -> str:
        return "[" + ", ".join(rule.describe() for rule in self.elements) + "]"


@dataclass(frozen=True, slots=True)
class Merge(Rule):
    """The members of a sent object over the old one, or over `base` where the application starts afresh."""

    accumulates = True
    pointer: Pointer
    source: Source
    deep: bool = False
    base: Json = MISSING

    def value(self, facts: Facts) -> Json:
        old = at(facts.before, self.pointer) if self.base is MISSING else self.base
        return self._merged(old, facts.get(self.source))

    def _merged(self, old: Json, new: Json) -> Json:
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return new
        return old | ({name: self._merged(old.get(name), value) for name, value in new.items()} if self.deep else new)

    def sources(self) -> tuple[Source, ...]:
        return (self.source,)

    def describe(self) -> str:
        over = "the old value" if self.base is MISSING else "the starting value"
        return f"{name_source(self.source)} merged {'at every depth ' if self.deep else ''}into {over}"
