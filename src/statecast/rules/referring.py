"""The rules by which a write sets a reference, or takes a value through one."""

from __future__ import annotations

from dataclasses import dataclass

from statecast.errors import Refusal
from statecast.rules.derived import Picture
from statecast.rules.facts import Facts, Rule, Source, name_source
from statecast.rules.links import Link, Reader
from statecast.state import Attribute, Entity
from statecast.values import Json, Pointer, at, quoted, spread, text_of


@dataclass(frozen=True, slots=True)
class Embed(Rule):
    """The call names entities, by any unique attribute, and the field refers to them."""

    source: Source
    link: Link
    by: Attribute
    picture: Picture | None
    inner: Pointer = ()  # Where the call sends objects, the member of each that names it.
    skips_unknown: bool = False

    def named(self, facts: Facts) -> list[tuple[Json, Entity | None]]:
        names = [at(each, self.inner) for each in spread(facts.get(self.source), ()) if each is not None]
        return [(name, self._find(facts, text_of(name))) for name in names]

    def _find(self, facts: Facts, text: str) -> Entity | None:
        found = facts.reader.state.find(self.link.target, ((self.by, text),))
        near = (each for each in found if all(a == b for a, b in zip(each.key[:-1], facts.key, strict=False)))
        return next(near, found[0] if len(found) == 1 and not self.link.shared else None)

    def value(self, facts: Facts) -> Json:
        copies = {}
        for name, target in self.named(facts):
            if target is None and self.skips_unknown:
                continue
            if target is None:
                raise Refusal(
                    "missing_entity", f"{quoted(name)} names nothing in {self.link.target}. Use one that does."
                )
            if self.picture and not self.picture.knows(target):
                problem = f"the capture never shows {quoted(target.key[-1])} here. Name another one."
                facts.guess(None, Refusal("not_modelled", problem))
            copies[target.key] = self._show(facts.reader, target)
        return list(copies.values()) if self.link.many else next(iter(copies.values()), None)

    def _show(self, reader: Reader, target: Entity) -> Json:
        attribute = self.link.target_attribute
        if self.picture:
            return self.picture.draw(reader, target)
        return target.key[attribute] if isinstance(attribute, int) else at(target.fields, attribute)

    def sources(self) -> tuple[Source, ...]:
        return (self.source,)

    def describe(self) -> str:
        return f"what {name_source(self.source)} names in {self.link.target}"


@dataclass(frozen=True, slots=True)
class Follow(Rule):
    """A field of the entity that the written one refers to."""

    link: Link
    name: str

    def value(self, facts: Facts) -> Json:
        if not (targets := self.link.targets(facts.reader.state, facts.draft)):
            problem = f"{self.link.describe()} must name an entity of {self.link.target}."
            return facts.guess(None, Refusal("missing_entity", problem))
        facts.guessed |= (self.name,) in targets[0].uncertain
        return facts.reader.value(targets[0], self.name)

    def sources(self) -> tuple[Source, ...]:
        return (("fields", *self.link.field),)

    def describe(self) -> str:
        return f"{self.name} of what it refers to in {self.link.target}"
