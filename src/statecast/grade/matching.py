"""Decides whether a state differs from the start as a solution's state does.

Every exported verifier is a copy of this file, so it imports the standard library alone and works from plain JSON.

1. Each entity is cut down to its *shape*: what a caller chose. Values that follow from others are dropped, a generated
   value shows only that it was generated, and a copy of another entity shrinks to the key that names it.
2. In the solution's shapes, each mention of another entity becomes a *link*, since its id may be another in the agent's
   state: a reference, a segment of a path, an id in text.
3. A search pairs the entities that the solution created with those that the agent created, so that all links hold.
4. Whatever differs under that pairing is the result. A state passes only when nothing does, so the search can never
   let a wrong state through.
"""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

Steps = tuple[str | int, ...]
Pairing = dict[str, str]  # From the solution's keys to the agent's.
Options = dict[str, list[str]]

_ABSENT: Any = object()
_UNKNOWN: Any = object()  # What a link gives while its target has no partner. It agrees with anything.
_SEARCH_STEPS = 5000
_NEAR_MISSES = 50  # How many left-over entities are weighed as the closest to a missing one.
_LONGEST_EPISODE = 2 * 86400  # Its clock gains a second with each write, and a date stands for a whole day.
_TOKEN = re.compile(r"(?!\d{4}-\d\d-\d\d)[\w-]{8,}")
_INTEGER = re.compile(r"0|[1-9][0-9]{0,19}")


class Difference(NamedTuple):
    """One way in which a state is not the solution's."""

    kind: str  # missing, different or extra; undecided when the search gave up.
    change: str  # added, changed or removed
    path: str  # The entity's collection and id, or the document's path.
    field: str | None  # A JSON pointer. None when it concerns the whole entity.
    expected: Any
    actual: Any
    message: str


class _Thing(NamedTuple):
    """An entity, or a document, which has no type."""

    path: str
    type: str | None
    collection: str
    id: str
    fields: Any
    views: dict[str, Any]


class _Link(NamedTuple):
    """The value that the partner of the solution's entity `key` has at `pointer`, or its id."""

    key: str
    pointer: str | None


class _Fixed(NamedTuple):
    """The role of a field whose place in the shape `value` takes."""

    value: Any


class _Text(list[str | _Link]):
    """Text with links in it."""


class _Bag(list[Any]):
    """References, whose order depends on the order of the calls."""


def key_of(entity: dict[str, Any]) -> str:
    return f"{entity['collection']}/{quote(entity['id'], safe='')}"


def covers(pattern: str, path: str) -> bool:
    """Whether a rule's path names `path`. `*` and `{name}` stand for one segment, on either side."""
    ours, theirs = (text.rstrip("/").split("/") for text in (pattern, path))
    return len(ours) == len(theirs) and all(
        a == "*" or a.startswith("{") or b.startswith("{") or unquote(a) == unquote(b)
        for a, b in zip(ours, theirs, strict=True)
    )


def value_at(value: Any, pointer: str, default: Any = None) -> Any:
    for step in pointer.split("/")[1:]:
        if isinstance(value, list) and _INTEGER.fullmatch(step) and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, dict) and (name := step.replace("~1", "/").replace("~0", "~")) in value:
            value = value[name]
        else:
            return default
    return value


class Rubric:
    """What a task asks for, prepared once for any number of states. `grade.solution` writes its `terms`."""

    def __init__(self, terms: dict[str, Any]) -> None:
        self.terms = terms
        self.start, self.end = _things(terms["start"]), _things(terms["end"])
        self.kept = (self.start.keys() & self.end.keys()) - set(terms["reborn"])
        self.created = [key for key in self.end if key not in self.kept]
        self.written = {key for key in self.kept if _spelled(self.start[key]) != _spelled(self.end[key])}
        self._named: dict[str, list[tuple[str, _Thing]]] = defaultdict(list)
        self._members: dict[str | None, set[str]] = defaultdict(set)
        for key, thing in (self.start | self.end).items():
            if thing.type:
                self._named[thing.id].append((key, thing))
                self._members[thing.type].update(thing.fields)
        self._tokens = self._generated_tokens()
        self._any_token = re.compile(f"({'|'.join(map(re.escape, sorted(self._tokens, key=len)[::-1])) or '(?!)'})")
        self._targets: dict[tuple[str, str], dict[Hashable, list[str]]] = {}
        self._patterns: dict[str, dict[str, Any]] = {}

    def differences(self, state: dict[str, Any]) -> list[Difference]:
        """Nothing when `state`, as `data/get` writes it, passes."""
        return _Attempt(self, _things(state)).differences()

    def rules(self, member: str, thing: _Thing) -> list[dict[str, Any]]:
        """The task's `loose` or `allow` rules that concern `thing`."""
        places = (thing.path, thing.collection)
        return [rule for rule in self.terms[member] if any(covers(rule["path"], place) for place in places)]

    def pattern(self, key: str) -> dict[str, Any]:
        """The shape of the solution's entity, with links."""
        if key not in self._patterns:
            self._patterns[key] = self.shape(self.end[key], key, linked=True)
        return self._patterns[key]

    def shape(self, thing: _Thing, key: str, linked: bool = False) -> dict[str, Any]:
        """What counts of `thing`, when it stands for the solution's entity `key`."""
        kind = self.terms["types"].get(thing.type) or {"id_pointer": "", "roles": {}, "ancestors": []}
        roles = self._roles(kind["roles"], thing, key)
        place = unquote(thing.collection)
        if kind["id_pointer"] not in roles and value_at(thing.fields, kind["id_pointer"]) is None:
            place += f"/{thing.id}"
        # A write drops the values that a view kept for itself, which is no change of the caller's.
        before = self.start[key].views if key in self.kept else {}
        views = {name: before.get(name, {}) | thing.views.get(name, {}) for name in before | thing.views}
        owner = key if linked else None
        return {
            "place": self._link_text(place, kind["ancestors"]) if linked else place,
            "parts": {name: self._prune(part, (), roles, owner) for name, part in {"": thing.fields, **views}.items()},
        }

    def _roles(self, roles: dict[str, Any], thing: _Thing, key: str) -> dict[str, Any]:
        """The type's roles, with what stands in the shape for each generated value of this entity."""
        chosen, fitted = self.terms["chosen"].get(key, {}), {}
        for pointer, role in roles.items():
            value = value_at(thing.fields, pointer)
            if pointer not in chosen:
                fitted[pointer] = _Fixed(self._generated(value, pointer, key)) if role == "generated" else role
            elif anchor := chosen[pointer]:
                end, start = _seconds(value), _seconds(value_at(thing.fields, anchor))
                fitted[pointer] = _Fixed(f"({round(end - start)} seconds after {anchor})" if end and start else value)
        return fitted

    def _generated(self, value: Any, pointer: str, key: str) -> Any:
        """Whether a thing was archived counts, or whether a token was replaced, but not the time or the token."""
        if value is None or (isinstance(number := _plain(value), int | float) and number < 10**9):
            return _ABSENT  # A small number is a sequence's, or the 0 for "never".
        if key in self.kept and value == value_at(self.start[key].fields, pointer):
            return value
        time = _seconds(value) if isinstance(number, str) else None
        is_chosen = time is not None and abs(time - self.terms["write_clock"]) > _LONGEST_EPISODE
        return value if is_chosen else "(generated)"

    def _prune(self, value: Any, steps: Steps, roles: dict[str, Any], owner: str | None) -> Any:
        role = roles.get(_pointer(steps)) or roles.get(_pointer(step for step in steps if isinstance(step, str)))
        if role == "ignored":
            return _ABSENT
        if isinstance(role, _Fixed):
            return role.value
        if isinstance(value, list):
            elements = (self._prune(element, (*steps, index), roles, owner) for index, element in enumerate(value))
            return (_Bag if role else list)(element for element in elements if element is not _ABSENT)
        if role:
            return self._reference(value, role, owner)
        if isinstance(value, dict):
            members = ((name, self._prune(member, (*steps, name), roles, owner)) for name, member in value.items())
            return {name: member for name, member in members if member is not _ABSENT}
        return value if owner is None else self._link_value(value, _pointer(steps), owner)

    def _reference(self, value: Any, reference: dict[str, Any], owner: str | None) -> Any:
        if isinstance(value, dict) and reference["embedded"]:
            # A member that the target lacks, such as a role beside a copy of a user, is no copy.
            own = {name: member for name, member in value.items() if name not in self._members[reference["target"]]}
            own[reference["key"][1:]] = self._reference(value_at(value, reference["key"]), reference, owner)
            return {name: self._link_text(v) if owner and isinstance(v, str) else v for name, v in own.items()}
        if owner is None or not (targets := self._index(reference).get(_canonical(_plain(value)))):
            return _plain(value)
        nearest = max(targets, key=lambda key: _shared_segments(key, owner))
        return _Link(nearest, reference["target_pointer"])

    def _index(self, reference: dict[str, Any]) -> dict[Hashable, list[str]]:
        target, pointer = reference["target"], reference["target_pointer"]
        if (target, pointer) not in self._targets:
            index = defaultdict(list)
            for key, thing in self.end.items():
                if thing.type == target and (value := value_at(thing.fields, pointer)) is not None:
                    index[_canonical(_plain(value))].append(key)
            self._targets[target, pointer] = index
        return self._targets[target, pointer]

    def _link_value(self, value: Any, pointer: str, owner: str) -> Any:
        if parts := self.terms["links"].get(owner, {}).get(pointer):
            text = _Text(part if isinstance(part, str) else _Link(*part) for part in parts)
            return text if isinstance(value, str) else text[0]
        return self._link_text(value) if isinstance(value, str) else value

    def _link_text(self, text: str, ancestors: Sequence[str] = ()) -> str | _Text:
        """`text` with links for the ids that cannot be there by chance: long ones, and segments of a path."""
        parts = _Text()
        segments = text.split("/")
        for index, segment in enumerate(segments):
            for name in (segment, re.split(r"[\s?#.,)]", segment)[0]) if index else ():
                if key := self._created_at(segments[:index], name, ancestors):
                    parts.append(_Link(key, None))
                    segment = segment.removeprefix(name)
                    break
            parts += [*(self._tokens.get(piece, piece) for piece in self._any_token.split(segment)), "/"]
        return _Text(parts[:-1]) if any(isinstance(part, _Link) for part in parts) else text

    def _created_at(self, before: list[str], name: str, ancestors: Sequence[str]) -> str | None:
        """The created entity that the segment `name` names after the segments `before`."""
        ranked = [
            (listed, len(set(unquote(thing.collection).split("/")) & set(before)), key)
            for key, thing in self._named.get(name, ())
            if (listed := thing.collection.endswith(f"/{before[-1]}")) or thing.type in ancestors
        ]
        key = max(ranked)[2] if ranked else None
        return key if key in self.end and key not in self.kept else None

    def _generated_tokens(self) -> dict[str, _Link]:
        tokens: dict[str, _Link] = {}
        for key in self.created:
            for pointer, role in self.terms["types"].get(self.end[key].type, {}).get("roles", {}).items():
                value = value_at(self.end[key].fields, pointer)
                own_id = pointer == self.terms["types"][self.end[key].type]["id_pointer"]
                if (own_id or role == "generated") and isinstance(value, str) and _TOKEN.fullmatch(value):
                    tokens.setdefault(value, _Link(key, pointer))
        return tokens


class _Attempt:
    """One state under a rubric."""

    def __init__(self, rubric: Rubric, held: dict[str, _Thing]) -> None:
        self.rubric, self.held = rubric, held
        self.fresh = [key for key in held if key not in rubric.start or self._reuses(key)]
        self.due = {key for key in self.fresh if not self._allowed(held[key], "added")}
        self.needs = {key: self._needs(key) for key in [*rubric.created, *sorted(rubric.written)]}
        self._shapes: dict[tuple[str, str | None], dict[str, Any]] = {}
        self._verdicts: dict[tuple[str | None, ...], bool] = {}
        self._gave_up = False

    def differences(self) -> list[Difference]:
        options = self._options()
        pairing = self._search(options) or self._closest(options)
        found = _outermost([*self._additions(pairing), *self._removals()])
        for key, solved in self.rubric.end.items():
            if key in pairing:
                found += self._compare(key, pairing[key], pairing)
            elif key in self.rubric.kept and key in self.held:
                changed = key in self.rubric.written or _spelled(solved) != _spelled(self.held[key])
                found += self._compare(key, key, pairing) if changed else []
        if found and self._gave_up:
            message = "too many created entities are alike to try every pairing, so this state may be right"
            found.append(Difference("undecided", "added", "", None, None, None, message))
        return found

    def _reuses(self, key: str) -> bool:
        """Whether the agent's entity may be a new one that took the id of one that the solution removes."""
        if key not in self.rubric.terms["reusable"]:
            return False
        before, now = (self.rubric.shape(things[key], key) for things in (self.rubric.start, self.held))
        return _canonical(before) != _canonical(now)

    def _allowed(self, thing: _Thing, change: str, pointer: str = "") -> bool:
        return any(
            rule["change"] in (None, change) and f"{pointer}/".startswith(f"{rule['field'] or ''}/")
            for rule in self.rubric.rules("allow", thing)
        )

    def _needs(self, key: str) -> list[str]:
        """The other created entities that the solution's entity `key` links to."""
        linked = {link.key for link in _links(self.rubric.pattern(key))}
        return sorted(linked - self.rubric.kept - {key})

    # Pairing

    def _options(self) -> Options:
        """For each of the solution's entities, those of the agent's that fit it, links aside."""
        indexes: dict[Hashable, dict[Hashable, list[str]]] = {}
        options = {key: [key] for key, needs in self.needs.items() if key in self.rubric.kept and needs}
        for key in self.rubric.created:
            solved, fields = self.rubric.end[key], self.rubric.pattern(key)["parts"][""]
            loose = {rule["field"].split("/")[1] for rule in self.rubric.rules("loose", solved)}
            exact = [name for name, value in fields.items() if isinstance(value, str | int) and name not in loose]
            index_name = (solved.type, *exact)
            if index_name not in indexes:
                indexes[index_name] = defaultdict(list)
                for other in self._fresh_of(solved.type):
                    theirs = self._shape(other, key)["parts"][""]
                    indexes[index_name][_canonical([theirs.get(name) for name in exact])].append(other)
            options[key] = indexes[index_name][_canonical([fields[name] for name in exact])]
        return {key: [other for other in others if self._fits(key, other, {})] for key, others in options.items()}

    def _fresh_of(self, type_: str | None) -> list[str]:
        return [key for key in self.fresh if self.held[key].type == type_]

    def _search(self, options: Options) -> Pairing | None:
        """A pairing under which every created entity agrees. It guesses, and splits on a link that the guess breaks."""
        pending = [options]
        for _ in range(_SEARCH_STEPS):
            if not pending:
                return None
            options = self._narrow(pending.pop())
            guess = _assign(options, self.due)
            if len(guess) < len(options) or self.due - set(guess.values()):
                continue
            broken = next((key for key in options if not self._fits(key, guess[key], guess)), None)
            if broken is None:
                return guess
            for pivot in [key for key in (*self.needs[broken], broken) if len(options[key]) > 1][:1]:
                pending += [options | {pivot: options[pivot][1:]}, options | {pivot: options[pivot][:1]}]
        self._gave_up = True
        return None

    def _narrow(self, options: Options) -> Options:
        """Without the options that contradict a settled pair, or leave an entity that links to them without any."""
        settled = {key: others[0] for key, others in options.items() if len(others) == 1}
        options = {key: [o for o in others if self._fits(key, o, settled)] for key, others in options.items()}
        for key in options:
            for target in (target for target in self.needs[key] if len(options[target]) > 1):
                trials = ((choice, settled | {target: choice}) for choice in options[target])
                options[target] = [c for c, trial in trials if any(self._fits(key, o, trial) for o in options[key])]
        return options

    def _closest(self, options: Options) -> Pairing:
        """For the report on a state that fails: the pairs that fit, then the nearest of what is left."""
        pairing: Pairing = {}
        free = dict.fromkeys(sorted(self.fresh, key=lambda key: key not in self.due))
        waiting = sorted(self.rubric.created, key=lambda key: len(self.needs[key]))
        for key in waiting:
            if other := next((o for o in options[key] if o in free and self._fits(key, o, pairing)), None):
                pairing[key] = other
                del free[other]
        for key in (key for key in waiting if key not in pairing):
            if others := [o for o in free if self.held[o].type == self.rubric.end[key].type][:_NEAR_MISSES]:
                pairing[key] = min((len(list(self._compare(key, o, pairing))), o) for o in others)[1]
                del free[pairing[key]]
        return pairing

    def _fits(self, key: str, other: str, pairing: Pairing) -> bool:
        question = (key, other, *map(pairing.get, self.needs[key]))
        if question not in self._verdicts:
            relevant = {need: pairing[need] for need in self.needs[key] if need in pairing}
            self._verdicts[question] = other in self.held and not any(self._compare(key, other, relevant))
        return self._verdicts[question]

    # Comparing

    def _shape(self, other: str, key: str) -> dict[str, Any]:
        name = (other, key if key in self.rubric.terms["chosen"] or key in self.rubric.kept else None)
        if name not in self._shapes:
            self._shapes[name] = self.rubric.shape(self.held[other], key)
        return self._shapes[name]

    def _additions(self, pairing: Pairing) -> Iterator[Difference]:
        for key in self.rubric.created:
            if key not in pairing:
                yield self._whole("missing", "added", key, self.rubric.end[key])
        paired = set(pairing.values())
        for key in self.fresh:
            if key in self.due and key not in paired:
                yield self._whole("extra", "added", key, self.held[key])

    def _removals(self) -> Iterator[Difference]:
        fresh = set(self.fresh)
        for key, thing in self.rubric.start.items():
            if key not in self.rubric.kept:
                if key in self.held and key not in fresh:
                    yield self._whole("missing", "removed", key, thing)
            elif key not in self.held and (self._changed_by_solution(key) or not self._allowed(thing, "removed")):
                yield self._whole("extra", "removed", key, thing)

    def _changed_by_solution(self, key: str) -> bool:
        before, after = (self.rubric.shape(things[key], key) for things in (self.rubric.start, self.rubric.end))
        return _canonical(before) != _canonical(after)

    def _whole(self, kind: str, change: str, key: str, thing: _Thing) -> Difference:
        fields = self.rubric.shape(thing, key)["parts"][""]
        content = _shown({name: value for name, value in fields.items() if value} if thing.type else fields, 160)
        message = {
            ("missing", "added"): f"nothing was added to {_shown(thing.collection)} like {content}",
            ("extra", "added"): f"{_shown(thing.path)} was added: {content}",
            ("missing", "removed"): f"{_shown(thing.path)} was not removed",
            ("extra", "removed"): f"{_shown(thing.path)} was removed",
        }[kind, change]
        expected, actual = (fields, None) if (kind == "missing") == (change == "added") else (None, fields)
        return Difference(kind, change, thing.path, None, _json(expected), _json(actual), message)

    def _compare(self, key: str, other: str, pairing: Pairing) -> Iterator[Difference]:
        """How the agent's entity `other` is not the solution's entity `key`."""
        rubric, thing = self.rubric, self.held[other]
        wanted = _render(rubric.pattern(key), lambda link: self._follow(link, other if link.key == key else pairing))
        got, created = self._shape(other, key), key not in rubric.kept
        before = {} if created else rubric.shape(rubric.start[key], key)["parts"]
        if created and not _agree(wanted["place"], got["place"]):
            place = _json(wanted["place"])
            message = f"{_shown(thing.path)} should be in {_shown(place)}"
            yield Difference("different", "added", thing.path, None, place, got["place"], message)
        loose = {rule["field"]: rule for rule in rubric.rules("loose", rubric.end[key])}
        reported = set()  # A view's own value differs along with the field.
        for view in wanted["parts"] | got["parts"]:
            sides = (parts.get(view, {}) for parts in (before, wanted["parts"], got["parts"]))
            for pointer, was, want, value in _mismatches("", loose, created, *sides):
                kind = "different" if created else _blame(was, want, value)
                if pointer not in reported and not (kind == "extra" and self._allowed(thing, "changed", pointer)):
                    reported.add(pointer)
                    change = "added" if created else "changed"
                    yield _field_difference(kind, change, thing.path, pointer, want, value, loose.get(pointer))

    def _follow(self, link: _Link, partner: str | Pairing) -> Any:
        if link.key in self.rubric.kept:
            target = self.held.get(link.key, self.rubric.end[link.key])
        else:
            target = self.held[partner if isinstance(partner, str) else partner[link.key]]
        return target.id if link.pointer is None else value_at(target.fields, link.pointer)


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


def _mismatches(pointer: str, loose: dict[str, Any], created: bool, *sides: Any) -> Iterator[tuple[str, Any, Any, Any]]:
    """The deepest places at which the value is not the wanted one. `sides` are the starting, wanted and held values."""
    was, want, value = sides
    # A loose rule relaxes only what the solution wrote, and never excuses leaving it as it was.
    if pointer in loose and want is not _UNKNOWN and (created or not _agree(want, was)):
        rule = loose[pointer]
        if not _LOOSE[rule["match"]][1](rule["value"] or want, value) or (not created and _agree(was, value)):
            yield pointer, was, want, value
    elif isinstance(want, dict) and isinstance(value, dict):
        for name in want | value:
            members = (side.get(name, _ABSENT) if isinstance(side, dict) else _ABSENT for side in sides)
            yield from _mismatches(pointer + _pointer([name]), loose, created, *members)
    elif not _agree(want, value):
        yield pointer, was, want, value


def _blame(was: Any, want: Any, value: Any) -> str:
    return "extra" if _agree(want, was) else "missing" if _agree(was, value) else "different"


def _field_difference(kind: str, change: str, path: str, pointer: str, want: Any, value: Any, rule: Any) -> Difference:
    should = "should have stayed" if kind == "extra" else "should be"
    if rule and kind != "extra":
        should, want = _LOOSE[rule["match"]][0], rule["value"] or want
    demand = "should not be there" if want is _ABSENT else f"{should} {_shown(want)}"
    message = f"{_shown(path)} has {_shown(value)} at {_shown(pointer)}, which {demand}"
    return Difference(kind, change, path, pointer, _json(want), _json(value), message)


def _outermost(found: list[Difference]) -> list[Difference]:
    """Without the entities that came or went along with one that they lie under."""
    listed = {difference[:3] for difference in found}
    return [
        difference
        for difference in found
        if not any(
            (*difference[:2], difference.path[: slash.start()]) in listed for slash in re.finditer("/", difference.path)
        )
    ]


def _folded(value: Any) -> Any:
    return " ".join(value.casefold().split()) if isinstance(value, str) else value


def _texts(*values: Any) -> bool:
    return all(isinstance(value, str) for value in values)


def _unordered(value: Any) -> Any:
    return _Bag(value) if isinstance(value, list) else value


# For each loose match, its words in a message and its test.
_LOOSE: dict[str, tuple[str, Callable[[Any, Any], bool]]] = {
    "any": ("should have changed, for example to", lambda want, value: True),
    "text": ("should read", lambda want, value: _agree(_folded(want), _folded(value))),
    "contains": ("should contain", lambda want, value: _texts(want, value) and _folded(want) in _folded(value)),
    "regex": ("should match", lambda want, value: _texts(value) and bool(re.search(want, value))),
    "unordered": ("should be, in any order,", lambda want, value: _agree(_unordered(want), _unordered(value))),
}


def _render(pattern: Any, follow: Callable[[_Link], Any], whole: bool = False) -> Any:
    """`pattern` with the agent's values for its links. An array is `whole`: known entirely or not at all."""
    if isinstance(pattern, _Link):
        return _plain(follow(pattern))
    if isinstance(pattern, _Text):
        return "".join(part if isinstance(part, str) else str(follow(part)) for part in pattern)
    if isinstance(pattern, list):
        return type(pattern)(_render(element, follow, True) for element in pattern)
    if not isinstance(pattern, dict):
        return pattern
    rendered = {}
    for name, member in pattern.items():
        try:
            rendered[name] = _render(member, follow, whole)
        except KeyError:
            if whole:
                raise
            rendered[name] = _UNKNOWN
    return rendered


def _links(pattern: Any) -> Iterator[_Link]:
    if isinstance(pattern, _Link):
        yield pattern
    elif isinstance(pattern, dict | list):
        for member in pattern.values() if isinstance(pattern, dict) else pattern:
            yield from _links(member)


def _things(state: dict[str, Any]) -> dict[str, _Thing]:
    things = {}
    for entity in state["entities"]:
        key, views = key_of(entity), entity.get("view_fields") or {}
        things[key] = _Thing(key, entity["type"], entity["collection"], entity["id"], entity["fields"], views)
    for document in state.get("documents", ()):
        things[f"#{document['path']}"] = _Thing(document["path"], None, document["path"], "", document["value"], {})
    return things


def _spelled(thing: _Thing) -> str:
    """Equal only for equal things, and much quicker than their shapes. `==` would take `true` for `1`."""
    return repr((thing.fields, thing.views))


def _canonical(value: Any) -> Hashable:
    if isinstance(value, dict):
        return "object", frozenset((name, _canonical(member)) for name, member in value.items())
    if isinstance(value, _Bag):
        return "bag", frozenset(Counter(map(_canonical, value)).items())
    if isinstance(value, list):
        return "array", tuple(map(_canonical, value))
    return isinstance(value, bool), value


def _agree(want: Any, value: Any) -> bool:
    return want is _UNKNOWN or _canonical(want) == _canonical(value)


def _plain(value: Any) -> Any:
    """An id in one spelling, since a path gives "6" where a body gives 6."""
    return int(value) if isinstance(value, str) and _INTEGER.fullmatch(value) else value


def _seconds(value: Any) -> float | None:
    """The instant of an ISO 8601 time, or of a count of seconds or of their fractions since 1970."""
    if isinstance(count := _plain(value), int | float):
        return next((count / 10**digits for digits in (0, 3, 6, 9) if 10**9 <= count / 10**digits < 10**10), None)
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return (time.replace(tzinfo=time.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)).total_seconds()


def _pointer(steps: Iterable[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def _shared_segments(a: str, b: str) -> int:
    return sum(ours == theirs for ours, theirs in zip(a.split("/")[:-1], b.split("/"), strict=False))


def _json(value: Any) -> Any:
    """A plain copy, with null for what is absent or unknown."""
    return json.loads(json.dumps(value, default=lambda _: None))


def _shown(value: Any, width: int = 100) -> str:
    """Data for a message: quoted, on one line and cut short."""
    text = "nothing" if value is _ABSENT else json.dumps(_json(value), ensure_ascii=False)
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text[: width + 1])
    return text if len(text) <= width else f"{text[:width]}…"
