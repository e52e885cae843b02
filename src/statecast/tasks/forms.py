"""Each served write as a form to fill in: which entity it is about, and which values a person can choose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal, TypeVar

from statecast.capture import Route, blank_template
from statecast.engine.calls import recorded_call
from statecast.grade.unkept import is_plumbing
from statecast.model import Model
from statecast.model.plans import Case, Kind, Member, Plan
from statecast.model.types import Address, shown_name
from statecast.model.views import ItemView, ListView
from statecast.rules.constraints import Taken
from statecast.rules.edits import Add, Include
from statecast.rules.facts import Call, Rule, Source
from statecast.rules.fields import Take
from statecast.rules.links import Link
from statecast.rules.referring import Embed
from statecast.state import Attribute
from statecast.tasks.english import is_plural, label_for, literal_words, plural
from statecast.values import MISSING, Json, Pointer, at, kind_of, leaves, put, spread, text_of
from statecast.values.words import akin, singular, stems, words

_REQUIRED = Member(frozenset(), required=True)
_T = TypeVar("_T")
_PLAIN_VERBS = frozenset({"update", "edit", "patch", "put", "save", "modify", "create", "new", "batch", "bulk"})


@dataclass(frozen=True, slots=True, eq=False)
class Slot:
    """A value that a write takes."""

    source: Source
    label: str
    sent: tuple[Json, ...]  # What the capture sent.
    needed: bool
    field: Pointer | None = None  # Where the entity keeps it.
    link: Link | None = None
    by: Attribute = ()  # The attribute by which a call names the link's target.
    inner: Pointer = ()  # Where a call sends objects, the member of each that names the target.
    mode: Literal["set", "add", "remove"] = "set"
    as_recorded: bool = False  # What another value would do is unknown.
    unique: bool = False
    silent: bool = False  # It steers the request, and a person would not mention it.

    @property
    def many(self) -> bool:
        return any(isinstance(value, list) for value in self.sent)

    @property
    def is_bare_id(self) -> bool:
        """It names something that the copy cannot look up."""
        return not self.link and not self.unique and words(str(self.source[-1]))[1:][-1:] == ("id",)

    @property
    def is_natural(self) -> bool:
        """Whether a person would dictate such a value."""
        elements = (element for value in self.sent for element in spread(value, ()))
        return bool(self.link) or not (self.is_bare_id or any(isinstance(element, dict) for element in elements))


@dataclass(frozen=True, slots=True, eq=False)
class Form:
    route: Route
    type: str
    effect: Kind
    address: Address  # For a create, only what names its collection.
    slots: tuple[Slot, ...]
    plan: Plan
    case: Case
    example: Call
    verb: str = ""  # Of an action, such as "pause", which says more than the values that it takes.


def common_start(sequences: Sequence[Sequence[_T]]) -> list[_T]:
    return [steps[0] for steps in takewhile(lambda steps: len(set(steps)) == 1, zip(*sequences, strict=False))]


def forms_of(model: Model) -> list[Form]:
    forms = []
    for tool, route in model.routes.items():
        calls = [recorded_call(route, record) for record in route.records if record.succeeded]
        listing = model.written.listings.get(tool)
        plan = _inferred(model, route, calls) if tool in model.written.handlers else model.plans.get(tool)
        if plan and calls and not (plan.batch or plan.selector or plan.empties or (listing and listing.hidden)):
            forms += [_form(model, route, plan, case, _of_case(plan, case, calls)) for case in plan.cases]
    return [form for form in forms if not _may_create_several(model, form)]


def _may_create_several(model: Model, form: Form) -> bool:
    """A handler takes an array that no field keeps, such as the names of several new users."""
    is_handled = form.effect == "create" and form.route.tool in model.written.handlers
    return is_handled and any(slot.many and not slot.field for slot in form.slots)


def _of_case(plan: Plan, case: Case, calls: list[Call]) -> list[Call]:
    """The recorded calls, one for each entity that they wrote."""
    tied = [call for call in calls if tuple(call.path[: len(case.tied_to or ())]) == (case.tied_to or ())]
    admitted = [call for call in tied if not case.guard or case.guard.admits(call)]
    return [single for call in admitted or calls for single in _singly(plan.each, call)]


def _singly(each: Pointer | None, call: Call) -> Iterator[Call]:
    if each is None or not isinstance(elements := at(call.body, each), list):
        yield call
    else:
        yield from (call._replace(body=put(call.body, each, element)) for element in elements)


def _form(model: Model, route: Route, plan: Plan, case: Case, calls: list[Call]) -> Form:
    address = plan.addresses[0] if plan.addresses else ()
    if case.kind == "create":
        scope = [(read, part) for part, rule in enumerate(case.scope) for read in rule.reads()[:1]]
        length = model.start.tables[plan.type].layout.key_length - 1
        address = tuple(dict.fromkeys([*scope, *(p for p in address if isinstance(p[1], int) and p[1] < length)]))
    sources: dict[Source, Member] = {("path", part): _REQUIRED for part in range(len(route.parameters))}
    sources |= case.members
    for source, _ in plan.addresses[0] if plan.addresses else ():
        sources[source] = replace(sources.get(source, _REQUIRED), required=True)
    if case.guard and "" not in case.guard.texts:
        sources[case.guard.source] = Member(frozenset(), required=True, only=tuple(sorted(case.guard.texts)))
    bodies = [source[:-1] for source in sources if source[0] == "body"]
    wrapper = len(common_start(bodies)) if bodies else 1
    slots = []
    for source, member in sources.items():
        sent = tuple(value for call in calls if (value := call.get(source)) is not MISSING)
        if sent and source not in dict(address):
            name = (route.parameters[int(source[1])],) if source[0] == "path" else source[1:]
            label = label_for(source[wrapper:] if source[0] == "body" and source[wrapper:] else name)
            slots.append(
                _slot(model, plan, case, Slot(source, label, sent, member.required or member.expected), member)
            )
    slots = [replace(slot, label=f"{slot.label} id") if slot.is_bare_id else slot for slot in slots]
    form = Form(route, plan.type, case.kind, address, tuple(slots), plan, case, calls[-1])
    return replace(form, verb=_verb(form, route.tool in model.written.handlers))


def _slot(model: Model, plan: Plan, case: Case, slot: Slot, member: Member) -> Slot:
    source, type_ = slot.source, model.types[plan.type]
    is_taken = any(isinstance(check, Taken) and check.source == source for check, _ in plan.constraints)
    slot = replace(slot, unique=is_taken, as_recorded=member.only is not None or bool(member.effect))
    if member.resent is not None:
        return replace(slot, field=member.resent, silent=True)
    if case.kind == "create" and plan.addresses and source in dict(plan.addresses[0]):
        parent = next((link for link in type_.links if link.attribute == dict(plan.addresses[0])[source]), None)
        slot = replace(slot, unique=True, field=type_.id_pointers[0] if type_.id_pointers else None)
        slot = replace(slot, label=label_for(slot.field[-1:]) if slot.field else slot.label)
        return replace(slot, link=parent, by=parent.target_attribute) if parent else slot
    readers = [(pointer, rule) for pointer, rule in case.rules if source in rule.reads()]
    if not readers:
        is_guard = bool(case.guard and case.guard.source == source and case.kind == "delete")
        return replace(slot, silent=is_guard or source[0] == "path" or is_plumbing(str(source[-1])))
    pointer, rule = min(readers, key=lambda reader: _remoteness(source, *reader))
    parts = list(rule.walk())
    if any(isinstance(part, Include) and len(set(part.members.reads())) > 1 for part in parts):
        return slot  # It is one part of an element, as a tag's key is.
    if edit := next((part for part in parts if isinstance(part, Include | Add)), None):
        slot = replace(slot, mode="remove" if isinstance(edit, Include) and edit.removes else "add")
    if embed := next((part for part in parts if isinstance(part, Embed) and part.source == source), None):
        slot = replace(slot, link=embed.link, by=embed.by, inner=embed.inner)
    elif link := next((link for link in type_.links if link.field == pointer and not link.embedded), None):
        slot = replace(slot, link=link, by=link.target_attribute)
    elif not any(isinstance(part, Take) and part.source == source for part in parts):
        return slot
    pointer = slot.link.field if slot.link else _where_kept(model, plan.type, pointer, slot.sent)
    if source[0] == "path" or source == ("body",) or (slot.link and slot.mode != "set"):
        slot = replace(slot, label=label_for((shown_name(pointer[-1]),)))
    if slot.link and slot.many and not is_plural(slot.label):
        slot = replace(slot, label=plural(slot.label))
    return replace(slot, field=pointer, unique=slot.unique or pointer in type_.id_pointers)


def _remoteness(source: Source, pointer: Pointer, rule: Rule) -> tuple[bool, ...]:
    """Of the fields that follow a member, the one that is the member comes first."""
    parts = [part for part in rule.walk() if source in part.sources()]
    is_direct = any(isinstance(part, Embed) or type(part) is Take for part in parts)
    is_alike = any(akin(source[-1], step) for step in pointer)
    return shown_name(pointer[0]) != pointer[0], not is_alike, not is_direct, source[-1] != pointer[-1]


def _where_kept(model: Model, type_: str, pointer: Pointer, sent: tuple[Json, ...]) -> Pointer:
    """A choice that is sent as `"active"` may be kept as `{"value": "active", "label": "Active"}`."""
    for entity in model.start.find(type_):
        held = at(entity.fields, pointer)
        is_wrapped = isinstance(held, dict) and not isinstance(sent[0], dict)
        if is_wrapped and (inner := next((steps for steps, value in leaves(held) if value in sent), None)):
            return (*pointer, *inner)
    return pointer


def _verb(form: Form, is_handled: bool) -> str:
    """What the route's last segment says beyond its type and the fields that it sets."""
    if form.effect == "delete" or form.route.method == "DELETE" or form.route.template.endswith("}"):
        return ""
    spoken = literal_words(form.route.template.removesuffix(".json"))[-1:]
    known = stems(form.type) | _PLAIN_VERBS
    verb = [word for segment in spoken for word in segment if singular(word) not in known]
    chosen = [slot for slot in form.slots if not slot.silent]
    names_fields = chosen and all(slot.field for slot in chosen)
    is_noun = verb and singular(verb[0]) != verb[0]
    if form.effect == "create":
        return verb[0] if len(verb) == 1 and not is_noun else ""
    return "" if (names_fields and not is_handled) or is_noun else " ".join(verb)


def _inferred(model: Model, route: Route, calls: list[Call]) -> Plan | None:
    """A rules file's handler has no plan. The read on its path tells the type, and names tell the fields."""
    if not route.changes_state:
        return None
    template = blank_template(route.template)
    reads = {blank_template(model.routes[tool].template): view for tool, view in model.views.items()}
    view = reads.get(template) or reads.get(template.rpartition("/")[0])
    if isinstance(view, ListView) and template in reads and route.method == "POST":
        scope = tuple(Take(source) for source, part in view.address if isinstance(part, int))
        return Plan(view.type, (replace(_by_name(model, view.type, "create", calls), scope=scope),))
    if isinstance(view, ItemView):
        kind: Kind = "delete" if route.method == "DELETE" else "update"
        return Plan(view.type, (_by_name(model, view.type, kind, calls),), view.addresses)
    return _by_path(model, route, calls)


def _by_path(model: Model, route: Route, calls: list[Call]) -> Plan | None:
    """Where handlers answer the reads too, a type that the file named like its collection."""
    template = blank_template(route.template)
    address: Address = tuple((("path", part), part) for part in range(len(route.parameters)))
    for name, type_ in model.types.items():
        collection = None if type_.is_document else blank_template(name)
        if template == collection and route.method == "POST":
            scope = tuple(Take(source) for source, _ in address)
            return Plan(name, (replace(_by_name(model, name, "create", calls), scope=scope),))
        if (
            f"{collection}/{{}}" in (template, template.rpartition("/")[0])
            and len(address) == len(type_.scope_fields) + 1
        ):
            kind: Kind = "delete" if route.method == "DELETE" and template.endswith("}") else "update"
            return Plan(name, (_by_name(model, name, kind, calls),), (address,))
    return None


def _by_name(model: Model, type_: str, kind: Kind, calls: list[Call]) -> Case:
    entities, members = model.start.find(type_), {}
    rules: list[tuple[Pointer, Rule]] = []
    sent = (leaf for call in calls for leaf in leaves({"query": call.query, "body": call.body}))
    for source, value in {source: value for source, value in sent if source[1:]}.items():
        is_always = all(call.get(source) is not MISSING for call in calls)
        members[source] = Member(frozenset([kind_of(value)]), expected=is_always)
        links = (
            link for link in model.types[type_].links if link.field and label_for(link.field) == label_for(source[-1:])
        )
        if link := next(links, None):
            is_id = any(
                model.start.count(link.target, ((link.target_attribute, text_of(v)),)) for v in spread(value, ())
            )
            rules += [(link.field, Embed(source, link, link.target_attribute, None))] if is_id else []
        elif any(source[-1] in entity.fields for entity in entities):
            rules.append((source[-1:], Take(source)))
    return Case(kind, members, tuple(rules))
