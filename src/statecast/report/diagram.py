"""Lays out entity types and their relations for the page to draw.

Types stand in columns, each to the right of every type that it points at, so all arrows run leftwards. An arrow that
skips a column is given a free lane in it, and so never crosses a box. A relation that would close a cycle has no arrow:
its row names the target instead.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from statecast.report.findings import Row, visible

WIDTH, HEAD, ROW, LANE = 204, 34, 20, 4
COLUMN_GAP, ROW_GAP, MARGIN = 88, 16, 4
TITLE_LETTERS, LABEL_LETTERS = 20, 27


@dataclass(frozen=True, slots=True)
class Relation:
    label: str
    target: str
    is_parent: bool = False


@dataclass(slots=True, eq=False)
class Slot:
    """A place in a column: a lane for arrows, unless it is a box."""

    column: int
    targets: list[Slot] = field(default_factory=list)  # In the column before.
    y: float = 0

    @property
    def x(self) -> int:
        return MARGIN + self.column * (WIDTH + COLUMN_GAP)

    @property
    def height(self) -> int:
        return LANE

    @property
    def entry(self) -> float:
        """The height at which arrows arrive."""
        return self.y + min(self.height, HEAD) / 2


@dataclass(slots=True, eq=False)
class Box(Slot):
    template: str = ""
    title: str = ""
    count: int = 0
    rows: list[Field] = field(default_factory=list)

    @property
    def height(self) -> int:
        return HEAD + ROW * len(self.rows) + (8 if self.rows else 0)

    def row_middle(self, row: int) -> float:
        return self.y + HEAD + 4 + ROW * (row + 0.5)

    def arrow(self, row: int) -> str:
        """As SVG path data."""
        y = self.row_middle(row)
        steps = [f"M{self.x} {y:g}"]
        for before, stop in pairwise([self, *self.rows[row].stops]):
            bend, edge = before.x - COLUMN_GAP / 2, stop.x + WIDTH
            steps.append(f"C{bend:g} {y:g} {bend:g} {stop.entry:g} {edge + 8} {stop.entry:g}")
            steps.append(f"H{edge if isinstance(stop, Box) else stop.x}")
            y = stop.entry
        return " ".join(steps)


@dataclass(frozen=True, slots=True)
class Field:
    """A row of a box."""

    label: str
    stops: list[Slot]  # The lanes that its arrow takes, then its target. Empty when it has no arrow.
    is_parent: bool


@dataclass(frozen=True, slots=True)
class Diagram:
    boxes: list[Box]
    width: float
    height: float


def lay_out(types: list[Row]) -> Diagram:
    titles = short_names([kind["collection_template"] for kind in types])
    relations = {kind["collection_template"]: _relations(kind, titles) for kind in types}
    columns = _columns(relations)
    boxes = {
        name: Box(columns[name], template=name, title=_cut(titles[name], TITLE_LETTERS), count=kind["count"])
        for kind, name in zip(types, titles, strict=True)
    }
    lanes: dict[tuple[str, int], Slot] = {}
    for name, box in boxes.items():
        box.rows = [_connect(box, relation, boxes[relation.target], lanes) for relation in relations[name]]
    related = {end for box in boxes.values() for row in box.rows if row.stops for end in (box, row.stops[-1])}
    bottom = _stack([*(box for box in boxes.values() if box in related), *lanes.values()])
    _tile([box for box in boxes.values() if box not in related], bottom, max([3, *columns.values()]) + 1)
    for box in boxes.values():  # So that the arrows of one box do not cross.
        box.rows.sort(key=lambda row: row.stops[0].entry if row.stops else bottom)
    slots = [*boxes.values(), *lanes.values()]
    width = max((slot.x + WIDTH for slot in slots), default=0) + MARGIN
    height = max((slot.y + slot.height for slot in slots), default=0) + MARGIN
    return Diagram(list(boxes.values()), width, height)


def short_names(templates: list[str]) -> dict[str, str]:
    """The fewest final literal segments that tell each template from the others."""
    words = {name: [w for w in name.removesuffix(".json").split("/") if w and "{" not in w] for name in templates}

    def shortest(name: str) -> str:
        for size in range(1, len(words[name]) + 1):
            if sum(other[-size:] == words[name][-size:] for other in words.values()) == 1:
                return "/".join(words[name][-size:])
        return name

    return {name: shortest(name) for name in templates}


def _relations(kind: Row, known: dict[str, str]) -> list[Relation]:
    found = [Relation(f"in {known[kind['parent']]}", kind["parent"], True)] if kind["parent"] in known else []
    for reference in kind["references"]:
        label = reference["pointer"].lstrip("/") + ("[]" if reference["many"] else "")
        found.append(Relation(label, reference["target"]))
    return [relation for relation in found if relation.target in known]


def _columns(relations: dict[str, list[Relation]]) -> dict[str, int]:
    """Each type's column. Of types in a cycle, the one with the fewest open relations goes first."""
    columns: dict[str, int] = {}

    def unplaced(name: str) -> tuple[bool, int]:
        waiting = [each for each in relations[name] if each.target not in columns and each.target != name]
        return any(each.is_parent for each in waiting), len(waiting)

    while len(columns) < len(relations):
        name = min((name for name in relations if name not in columns), key=unplaced)
        columns[name] = 1 + max((columns.get(each.target, -1) for each in relations[name]), default=-1)
    return columns


def _connect(box: Box, relation: Relation, target: Box, lanes: dict[tuple[str, int], Slot]) -> Field:
    """Arrows to one target share their lanes."""
    if target.column >= box.column:
        return Field(_cut(f"{relation.label} → {target.title}", LABEL_LETTERS), [], relation.is_parent)
    between = range(box.column - 1, target.column, -1)
    stops = [*(lanes.setdefault((relation.target, column), Slot(column)) for column in between), target]
    for slot, stop in pairwise([box, *stops]):
        slot.targets.append(stop)
    return Field(_cut(relation.label, LABEL_LETTERS), stops, relation.is_parent)


def _stack(slots: list[Slot]) -> float:
    """Put each slot as near as it fits to the height of what it points at. Returns the first free height."""
    bottoms: dict[int, float] = {}
    for column in sorted({slot.column for slot in slots}):
        members = [slot for slot in slots if slot.column == column]
        wanted = {slot: fmean([target.entry for target in slot.targets] or [0]) - slot.entry for slot in members}
        for slot in sorted(members, key=wanted.__getitem__):
            slot.y = round(max(wanted[slot], bottoms.get(column, MARGIN)))
            bottoms[column] = slot.y + slot.height + ROW_GAP
    return max(bottoms.values(), default=MARGIN)


def _tile(boxes: list[Box], top: float, across: int) -> None:
    """Put the types that no arrow touches in rows from `top` down."""
    for start in range(0, len(boxes), across):
        row = boxes[start : start + across]
        for column, box in enumerate(row):
            box.column, box.y = column, top
        top += max(box.height for box in row) + ROW_GAP


def _cut(text: str, letters: int) -> str:
    text = visible(text)
    return text if len(text) <= letters else "…" + text[1 - letters :]
