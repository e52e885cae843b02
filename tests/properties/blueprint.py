"""What one random application is like: its names, its conventions and its rules."""

from dataclasses import dataclass, replace
from random import Random

NOUNS = [
    ("team", "ticket"),
    ("depot", "parcel"),
    ("author", "article"),
    ("garden", "plant"),
    ("vendor", "invoice"),
    ("studio", "lesson"),
]


@dataclass(frozen=True)
class Kind:
    """An entity type, with the names of its fields."""

    noun: str
    label: str
    text: str
    number: str
    flag: str
    has_unique_label: bool = False

    @property
    def plural(self) -> str:
        return self.noun + "s"


@dataclass(frozen=True)
class Blueprint:
    """Two entity types and a settings document. With the defaults below, the application is plain CRUD."""

    parent: Kind
    child: Kind
    base: str
    slash: str
    is_camel_case: bool
    id_field: str
    id_style: str
    list_envelope: str
    item_envelope: str
    update_method: str
    created_status: int
    delete_answer: str
    clock_style: str
    order: str

    reference: str = "none"  # How a child shows its parent.
    on_delete: str = "none"
    has_counter: bool = False
    has_nested_list: bool = False
    has_derived_fields: bool = False
    wraps_requests: bool = False
    paging: tuple[str, ...] = ()
    has_filters: bool = False
    actions: tuple[str, ...] = ()  # The verbs that close a child and open it again.
    has_bulk_calls: bool = False

    @property
    def kinds(self) -> tuple[Kind, Kind]:
        return self.parent, self.child

    @property
    def link(self) -> str:
        """The member by which a request names a child's parent."""
        return self.name(self.parent.noun, "id")

    def is_linked(self, kind: Kind) -> bool:
        return kind is self.child and self.reference != "none"

    def name(self, first: str, second: str) -> str:
        return first + second.title() if self.is_camel_case else f"{first}_{second}"

    def path(self, *segments: object) -> str:
        return "/".join([self.base, *map(str, segments)]) + self.slash


def plain_blueprint(seed: int) -> Blueprint:
    choice = Random(f"plain {seed}").choice
    parent, child = (
        Kind(
            noun,
            label=choice(["name", "title", "label"]),
            text=choice(["description", "notes", "summary"]),
            number=choice(["weight", "rating", "budget"]),
            flag=choice(["pinned", "visible", "starred"]),
        )
        for noun in choice(NOUNS)
    )
    return Blueprint(
        parent,
        child,
        base=choice(["", "/api", "/api/v2", "/rest/v1"]),
        slash=choice(["", "", "/"]),
        is_camel_case=choice([False, True]),
        id_field=choice(["id", "id", "uid", "_id"]),
        id_style=choice(["integer", "integer", "digits", "uuid", "hex"]),
        list_envelope=choice(["none", "data", "results", "plural"]),
        item_envelope=choice(["none", "none", "data", "noun"]),
        update_method=choice(["PATCH", "PATCH", "PUT"]),
        created_status=choice([200, 201]),
        delete_answer=choice(["empty", "ok", "entity"]),
        clock_style=choice(["none", "iso", "iso-millis", "epoch"]),
        order=choice(["oldest", "newest"]),
    )


def relational_blueprint(seed: int) -> Blueprint:
    plain, chance = plain_blueprint(seed), Random(f"relational {seed}")

    def usually() -> bool:
        return chance.random() < 0.65

    # A list sorted by label would have no defined order among equal labels.
    order = chance.choice(["oldest", "newest", "label"])
    return replace(
        plain,
        parent=replace(plain.parent, has_unique_label=order == "label" or usually()),
        child=replace(plain.child, has_unique_label=order == "label" or not usually()),
        order=order,
        reference=chance.choice(["id", "copy"]),
        on_delete=chance.choice(["restrict", "cascade", "clear"]),
        has_counter=usually(),
        has_nested_list=usually(),
        has_derived_fields=usually(),
        wraps_requests=plain.item_envelope != "none" and usually(),
        paging=chance.choice([(), ("limit", "offset"), ("per_page", "page")]),
        has_filters=usually(),
        actions=chance.choice([(), ("close", "reopen"), ("archive", "restore"), ("finish", "resume")]),
        has_bulk_calls=usually(),
    )
