"""Pairs the solution's created entities with the agent's, one to one, so that every link holds.

Alike entities are told apart by what links to them. The search narrows each entity's options along the links, which
settles any forest, then guesses layer by layer, and splits only where a guess breaks a link. Its work is bounded.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable
from typing import Protocol

Pairing = dict[str, str]  # From the solution's keys to the agent's.
Options = dict[str, list[str]]

_MOST_WORK = 3_000_000  # Options weighed, which is about a second.


class Judge(Protocol):
    needs: dict[str, list[str]]  # The other created entities that each of the solution's links to.
    sorts: dict[str, int]  # Equal for those that differ only in what they link to.
    due: set[str]  # The agent's entities that must have a partner.

    def fits(self, key: str, other: str, pairing: Pairing) -> bool: ...

    def named_by(self, key: str, other: str, target: str, choices: list[str]) -> list[str]:
        """The choices of a partner for `target` under which `other` fits `key`."""


class Search:
    def __init__(self, judge: Judge, options: Options) -> None:
        self._judge, self._options = judge, options
        self._layers = _layers({key: judge.needs[key] for key in options})
        self._supports: dict[Hashable, frozenset[str]] = {}
        self._work = 0
        self.gave_up = False

    def exact(self) -> Pairing | None:
        """A pairing under which every created entity agrees."""
        judge, pending = self._judge, [self._options]
        while pending:
            if self._work > _MOST_WORK:
                self.gave_up = True
                break
            options = self._narrow(pending.pop())
            unlinked = _assign(options, judge.due)
            if len(unlinked) < len(options) or judge.due - set(unlinked.values()):
                continue
            for guess in (unlinked, self._guess(options)):
                broken = [key for key in options if key not in guess or not judge.fits(key, guess[key], guess)]
                if not broken and judge.due <= set(guess.values()):
                    return guess
            suspects = [*(near for key in broken[:1] for near in (*judge.needs[key], key)), *options]
            if pivot := next((key for key in suspects if len(options[key]) > 1), None):
                pending += [options | {pivot: options[pivot][1:]}, options | {pivot: options[pivot][:1]}]
        return None

    def closest(self) -> Pairing:
        """For the report on a state that fails: as many pairs as fit."""
        pairing = self._guess(self._narrow(self._options, gently=True))
        taken = set(pairing.values())
        rest = {
            key: [o for o in others if o not in taken] for key, others in self._options.items() if key not in pairing
        }
        return self._guess(rest, pairing)

    def _guess(self, options: Options, settled: Pairing | None = None) -> Pairing:
        pairing = dict(settled or {})
        taken = set(pairing.values())
        for layer in self._layers:
            fitting = {}
            for key in filter(options.__contains__, layer):
                others = [other for other in options[key] if other not in taken]
                for target in filter(pairing.__contains__, self._judge.needs[key]):
                    others = [other for other in others if pairing[target] in self._support(key, other, target)]
                fitting[key] = others
            found = _assign(fitting, self._judge.due)
            pairing |= found
            taken.update(found.values())
        return pairing

    def _narrow(self, options: Options, gently: bool = False) -> Options:
        """Without the options that leave a link with no end. `gently` never takes an entity's last ones."""
        options, judge = dict(options), self._judge
        links = [(key, target) for layer in self._layers for key in layer for target in judge.needs[key]]
        self._work += sum(map(len, options.values())) + 10 * len(options)

        def keep(key: str, others: list[str]) -> None:
            self._work += len(options[key])
            options[key] = others or (options[key] if gently else [])

        alike = defaultdict(list)
        for key, target in links:
            alike[judge.sorts[key], judge.needs[key].index(target), target].append(key)
        for key, target in reversed(links):
            if len(options[target]) > 1:
                group = (judge.sorts[key], judge.needs[key].index(target), target)
                keep(target, self._offered(key, options[key], target, options[target], 1))
                if len(alike[group]) > 1 and key == alike[group][0]:  # Three alike children need a parent of three.
                    others = list(dict.fromkeys(other for twin in alike[group] for other in options[twin]))
                    keep(target, self._offered(key, others, target, options[target], len(alike[group])))
        for key, target in links:
            if len(options[key]) > 1:
                choices = set(options[target])
                keep(
                    key, [other for other in options[key] if not choices.isdisjoint(self._support(key, other, target))]
                )
        return options

    def _offered(self, key: str, others: list[str], target: str, choices: list[str], least: int) -> list[str]:
        self._work += len(others)
        offers = Counter(choice for other in others for choice in self._support(key, other, target))
        return [choice for choice in choices if offers[choice] >= least]

    def _support(self, key: str, other: str, target: str) -> frozenset[str]:
        judge = self._judge
        question = (judge.sorts[key], judge.needs[key].index(target), judge.sorts[target], other)
        if question not in self._supports:
            self._supports[question] = frozenset(judge.named_by(key, other, target, self._options[target]))
        return self._supports[question]


def _layers(needs: dict[str, list[str]]) -> list[list[str]]:
    """Each entity after those that it links to. Rings come last, one entity at a time."""
    waiting = {key: len(targets) for key, targets in needs.items()}
    dependents = defaultdict(list)
    for key, targets in needs.items():
        for target in targets:
            dependents[target].append(key)
    layers = [[key for key, count in waiting.items() if not count]]
    for layer in layers:
        following = []
        for dependent in (dependent for key in layer for dependent in dependents[key]):
            waiting[dependent] -= 1
            if not waiting[dependent]:
                following.append(dependent)
        layers += [following] if following else []
    return layers + [[key] for key, count in waiting.items() if count]


def _assign(options: Options, due: set[str]) -> Pairing:
    """As many pairs as can be, one to one, by augmenting paths. Those that are `due` are placed first."""
    takers = defaultdict(list)
    for key, others in options.items():
        for other in others:
            takers[other].append(key)
    pairing: Pairing = {}
    for newcomer in sorted(takers, key=lambda other: other not in due):
        given_up_for: dict[str, tuple[str, str]] = {}
        queue = deque([newcomer])
        while queue:
            other = queue.popleft()
            if free := next((key for key in takers[other] if key not in pairing), None):
                pairing[free] = other
                while other != newcomer:
                    key, other = given_up_for[other]
                    pairing[key] = other
                break
            for key in takers[other]:
                if pairing[key] not in given_up_for:
                    given_up_for[pairing[key]] = (key, other)
                    queue.append(pairing[key])
    return pairing
