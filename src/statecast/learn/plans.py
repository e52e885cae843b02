"""A plan for each write route, from all its recorded calls."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from statecast.capture import Route
from statecast.learn import documents, names
from statecast.learn.drift import Drift
from statecast.learn.examples import Example, example_of
from statecast.learn.explain import Explainer, call_sources
from statecast.learn.history import mentions
from statecast.learn.members import find_members, resent_fields
from statecast.learn.proposals import clock_of
from statecast.learn.rejections import with_constraints
from statecast.learn.replies import find_bulk_reply, find_reply
from statecast.learn.side_effects import Stamps, find_spawns, find_touches
from statecast.learn.study import Study, Subject
from statecast.learn.targets import Target
from statecast.learn.templates import has_token
from statecast.model.plans import Case, Kind, Plan, Selector
from statecast.model.types import VALUE, shown_name
from statecast.model.views import ItemView, ListView, View
from statecast.rules.facts import Rule
from statecast.rules.fields import Constant, IfSent, Keep, Take, Template
from statecast.rules.generated import Clock
from statecast.rules.links import Copy, Tally
from statecast.rules.roles import Expression, Filter
from statecast.values import MISSING, Pointer, at, format_pointer, leaves, quoted, same, text_of


class Withheld(NamedTuple):
    reason: str
    detail: str = ""
    fields: tuple[Pointer, ...] = ()


class Planner:
    def __init__(self, study: Study, views: dict[str, View], stamps: Stamps, drift: Drift) -> None:
        self.study, self.views, self.stamps, self.drift = study, views, stamps, drift

    def plan(self, route: Route, target: Target) -> Plan | Withheld:
        subject = self.study.subjects[target.draft.name]
        steps = [step for step in subject.steps if step.route is route]
        if withheld := _unusable(route, target):
            return withheld
        examples = [example_of(self.study, step) for step in steps if step.old_key or step.key]
        cases: list[Case] = []
        failures: list[Withheld] = []
        for kind in dict.fromkeys(each.step.kind for each in examples):
            found = self._cases(subject, kind, [each for each in examples if each.step.kind == kind])
            failures += [found] if isinstance(found, Withheld) else []
            cases += [] if isinstance(found, Withheld) else found
        if not cases:
            return failures[0] if failures else Withheld("no-observation", "no answer or later read shows the entity")
        bulk = [each for each in examples if each.step.in_bulk and not each.step.in_batch]
        reply = find_bulk_reply(self.study, subject, bulk) if bulk else None
        plan = Plan(subject.name, tuple(cases), target.addresses, target.each if bulk else None, bulk_reply=reply)
        if target.filtered:
            if not (selector := self._selector(route, target)):
                return Withheld("no-state-target", "no recorded list shows what its filter selects")
            plan = replace(plan, selector=selector)
        if target.also and isinstance(also := self.plan(route, target.also), Plan) and also.effect == "update":
            plan = replace(plan, also=also)
        items = (view for view in self.views.values() if isinstance(view, ItemView) and view.type == subject.name)
        absences = sorted((view.absence for view in items if view.absence), key=lambda record: -record.position)
        return with_constraints(self.study, route, target, plan, next(iter(absences), None))

    def _selector(self, route: Route, target: Target) -> Selector | None:
        for place in target.draft.places:
            view = self.views.get(place.route.tool)
            if isinstance(view, ListView) and place.route.template == route.template:
                roles = {s: role for s, role in view.roles.items() if isinstance(role, Filter | Expression)}
                return Selector(target.scope, {s: role for s, role in roles.items() if s[-1] in route.query.values()})
        return None

    def _cases(self, subject: Subject, kind: Kind, examples: list[Example]) -> list[Case] | Withheld:
        """One case for all the calls, else one for each collection, else one without the calls that send an odd member."""
        whole = self._case(subject, kind, examples)
        if isinstance(whole, Case):
            return [whole]
        by_path: dict[tuple[str, ...], list[Example]] = {}
        for each in examples:
            by_path.setdefault(tuple(each.facts.call.path[: subject.seen.draft.id_part]), []).append(each)
        if len(by_path) > 1 and _differ_in_shape(subject):
            parts = {path: self._case(subject, kind, group) for path, group in by_path.items()}
            if cases := [replace(case, tied_to=path) for path, case in parts.items() if isinstance(case, Case)]:
                return cases
        for source in call_sources(examples) if whole.fields and kind == "update" else ():
            rest = [each for each in examples if each.facts.get(source) is MISSING]
            if rest and not any(mentions(each.step, str(field[0])) for each in rest for field in whole.fields):
                if isinstance(case := self._case(subject, kind, rest), Case):
                    return [case]
        return whole

    def _case(self, subject: Subject, kind: Kind, examples: list[Example]) -> Case | Withheld:
        if subject.seen.draft.is_document:
            case = self._document_case(subject, examples)
        elif kind == "delete":
            case = Case(kind, find_members(self.study, subject, examples, {}, {})[0])
        else:
            case = self._entity_case(subject, kind, examples)
        if isinstance(case, Withheld):
            return case
        single = [each for each in examples if not (each.step.in_bulk or each.step.in_batch)]
        return replace(
            case,
            reply=find_reply(self.study, subject, single) if single else None,
            touches=find_touches(self.study, self.stamps, [each.step for each in examples]),
            disturbs=tuple(link for link in self.drift.get(examples[0].step.route, ()) if link.source == subject.name),
            spawns=find_spawns(self.study, examples) if kind == "create" else (),
        )

    def _document_case(self, subject: Subject, examples: list[Example]) -> Case | Withheld:
        examples = [each for each in examples if each.facts.before]
        if not examples:
            return Withheld("no-observation", "no read before the write shows the document")
        pointer, (specified, *others) = documents.merges(subject, examples)
        rule = next((r for r in (specified, *others) if documents.reproduces(subject, examples, pointer, r)), None)
        if rule is None and any(VALUE in each.step.shown for each in examples):
            if isinstance(by_member := self._entity_case(subject, "update", examples), Case):
                return by_member
        if rule is None or rule is specified:
            for each in examples:
                each.step.observed_in = None  # Nothing was learned from that read, so it is a fair check.
        case = documents.document_case(examples, pointer, rule or specified)
        return Withheld("unexplained-change", case) if isinstance(case, str) else case

    def _entity_case(self, subject: Subject, kind: Kind, examples: list[Example]) -> Case | Withheld:
        if not any(each.step.after for each in examples):
            return Withheld("no-observation", "neither its answer nor a later read shows the entity")
        draft, step = subject.seen.draft, examples[0].step
        resent = resent_fields(subject, examples) if kind == "update" else {}
        naming = {source for address in step.target.addresses for source, _ in address} if kind == "update" else set()
        explainer = Explainer(
            self.study, subject, examples, [s for s in call_sources(examples) if s not in {*resent, *naming}]
        )
        observed = dict.fromkeys(name for each in examples for name in each.wanted)
        computed = {name for name, rule in subject.derived.items() if not isinstance(rule, Copy)}
        left_alone = computed | (subject.seen.volatile if kind == "update" else set())
        explainer.explain(
            (n,)
            for n in observed
            if n not in left_alone or any(mentions(e.step, n) for e in examples if n not in computed)
        )
        rules = explainer.rules
        for pointer in [each for each in explainer.unexplained if each[0] in subject.seen.volatile]:
            explainer.unexplained.remove(pointer)
            rules[pointer] = Constant(next(at(each.wanted, pointer) for each in examples if pointer[0] in each.wanted))
        if fields := explainer.unexplained:
            shown = ", ".join(quoted(format_pointer((shown_name(each[0]), *each[1:]))) for each in fields[:5])
            return Withheld("unexplained-change", f"no rule gives the recorded values of {shown}", tuple(fields))
        if kind == "update" and any(each.step.key != each.step.old_key for each in examples):
            if not any(rule.reads() for pointer, rule in rules.items() if pointer in draft.id_pointers):
                return Withheld("unexplained-change", "the stored id changed")
        members, unaccepted = find_members(self.study, subject, examples, rules, resent)
        if kind == "create":
            return self._create_case(
                subject, examples, Case(kind, members, tuple(rules.items()), unaccepted=unaccepted)
            )
        if all(isinstance(rule, Clock) for rule in rules.values()):
            return Withheld("no-observation", "no read shows any change that it made")
        if (
            step.target.is_action
            and step.route.method == "PUT"
            and any(p.route.template == step.route.template for p in draft.places)
        ):
            _check_as_document(examples, rules)
        rules |= _habitual_stamps(subject, observed)
        optional = not any(member.required for source, member in members.items() if source not in naming)
        needs_member = optional and all(each.facts.call.body for each in examples) and not step.target.is_action
        return Case(kind, members, tuple(rules.items()), needs_member=needs_member, unaccepted=unaccepted)

    def _create_case(self, subject: Subject, examples: list[Example], case: Case) -> Case | Withheld:
        draft, first = subject.seen.draft, examples[0]
        if not any(pointer[: len(ruled)] == ruled for ruled, _ in case.rules for pointer in draft.id_pointers):
            return Withheld("no-observation", "no answer or read shows the new entity's id")
        scope: list[Rule] = []
        for part, text in enumerate(first.facts.key):
            bound = [
                s
                for address in (*first.step.target.addresses, first.step.target.scope)
                for s, a in address
                if a == part
            ]
            sources = (
                s
                for s in (*bound, *call_sources(examples))
                if all(text_of(e.facts.get(s)) == e.facts.key[part] for e in examples)
            )
            scope.append(Take(source) if (source := next(sources, None)) else Constant(text))
        zeros = [
            ((n,), Constant(type(first.wanted.get(n) or 0)(0) if not isinstance(first.wanted.get(n), float) else 0.0))
            for n, rule in subject.derived.items()
            if isinstance(rule, Tally)
        ]
        is_tied = any(isinstance(each, Constant) for each in scope) or _keeps_its_collection(subject, examples, case)
        if is_tied and len({tuple(each.facts.key) for each in examples}) > 1:
            return Withheld("unexplained-change", "its calls create in collections that they do not name")
        named = len(first.facts.call.path) - (
            bool(first.step.target.addresses) and first.step.target.addresses[0][-1][0][0] == "path"
        )
        tied_to = tuple(first.facts.call.path[:named]) if is_tied else None
        return replace(case, rules=(*case.rules, *zeros), scope=tuple(scope), tied_to=tied_to)


def _unusable(route: Route, target: Target) -> Withheld | None:
    exemplar = next((each for each in route.records if each.succeeded), None)
    if exemplar is None:
        return Withheld("no-observation", "no recorded call succeeded")
    usable = [each for each in route.records if each.succeeded and not each.body_problem]
    if not usable:
        return Withheld("body-unusable", exemplar.body_problem or "")
    bodiless = route.method == "DELETE" or target.is_action
    for record in usable:
        if not (isinstance(record.body, dict) or target.each == () or (bodiless and not isinstance(record.body, str))):
            return Withheld("body-unusable", "the request body is not a JSON object")
    return None


def _differ_in_shape(subject: Subject) -> bool:
    shapes: dict[tuple[str, ...], set[str]] = {}
    for version in subject.versions:
        shapes.setdefault(version.entity.key[:-1], set()).update(version.entity.fields)
    return len({frozenset(each) for each in shapes.values()}) > 1


def _habitual_stamps(subject: Subject, observed: dict[str, None]) -> dict[Pointer, Rule]:
    """Where no read shows what this write does to a modification time, it does what the type's other updates do."""
    stamped = {
        name: value
        for step in subject.steps
        for name, value in step.after.items()
        if step.kind == "update" and name not in observed and names.says_modified(name)
        if not same(value, step.before.get(name, value))
    }
    return {(name,): clock for name, value in stamped.items() if (clock := clock_of((name,), [value]))}


def _keeps_its_collection(subject: Subject, examples: list[Example], case: Case) -> bool:
    """Whether a constant says something of the exemplar's collection that would be false in another."""
    first = examples[0].facts
    named = [value for value in first.call.path if all(value in each.facts.call.path for each in examples)]
    if len({tuple(each.facts.call.path[: len(first.key) or None]) for each in examples}) > 1 and not named:
        return False
    elsewhere = [each.entity for each in subject.versions if list(each.entity.key[:-1]) != first.key]
    here = [each for each in subject.initial if list(each.key[:-1]) == first.key]
    one_collection = all(each.facts.key == first.key for each in examples)
    for pointer, whole in case.rules:
        for rule in whole.walk() if pointer not in subject.formulas else ():
            texts = [piece for piece in rule.pieces if isinstance(piece, str)] if isinstance(rule, Template) else []
            if isinstance(rule, Constant) and rule.constant is not MISSING:
                texts = [value for _, value in leaves(rule.constant) if isinstance(value, str)]
                shared = len(here) > 1 and all(same(at(each.fields, pointer), rule.constant) for each in here)
                if (
                    one_collection
                    and shared
                    and elsewhere
                    and rule.constant
                    and not any(same(at(e.fields, pointer), rule.constant) for e in elsewhere)
                ):
                    return True
            if one_collection and any(has_token(text, value) for text in texts for value in named):
                return True
    return False


def _check_as_document(examples: list[Example], rules: dict[Pointer, Rule]) -> None:
    """A PUT that stores just what it sent, where a GET reads it, learned nothing from that read."""
    if all(type(part) in (IfSent, Take, Keep, Clock) for rule in rules.values() for part in rule.walk()):
        for each in examples:
            each.step.observed_in = None
