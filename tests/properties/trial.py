"""Makes new calls on an environment and on the application that it was learned from, and judges each answer."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from difflib import unified_diff
from typing import Any

from properties.application import ID_SHAPES, Row
from properties.blueprint import Blueprint, Kind
from properties.recording import DAY, filled, record
from properties.user import Call, User

from statecast import Refusal


@dataclass(frozen=True)
class Step:
    call: Call
    outcome: str  # equal, declined, stale or wrong
    note: str = ""

    def __str__(self) -> str:
        body = "" if self.call.body is None else json.dumps(self.call.body)
        return f"{self.outcome}: {self.call.method} {self.call.url} {body} {self.note}"


@dataclass
class Outcome:
    steps: list[Step] = field(default_factory=list)

    def counts(self, writes_only: bool = False) -> Counter[str]:
        return Counter(step.outcome for step in self.steps if not writes_only or step.call.method != "GET")

    def those(self, *outcomes: str) -> list[str]:
        return [str(step) for step in self.steps if step.outcome in outcomes]


class Diverged(Exception):
    """The two no longer hold the same data, so later answers would say nothing."""


class Trial:
    def __init__(self, plan: Blueprint, seed: int) -> None:
        environment = record(plan, seed).load()
        self.plan, self.episode, self.app = plan, environment.episode(), filled(plan, seed)
        self.began = environment.capture.write_clock
        self.app.now = self.began + DAY
        self.used_ids = {row["id"] for kind in plan.kinds for row in self.app.rows(kind)}
        self.user, self.outcome = User(self.app, self._send, f"trial {seed}"), Outcome()

    def run(self, moves: int = 60) -> Outcome:
        with suppress(Diverged):
            for _ in range(moves):
                self.user.chance.choice(_moves(self.user, self.user.chance.choice(self.plan.kinds)))()
            for kind in self.plan.kinds:
                self.user.browse(kind)
        return self.outcome

    def _send(self, call: Call) -> None:
        """A declined call is kept from the application too, so the two stay in step."""
        try:
            answer = self.episode.request(call.method, call.url, call.body)
        except Refusal as refusal:
            self.outcome.steps.append(Step(call, "declined", str(refusal)))
            return
        self.app.offered_ids = list(self._new_ids(answer.body)) if call.method == "POST" else []
        status, body = self.app.request(call.method, call.url, call.body)
        expected, given = self._comparable(status, body), self._comparable(answer.status, answer.body)
        if answer.stale or given == expected:
            self.outcome.steps.append(Step(call, "stale" if answer.stale else "equal"))
        else:
            self.outcome.steps.append(Step(call, "wrong", _difference(expected, given)))
        if call.method != "GET" and (status < 300) != (answer.status < 300):
            raise Diverged

    def _new_ids(self, value: Any) -> Iterator[str]:
        """The random ids that the environment made up. The application takes those that are new and well formed."""
        shape = ID_SHAPES.get(self.plan.id_style)
        if isinstance(value, dict | list):
            for member in value.values() if isinstance(value, dict) else value:
                yield from self._new_ids(member)
        elif shape and isinstance(value, str) and shape.fullmatch(value) and value not in self.used_ids:
            self.used_ids.add(value)
            yield value

    def _comparable(self, status: int, body: Any) -> list[str]:
        """A rejection counts by its status alone, and a time during the trial by its format alone."""
        if status >= 400:
            return [str(status)]
        blurred = json.loads(json.dumps(body), object_hook=self._blur_times)
        return [str(status), *json.dumps(blurred, sort_keys=True, indent=0).splitlines()]

    def _blur_times(self, fields: Row) -> Row:
        for name in fields.keys() & {self.plan.name("created", "at"), self.plan.name("updated", "at")}:
            value = fields[name]
            if (datetime.fromisoformat(value).timestamp() if isinstance(value, str) else value) >= self.began:
                fields[name] = "".join("#" if char.isdigit() else char for char in repr(value))
        return fields


def _difference(expected: list[str], given: list[str]) -> str:
    changed = [line for line in unified_diff(expected, given, n=0, lineterm="") if line[:2] not in ("--", "++", "@@")]
    return "(- application, + environment) " + " ".join(changed[:8])


def _moves(user: User, kind: Kind) -> list[Callable[[], object]]:
    """What the user might do next. Reads stand twice, since they are what shows a write to have gone wrong."""
    plan, chance, row = user.plan, user.chance, user.pick(kind)
    fresh = user.members(kind)
    changes = {name: fresh[name] for name in chance.sample(list(fresh), chance.randint(1, 3))}
    taken = {kind.label: user.pick(kind).get(kind.label, "Nobody")}
    reads = [lambda: user.browse(kind), lambda: user.open(kind, row)]
    return [
        *reads,
        *reads,
        lambda: user.create(kind),
        lambda: (user.create(kind), user.open(kind, (user.app.rows(kind) or [row])[-1])),
        lambda: (user.update(kind, row, changes), user.open(kind, row)),
        lambda: (user.delete(kind, row), user.open(kind, row)),
        lambda: user.create(kind, **taken) if chance.random() < 0.5 else user.update(kind, row, taken),
        lambda: user.delete(kind, user.absent) if chance.random() < 0.5 else user.update(kind, user.absent, changes),
        lambda: (user.settings(quota=chance.randrange(50, 99), theme=chance.choice(["sand", "ink"])), user.settings()),
        *(_relational_moves(user) if plan.is_linked(kind) else []),
    ]


def _relational_moves(user: User) -> list[Callable[[], object]]:
    plan, chance, child = user.plan, user.chance, user.plan.child
    row, parent = user.pick(child), user.pick(plan.parent)
    dangling = {plan.link: user.absent["id"]}
    moves: list[Callable[[], object]] = [lambda: user.create(child, **dangling)]
    moves.append(lambda: (user.update(child, row, {plan.link: parent["id"]}), user.open(plan.parent, parent)))
    if plan.has_nested_list:
        moves.append(lambda: user.open_children(parent))
    if plan.has_filters:
        moves.append(lambda: user.browse(child, **{plan.link: parent["id"]}))
        moves.append(lambda: user.browse(child, **{child.flag: chance.random() < 0.5}))
    if plan.paging:
        moves.append(lambda: user.turn_to_page(child, chance.randint(1, 5), chance.randint(1, 3)))
    if plan.actions:
        moves += [lambda: (user.act(row, chance.choice(plan.actions)), user.open(child, row))] * 2
    if plan.has_bulk_calls:
        rows = user.app.rows(child)
        doomed = chance.sample(rows, min(len(rows), 2)) + [user.absent] * (chance.random() < 0.3 or not rows)
        last = user.members(child, **(dangling if chance.random() < 0.3 else {}))
        moves.append(lambda: (user.create_many([user.members(child), last]), user.browse(child)))
        moves.append(lambda: (user.delete_many(doomed), user.browse(child)))
    return moves
