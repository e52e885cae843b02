"""A small web application, written from a blueprint. It shares no code with statecast and is the tests' oracle."""

import re
import uuid
from copy import deepcopy
from datetime import UTC, datetime
from random import Random
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from properties.blueprint import Blueprint, Kind

Row = dict[str, Any]
ID_SHAPES = {"uuid": re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"), "hex": re.compile(r"[0-9a-f]{24}")}


class Rejected(Exception):
    """Its arguments are a 4xx status and a message."""


class Application:
    def __init__(self, blueprint: Blueprint, now: int) -> None:
        self.plan, self.now = blueprint, now
        self.tables: dict[str, dict[str, Row]] = {kind.noun: {} for kind in blueprint.kinds}
        self.last_ids = dict.fromkeys(self.tables, 0)
        self.settings = {"theme": "light", "quota": 25, "digest": True}
        self.offered_ids: list[str] = []  # Random ids to use before making any up.
        self._chance = Random(0)

    def rows(self, kind: Kind) -> list[Row]:
        return list(self.tables[kind.noun].values())

    def children_of(self, parent: Row) -> list[Row]:
        return [row for row in self.rows(self.plan.child) if row.get(self.plan.link) == parent["id"]]

    def request(self, method: str, url: str, body: Any = None) -> tuple[int, Any]:
        """The status and the body of the answer. A rejected request changes nothing."""
        parts = urlsplit(url)
        segments = parts.path.removeprefix(self.plan.base).strip("/").split("/")
        before = deepcopy((self.tables, self.last_ids))
        try:
            return deepcopy(self._route(method, segments, dict(parse_qsl(parts.query)), deepcopy(body)))
        except Rejected as rejection:
            self.tables, self.last_ids = before
            return rejection.args[0], {"error": rejection.args[1]}

    def _route(self, method: str, segments: list[str], query: dict[str, str], body: Any) -> tuple[int, Any]:
        plan = self.plan
        if segments == ["settings"]:
            self.settings |= body or {}
            return 200, self.settings
        kind = next(kind for kind in plan.kinds if kind.plural == segments[0])
        match method, segments[1:]:
            case "GET", []:
                return 200, self._list(kind, self.rows(kind), query)
            case "GET", [key]:
                return 200, self._item(kind, self._find(kind, key))
            case "GET", [key, _]:
                return 200, self._list(plan.child, self.children_of(self._find(kind, key)), query)
            case "POST", []:
                return plan.created_status, self._item(kind, self._create(kind, self._opened(body)))
            case "POST", ["bulk"]:
                return plan.created_status, [self._shown(kind, self._create(kind, members)) for members in body]
            case "POST", ["bulk-delete"]:
                for key in body["ids"]:
                    self._delete(kind, self._find(kind, key))
                return 204, None
            case "POST", [key, verb]:
                status = "closed" if verb == plan.actions[0] else "open"
                return 200, self._item(kind, self._update(kind, self._find(kind, key), {"status": status}))
            case "PATCH" | "PUT", [key]:
                return 200, self._item(kind, self._update(kind, self._find(kind, key), self._opened(body)))
            case "DELETE", [key]:
                row = self._find(kind, key)
                answers = {"empty": (204, None), "ok": (200, {"ok": True}), "entity": (200, self._item(kind, row))}
                self._delete(kind, row)
                return answers[plan.delete_answer]
        raise AssertionError(f"the tests never send {method} {segments}")

    def _opened(self, body: Row) -> Row:
        return next(iter(body.values())) if self.plan.wraps_requests else body

    def _find(self, kind: Kind, key: object) -> Row:
        if str(key) not in self.tables[kind.noun]:
            raise Rejected(404, "Not found")
        return self.tables[kind.noun][str(key)]

    def _create(self, kind: Kind, members: Row) -> Row:
        row = self._update(kind, {"id": self._new_id(kind), "created": self.now, "status": "open"}, members)
        self.tables[kind.noun][str(row["id"])] = row
        return row

    def _new_id(self, kind: Kind) -> int | str:
        self.last_ids[kind.noun] += 1
        number, bits = self.last_ids[kind.noun], self._chance.getrandbits(128)
        if self.offered_ids:
            return self.offered_ids.pop(0)
        styles = {"integer": number, "digits": str(number), "uuid": str(uuid.UUID(int=bits, version=4))}
        return styles.get(self.plan.id_style, f"{bits:032x}"[:24])

    def _update(self, kind: Kind, row: Row, members: Row) -> Row:
        plan = self.plan
        taken = [other[kind.label] for other in self.rows(kind) if other is not row]
        if kind.has_unique_label and members.get(kind.label) in taken:
            raise Rejected(409, f"That {kind.label} is taken")
        if plan.link in members and str(members[plan.link]) not in self.tables[plan.parent.noun]:
            raise Rejected(422, f"No such {plan.parent.noun}")
        row.update(members, updated=self.now)
        return row

    def _delete(self, kind: Kind, row: Row) -> None:
        for child in self.children_of(row) if kind is self.plan.parent else []:
            if self.plan.on_delete == "restrict":
                raise Rejected(409, f"This {kind.noun} is in use")
            if self.plan.on_delete == "cascade":
                self._delete(self.plan.child, child)
            child[self.plan.link] = None
        del self.tables[kind.noun][str(row["id"])]

    def _list(self, kind: Kind, rows: list[Row], query: dict[str, str]) -> Any:
        plan = self.plan
        for name in query.keys() - set(plan.paging):
            rows = [row for row in rows if str(row[name]).lower() == query[name]]
        if plan.order == "label":
            rows = sorted(rows, key=lambda row: row[kind.label])
        shown = [self._shown(kind, row) for row in (rows[::-1] if plan.order == "newest" else rows)]
        if plan.paging and plan.paging[0] in query:
            size, place = (int(query[name]) for name in plan.paging)
            shown = shown[(place - 1) * size if "page" in query else place :][:size]
        return {
            "none": shown,
            "data": {"data": shown},
            "results": {"count": len(rows), "results": shown},
            "plural": {kind.plural: shown, "meta": {"total": len(rows)}},
        }[plan.list_envelope]

    def _item(self, kind: Kind, row: Row) -> Row:
        return enveloped(self.plan, kind, self._shown(kind, row))

    def _shown(self, kind: Kind, row: Row) -> Row:
        plan = self.plan
        fields = {plan.id_field: row["id"]} | {name: row[name] for name in (kind.label, kind.text, kind.number)}
        fields[kind.flag] = row[kind.flag]
        if plan.clock_style != "none":
            fields |= {plan.name(event, "at"): stamp(plan, row[event]) for event in ("created", "updated")}
        if plan.has_derived_fields:
            fields["slug"] = row[kind.label].lower().replace(" ", "-")
            fields["url"] = "https://app.example.com" + plan.path(kind.plural, row["id"])
        if kind is plan.parent and plan.has_counter:
            fields[plan.name(plan.child.noun, "count")] = len(self.children_of(row))
        if kind is plan.child and plan.actions:
            fields["status"] = row["status"]
        return fields | (self._shown_parent(row[plan.link]) if plan.is_linked(kind) else {})

    def _shown_parent(self, key: object) -> Row:
        plan, parent = self.plan, self.plan.parent
        if plan.reference == "id":
            return {plan.link: key}
        return {parent.noun: key and {plan.id_field: key, parent.label: self._find(parent, key)[parent.label]}}


def enveloped(plan: Blueprint, kind: Kind, fields: Row) -> Row:
    return {"none": fields, "data": {"data": fields}, "noun": {kind.noun: fields}}[plan.item_envelope]


def stamp(plan: Blueprint, seconds: int) -> int | str:
    if plan.clock_style == "epoch":
        return seconds
    text = datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S")
    return text + ("Z" if plan.clock_style == "iso" else f".{seconds * 37 % 1000:03}+00:00")
