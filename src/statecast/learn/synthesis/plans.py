"""A plan for each write route, from all its recorded calls."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from statecast.capture import Record, Route
from statecast.learn import names, priors
from statecast.learn.observe.history import mentions
from statecast.learn.observe.steps import Step
from statecast.learn.observe.targets import Target
from statecast.learn.relations.drift import Drift
from statecast.learn.study import Study, Subject
from statecast.learn.synthesis.cases import Withheld, find_case
from statecast.learn.synthesis.examples import Example, example_of
from statecast.learn.synthesis.explain import call_sources
from statecast.learn.synthesis.rejections import with_constraints
from statecast.learn.synthesis.replies import find_bulk_reply, find_reply
from statecast.learn.synthesis.side_effects import Stamps, find_spawns, find_touches
from statecast.learn.views.filters import signs_in
from statecast.model.plans import Case, Form, Guard, Kind, Plan, Reply, Selector
from statecast.model.views import ItemView, ListView, View
from statecast.rules.facts import Rule, Source
from statecast.rules.generated import Token
from statecast.rules.links import Link
from statecast.rules.roles import Expression, Filter, Role
from statecast.values import MISSING, Pointer, same, text_of
from statecast.values.words import stems


@dataclass
class Planner:
    study: Study
    views: dict[str, View]
    stamps: Stamps
    drift: Drift
    counts: list[tuple[Link, Pointer]]

    def plan(self, route: Route, target: Target) -> Plan | Withheld:
        if withheld := _unusable(route, target):
            return withheld
        subject = self.study.subjects[target.draft.name]
        steps = [step for step in subject.steps if step.route is route and (step.old_key or step.key)]
        seen = [step for step in steps if step.record.ordinal not in self.study.unseen]
        examples = [example_of(self.study, step) for step in seen or steps]
        kinds = dict.fromkeys(example.step.kind for example in examples)
        found = [self._cases(subject, kind, [each for each in examples if each.step.kind == kind]) for kind in kinds]
        if not (cases := tuple(case for each in found if isinstance(each, list) for case in each)):
            unseen = Withheld("no-observation", "no answer or later read shows the entity")
            return next((each for each in found if isinstance(each, Withheld)), unseen)
        if {"update", "delete"} <= kinds.keys():
            cases = _guarded(cases, seen or steps)
        selector = self._selector(route, target) if target.filtered else None
        if target.filtered and not selector:
            return Withheld("no-state-target", "no recorded list shows what its filter selects")
        bulk = [each for each in examples if each.step.in_bulk and not each.step.in_batch]
        also = self.plan(route, target.also) if target.also else None
        plan = Plan(
            subject.name,
            cases,
            target.addresses,
            target.each if bulk else None,
            selector,
            also=also if isinstance(also, Plan) and also.effect == "update" else None,
            empties=target.scope if target.empties else None,
            mask=None if self.study.strict else names.mask_of(route),
            bulk_reply=self._listing(route, subject) or find_bulk_reply(self.study, subject, bulk) if bulk else None,
        )
        return with_constraints(self.study, route, target, plan, self._item_absence(subject))

    def _listing(self, route: Route, subject: Subject) -> Reply | None:
        """For a write that answers with its whole collection, just as the next read shows it."""
        shown = next((each for each in subject.seen.shown if each.place.route.template == route.template), None)
        records = [record for record in route.records if record.succeeded and record.answer]
        if not (shown and shown.place.is_list and shown.place.route.tool in self.views and records):
            return None
        following = {
            reading.record.position - 1: reading.record for reading in shown.readings if not reading.call.query
        }
        pairs = [(record, following[record.position]) for record in records if record.position in following]
        is_list = pairs and all(same(write.answer, read.answer) for write, read in pairs)
        return (
            Reply(records[0], Form(None), view=shown.place.route.tool)
            if is_list and subject.seen.draft.id_part
            else None
        )

    def _item_absence(self, subject: Subject) -> Record | None:
        items = (view for view in self.views.values() if isinstance(view, ItemView) and view.type == subject.name)
        return max((view.absence for view in items if view.absence), key=lambda record: record.position, default=None)

    def _selector(self, route: Route, target: Target) -> Selector | None:
        """A filtered write selects as the list at its path does."""
        if target.is_action:
            return Selector(target.scope, {})
        for place in target.draft.places:
            view = self.views.get(place.route.tool)
            if isinstance(view, ListView) and place.route.template == route.template:
                roles = {s: role for s, role in view.roles.items() if isinstance(role, Filter | Expression)}
                used = {s: _with_signs_of(route, s, r) for s, r in roles.items() if s[-1] in route.query.values()}
                return Selector(target.scope, used) if used else None
        return None

    def _cases(self, subject: Subject, kind: Kind, examples: list[Example]) -> list[Case] | Withheld:
        """One case for all the calls, else one for each collection, else one without an odd member."""
        if isinstance(whole := self._case(subject, kind, examples), Case):
            return [whole]
        parts = {path: self._case(subject, kind, group) for path, group in _by_collection(subject, examples).items()}
        if cases := [replace(case, tied_to=path) for path, case in parts.items() if isinstance(case, Case)]:
            return cases
        narrower = (self._case(subject, kind, rest) for rest in _without_a_member(examples, whole))
        return next(([case] for case in narrower if isinstance(case, Case)), whole)

    def _case(self, subject: Subject, kind: Kind, examples: list[Example]) -> Case | Withheld:
        if isinstance(case := find_case(self.study, subject, kind, examples), Withheld):
            return case
        single = [each for each in examples if not (each.step.in_bulk or each.step.in_batch)]
        return replace(
            case,
            reply=find_reply(self.study, subject, single) if single else None,
            touches=find_touches(self.study, self.stamps, [each.step for each in examples]),
            disturbs=self._disturbed(subject, case, examples[0].step.route) if self.study.strict else (),
            counted_in=tuple(each for each in self.counts if each[0].source == subject.name and kind != "update"),
            spawns=find_spawns(self.study, examples) if kind == "create" else (),
        )

    def _disturbed(self, subject: Subject, case: Case, route: Route) -> tuple[tuple[Link | None, Pointer], ...]:
        """Strictly, an entity that changes by no rule is in doubt as a whole. Otherwise the gate names fields."""
        links: list[Link | None] = [link for link in self.drift.get(route, ()) if link.source == subject.name]
        return tuple((link, ()) for link in links + [None] * any(map(_is_made_up_digest, case.rules)))


def _guarded(cases: tuple[Case, ...], steps: list[Step]) -> tuple[Case, ...]:
    """A route that now deletes and now keeps its entity does so by one argument, such as `force`."""
    for name in dict.fromkeys(name for step in steps for name in step.call.query):
        texts = {
            kind: frozenset(text_of(step.call.get(("query", name))) for step in steps if step.kind == kind)
            for kind in ("update", "delete")
        }
        if texts["update"].isdisjoint(texts["delete"]):
            return tuple(replace(case, guard=Guard(("query", name), texts[case.kind])) for case in cases)
    return cases


def _with_signs_of(route: Route, source: Source, role: Role) -> Role:
    """A write may use an operator that no list did. The gate then tells whether it selects as its name says."""
    if not isinstance(role, Filter):
        return role
    texts = [
        value for record in route.records if record.succeeded for name, value in record.query if name == source[-1]
    ]
    return replace(role, operators=signs_in(texts) | dict(role.operators))


def _unusable(route: Route, target: Target) -> Withheld | None:
    if not (succeeded := [each for each in route.records if each.succeeded]):
        return Withheld("no-observation", "no recorded call succeeded")
    if not (bodies := [each.body for each in succeeded if not each.body_problem]):
        return Withheld("body-unusable", succeeded[0].body_problem or "")
    named_alone = route.method == "PUT" and bool(target.addresses) and bodies == [None] * len(bodies)
    any_json = target.empties or route.method == "DELETE" or target.is_action or target.each == () or named_alone
    if not (isinstance(bodies[0], dict) or (any_json and not isinstance(bodies[0], str))):
        return Withheld("body-unusable", "the request body is not a JSON object")
    return None


def _by_collection(subject: Subject, examples: list[Example]) -> dict[tuple[str, ...], list[Example]]:
    """The examples of each collection, where the collections hold entities of different shapes."""
    shapes: dict[tuple[str, ...], set[str]] = {}
    for entity, _, _ in subject.versions:
        shapes.setdefault(entity.key[:-1], set()).update(entity.fields)
    groups: dict[tuple[str, ...], list[Example]] = {}
    for each in examples:
        groups.setdefault(tuple(each.facts.call.path[: subject.seen.draft.id_part]), []).append(each)
    return groups if len(groups) > 1 and len({frozenset(each) for each in shapes.values()}) > 1 else {}


def _without_a_member(examples: list[Example], failure: Withheld) -> Iterator[list[Example]]:
    """The updates that do not send some member, as long as none of them names an unexplained field."""
    for source in call_sources(examples) if failure.fields and examples[0].step.kind == "update" else ():
        rest = [each for each in examples if each.facts.get(source) is MISSING]
        if rest and not any(mentions(each.step, str(field[0])) for each in rest for field in failure.fields):
            yield rest


def _is_made_up_digest(field_rule: tuple[Pointer, Rule]) -> bool:
    pointer, rule = field_rule
    is_digest = stems(str(pointer[-1])) & priors.DIGEST_WORDS and not names.says_secret(pointer[-1])
    return bool(is_digest) and any(isinstance(part, Token) for part in rule.walk())
