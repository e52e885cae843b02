"""The calls that a user of a random application can make, each with values that were not used before."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Any
from urllib.parse import urlencode

from properties.application import Application, Row, enveloped
from properties.blueprint import Kind

COLOURS = ["Amber", "Brisk", "Coral", "Dusty", "Early", "Faded", "Grand", "Hazy", "Ivory", "Jade", "Keen", "Lunar"]
THINGS = ["anchor", "bridge", "candle", "delta", "ember", "fjord", "grove", "harbor", "island", "kettle", "lantern"]
ENDINGS = ["east", "north", "south", "west"]
ABSENT = {"integer": 9000, "digits": "9000", "uuid": "0b5e47aa-1111-4222-8333-5f0c9d7e6a44", "hex": "0b5e47aa" * 3}


@dataclass(frozen=True)
class Call:
    method: str
    url: str
    body: Any = None


class User:
    """Sends each call through `send`, and looks into the application only to pick the rows to act on."""

    def __init__(self, application: Application, send: Callable[[Call], object], seed: str) -> None:
        self.app, self.plan, self.send, self.chance = application, application.plan, send, Random(seed)
        self.absent = {"id": ABSENT[self.plan.id_style]}
        taken = {row[kind.label] for kind in self.plan.kinds for row in application.rows(kind)}
        self._phrases = sorted({" ".join(words) for words in product(COLOURS, THINGS, ENDINGS)} - taken)
        self.chance.shuffle(self._phrases)

    def pick(self, kind: Kind) -> Row:
        return self.chance.choice(self.app.rows(kind) or [self.absent])

    def members(self, kind: Kind, **chosen: Any) -> Row:
        """A value for each member that a create takes."""
        members = {
            kind.label: self._phrases.pop(),
            kind.text: f"About the {self._phrases.pop().lower()}.",
            kind.number: self.chance.randrange(100, 900),
            kind.flag: self.chance.random() < 0.5,
        }
        if self.plan.is_linked(kind):
            members[self.plan.link] = self.pick(self.plan.parent)["id"]
        return members | chosen

    def browse(self, kind: Kind, **query: object) -> None:
        text = urlencode({name: str(value).lower() for name, value in query.items()})
        self.send(Call("GET", self.plan.path(kind.plural) + (text and f"?{text}")))

    def turn_to_page(self, kind: Kind, size: int, page: int) -> None:
        place = page if "page" in self.plan.paging else (page - 1) * size
        self.browse(kind, **dict(zip(self.plan.paging, (size, place), strict=True)))

    def open(self, kind: Kind, row: Row) -> None:
        self.send(Call("GET", self.plan.path(kind.plural, row["id"])))

    def open_children(self, parent: Row) -> None:
        self.send(Call("GET", self.plan.path(self.plan.parent.plural, parent["id"], self.plan.child.plural)))

    def create(self, kind: Kind, **chosen: Any) -> None:
        self.send(Call("POST", self.plan.path(kind.plural), self._wrapped(kind, self.members(kind, **chosen))))

    def update(self, kind: Kind, row: Row, changes: Row) -> None:
        """A PUT sends the other members as they are, like a form."""
        if self.plan.update_method == "PUT":
            kept = {name: fresh if row.get(name) is None else row[name] for name, fresh in self.members(kind).items()}
            changes = kept | changes
        self.send(Call(self.plan.update_method, self.plan.path(kind.plural, row["id"]), self._wrapped(kind, changes)))

    def delete(self, kind: Kind, row: Row) -> None:
        self.send(Call("DELETE", self.plan.path(kind.plural, row["id"])))

    def act(self, row: Row, verb: str) -> None:
        self.send(Call("POST", self.plan.path(self.plan.child.plural, row["id"], verb)))

    def create_many(self, bodies: list[Row]) -> None:
        self.send(Call("POST", self.plan.path(self.plan.child.plural, "bulk"), bodies))

    def delete_many(self, rows: list[Row]) -> None:
        self.send(Call("POST", self.plan.path(self.plan.child.plural, "bulk-delete"), {"ids": [r["id"] for r in rows]}))

    def settings(self, **changes: object) -> None:
        self.send(Call("PATCH" if changes else "GET", self.plan.path("settings"), changes or None))

    def _wrapped(self, kind: Kind, members: Row) -> Row:
        return enveloped(self.plan, kind, members) if self.plan.wraps_requests else members
