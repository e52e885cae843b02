"""One state beside the solution's."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from statecast.grade.rubric.fields import blame, field_difference, is_guessed, mismatches
from statecast.grade.rubric.pairing import Options, Pairing, Search
from statecast.grade.rubric.shapes import Solution
from statecast.grade.rubric.things import Thing, World
from statecast.grade.rubric.values import (
    Difference,
    Link,
    agree,
    as_json,
    canonical,
    links_in,
    normal,
    overlaps,
    places_in,
    plain,
    pointer_of,
    render,
    shown,
    value_at,
)

_NEAR_MISSES = 20  # How many left-over entities are weighed as the closest to a missing one.


class Attempt:
    def __init__(self, solution: Solution, held: World, losses: set[str] | None = None) -> None:
        self.solution, self.held = solution, held
        new = [key for key in held.changed if key not in held.start.things or self._reuses(key)]
        self.orphans = {key for key in new if held.is_orphan(held[key], losses)}
        self.fresh = dict.fromkeys(key for key in new if key not in self.orphans)
        self.due = {key for key in self.fresh if not solution.allows(held[key], "added")}
        self.needs = {key: self._needs(key) for key in (*solution.created, *solution.written)}
        sorts: dict[Hashable, int] = {}
        self.sorts = {key: sorts.setdefault(self._sort(key), len(sorts)) for key in self.needs}
        self.pairing: Pairing = {}
        self.doubts: dict[str, str] = {}  # By the path of an entity, why its part in the grade cannot be trusted.
        for key in self.orphans if losses is None else ():
            self.doubts[key] = "what it belongs to is not there, and no log tells whether it ever was"
        self._shapes: dict[tuple[str, str | None], dict[str, Any]] = {}
        self._verdicts: dict[Hashable, bool] = {}
        self._names: dict[tuple[str, str | None], str] = {}

    def differences(self) -> list[Difference]:
        """All of them, also of the entities that came or went along with another."""
        search = Search(self, self._options())
        exact = search.exact()
        self.pairing = pairing = self._with_near_misses(search.closest()) if exact is None else exact
        found = [*self._additions(pairing), *self._removals()]
        solution, held, order = self.solution, self.held, self.held.start.order
        for key in sorted(solution.written.keys() | held.changed.keys() & order.keys(), key=order.__getitem__):
            if solution.keeps(key) and key in held and not self._is_left_behind(key):
                found += self._compare(key, key, pairing, self.doubts)
        for key in filter(pairing.__contains__, solution.created):
            found += self._compare(key, pairing[key], pairing, self.doubts)
        self._note_doubtful()
        if found and search.gave_up:
            message = "too many created entities are alike to try every pairing, so this state may be right"
            self.doubts[""] = message
            found.append(Difference("undecided", "added", "", None, None, None, message))
        return found

    def _reuses(self, key: str) -> bool:
        """Whether the agent's entity may be a new one that took the id of one that the solution removes."""
        return key in self.solution.terms["reusable"] and not self.solution.is_alike(key, self.held[key])

    def _needs(self, key: str) -> list[str]:
        linked = dict.fromkeys(link.key for link in links_in(self.solution.pattern(key)))
        return [target for target in linked if target != key and target in self.solution.created]

    def _sort(self, key: str) -> Hashable:
        solution, slots = self.solution, {target: str(slot) for slot, target in enumerate([key, *self.needs[key]])}
        if solution.keeps(key):
            return key
        pattern = render(solution.pattern(key), lambda link: f"\0{slots.get(link.key, link.key)} {link.pointer}\0")
        thing, notes = solution.end[key], [solution.terms[name].get(key) for name in ("chosen", "asked")]
        return thing.type, thing.guesses, canonical([pattern, solution.rules("loose", thing), notes])

    # Pairing

    def _options(self) -> Options:
        """For each of the solution's entities, those of the agent's that fit it, links aside."""
        solution, by_type = self.solution, defaultdict(list)
        guessed: dict[str | None, set[str]] = defaultdict(set)
        for other in self.fresh:
            by_type[self.held[other].type].append(other)
            guessed[self.held[other].type].update(self.held[other].guesses)
        indexes: dict[Hashable, dict[Hashable, list[str]]] = {}
        by_sort: dict[int, list[str]] = {}
        for key, solved in solution.created.items():
            if self.sorts[key] in by_sort:
                continue
            fields = solution.pattern(key)["parts"][""]
            free = [
                *(rule["field"] for rule in solution.rules("loose", solved)),
                *solved.guesses,
                *guessed[solved.type],
            ]
            exact = [
                name
                for name, value in (fields.items() if isinstance(fields, dict) else ())
                if isinstance(value, str | int) and not any(overlaps(pointer, f"/{name}") for pointer in free)
            ]
            index_name = (solved.type, repr(solution.terms["chosen"].get(key)), *exact)
            if index_name not in indexes:
                indexes[index_name] = defaultdict(list)
                for other in by_type[solved.type]:
                    theirs = self._shape(other, key)["parts"][""]
                    indexes[index_name][canonical([value_at(theirs, pointer_of([name])) for name in exact])].append(
                        other
                    )
            alike = indexes[index_name][canonical([fields[name] for name in exact])]
            by_sort[self.sorts[key]] = [other for other in alike if self.fits(key, other, {})]
        linking = (key for key in solution.written if self.needs[key])
        options = {key: [key] if self.fits(key, key, {}) else [] for key in linking}
        return options | {key: by_sort[self.sorts[key]] for key in solution.created}

    def fits(self, key: str, other: str, pairing: Pairing) -> bool:
        question = (self.sorts[key], other, *map(pairing.get, self.needs[key]))
        if question not in self._verdicts:
            relevant = {need: pairing[need] for need in self.needs[key] if need in pairing}
            self._verdicts[question] = other in self.held and not any(self._compare(key, other, relevant, {}))
        return self._verdicts[question]

    def named_by(self, key: str, other: str, target: str, choices: list[str]) -> list[str]:
        pointer = next(link.pointer for link in links_in(self.solution.pattern(key)) if link.key == target)
        text = normal(" ".join(str(value) for _, value in places_in(self._shape(other, key))))
        unnamed = [choice for choice in choices if self._name(choice, pointer) not in text]
        # One that the entity does not mention tells whether the link must hold at all: a loose rule may free it.
        if unnamed and self._is_lenient(key, other) and self.fits(key, other, {target: unnamed[0]}):
            unnamed = []
        left_out = set(unnamed)
        return [choice for choice in choices if choice not in left_out and self.fits(key, other, {target: choice})]

    def _is_lenient(self, key: str, other: str) -> bool:
        solved = self.solution.end[key]
        return bool(solved.guesses or self.held[other].guesses or self.solution.rules("loose", solved))

    def _name(self, other: str, pointer: str | None) -> str:
        if (other, pointer) not in self._names:
            thing = self.held[other]
            self._names[other, pointer] = normal(
                str(thing.id if pointer is None else plain(value_at(thing.fields, pointer)))
            )
        return self._names[other, pointer]

    def _with_near_misses(self, pairing: Pairing) -> Pairing:
        taken = set(pairing.values())
        free = dict.fromkeys(other for other in self.fresh if other not in taken)
        for key in sorted(self.solution.created.keys() - pairing.keys(), key=lambda key: (len(self.needs[key]), key)):
            others = [other for other in free if self.held[other].type == self.solution.end[key].type]
            if distances := [(len(list(self._compare(key, o, pairing, {}))), o) for o in others[:_NEAR_MISSES]]:
                pairing[key] = min(distances)[1]
                del free[pairing[key]]
        return pairing

    # Comparing

    def _shape(self, other: str, key: str) -> dict[str, Any]:
        name = (other, key if key in self.solution.terms["chosen"] or self.solution.keeps(key) else None)
        if name not in self._shapes:
            solution, is_as_it_was = self.solution, other == key and self.held.is_untouched(key)
            self._shapes[name] = solution.starting_shape(key) if is_as_it_was else solution.shape(self.held[other], key)
        return self._shapes[name]

    def _additions(self, pairing: Pairing) -> Iterator[Difference]:
        for key, thing in self.solution.created.items():
            if key not in pairing:
                yield self._whole("missing", "added", key, thing)
        paired = set(pairing.values())
        for key in self.fresh:
            if key in self.due and key not in paired:
                yield self._whole("extra", "added", key, self.held[key])

    def _removals(self) -> Iterator[Difference]:
        solution, held = self.solution, self.held
        for key in sorted(solution.removed | held.removed, key=held.start.order.__getitem__):
            thing = held.start.things[key]
            if key not in solution.removed:
                if not self._may_remove(key) and not self._goes_with_owner(solution.end, key):
                    yield self._whole("extra", "removed", key, thing)
            elif key in held and key not in self.fresh and key not in self.orphans:
                if held[key].is_doubtful and self._is_left_behind(key):
                    self.doubts[thing.path] = "the copy does not know whether it goes with what it belongs to"
                else:
                    yield self._whole("missing", "removed", key, thing)

    def _may_remove(self, key: str) -> bool:
        solution = self.solution
        return solution.allows(solution.end[key], "removed") and solution.is_alike(key, solution.end[key])

    def _goes_with_owner(self, world: World, key: str) -> bool:
        """Whether, in `world`, it belongs to an entity that the solution removes, or that the agent was free to."""
        owners = (owner for owner, _ in world.owners(world[key]) if owner)
        return any(o in self.solution.removed or (o in self.held.removed and self._may_remove(o)) for o in owners)

    def _is_left_behind(self, key: str) -> bool:
        """Whether it outlived its owner in both states. The application may well have removed it."""
        owners = (owner for owner, _ in self.held.owners(self.held[key]))
        return any(owner in self.held.removed for owner in owners) and self._goes_with_owner(self.solution.end, key)

    def _note_doubtful(self) -> None:
        solved = {other: key for key, other in self.pairing.items()}
        for other, thing in self.held.changed.items():
            if thing.is_doubtful and other not in self.orphans:
                key = solved.get(other, other if self.solution.keeps(other) else None)
                if not (key and self.solution.end[key].is_doubtful):
                    self.doubts.setdefault(thing.path, "it may have changed by a rule that the copy does not have")

    def _whole(self, kind: str, change: str, key: str, thing: Thing) -> Difference:
        fields = self.solution.shape(thing, key)["parts"][""]
        content = shown({name: value for name, value in fields.items() if value} if thing.type else fields, 160)
        message = {
            ("missing", "added"): f"nothing was added to {shown(thing.collection)} like {content}",
            ("extra", "added"): f"{shown(thing.path)} was added: {content}",
            ("missing", "removed"): f"{shown(thing.path)} was not removed",
            ("extra", "removed"): f"{shown(thing.path)} was removed",
        }[kind, change]
        expected, actual = (fields, None) if (kind == "missing") == (change == "added") else (None, fields)
        return Difference(kind, change, thing.path, None, as_json(expected), as_json(actual), message)

    def _compare(self, key: str, other: str, pairing: Pairing, doubts: dict[str, str]) -> Iterator[Difference]:
        """How the agent's entity `other` is not the solution's entity `key`."""
        solution, thing = self.solution, self.held[other]
        is_plain = solution.keeps(key) and not self.needs.get(key) and not solution.terms["loose"]
        if is_plain and key not in solution.terms["links"] and thing.spelled == solution.end[key].spelled:
            return
        wanted = render(solution.pattern(key), lambda link: self._follow(link, other if link.key == key else pairing))
        got, created, solved = self._shape(other, key), not solution.keeps(key), solution.end[key]
        before = {} if created else solution.starting_shape(key)["parts"]
        if created and not agree(wanted["place"], got["place"]):
            place = as_json(wanted["place"])
            message = f"{shown(thing.path)} should be in {shown(place)}"
            yield Difference("different", "added", thing.path, None, place, got["place"], message)
        loose = {rule["field"]: rule for rule in solution.rules("loose", solved)}
        reported = set()  # A view's own value differs along with the field.
        for view in wanted["parts"] | got["parts"]:
            sides = (parts.get(view, {}) for parts in (before, wanted["parts"], got["parts"]))
            for pointer, was, want, value in mismatches("", loose, created, *sides):
                kind = "different" if created else blame(was, want, value)
                if pointer in reported or (kind == "extra" and solution.allows(thing, "changed", pointer)):
                    continue
                if not any(overlaps(asked, pointer) for asked in solution.terms["asked"].get(key, ())):
                    is_ours, is_theirs = (is_guessed(t.guesses, pointer, want, value) for t in (solved, thing))
                    if is_ours and (is_theirs or kind != "extra"):
                        continue
                    if is_theirs and kind != "missing":
                        doubts[thing.path] = f"its {shown(pointer)} is a guess, which differs from the solution's"
                        continue
                reported.add(pointer)
                change = "added" if created else "changed"
                yield field_difference(kind, change, thing.path, pointer, want, value, loose.get(pointer))

    def _follow(self, link: Link, partner: str | Pairing) -> Any:
        if link.key not in self.solution.created:
            target = self.held[link.key] if link.key in self.held else self.solution.end[link.key]
        else:
            target = self.held[partner if isinstance(partner, str) else partner[link.key]]
        return target.id if link.pointer is None else value_at(target.fields, link.pointer)


def outermost(found: list[Difference]) -> list[Difference]:
    """Without the entities that came or went along with one that they lie under."""
    listed = {difference[:3] for difference in found}
    return [
        difference
        for difference in found
        if not any(
            (*difference[:2], difference.path[: slash.start()]) in listed for slash in re.finditer("/", difference.path)
        )
    ]
