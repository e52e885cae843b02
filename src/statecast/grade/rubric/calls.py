"""What only an episode's log can show: forbidden calls, values that no state keeps, and unmodelled effects."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from statecast.grade.rubric.attempt import Attempt
from statecast.grade.rubric.fields import LOOSE, field_difference
from statecast.grade.rubric.values import ABSENT, Bag, Difference, Steps, agree, covers, places_in, plain, shown

Logged = dict[str, Any]

_SECRET = re.compile(r"pass(?:word|wd|phrase|code)?$|secret|token|pin$", re.IGNORECASE)


def members_sent(call: Logged) -> Iterator[tuple[Steps, Any]]:
    """The values in a call's query and body. An array of scalars is one value."""

    def walk(value: Any, steps: Steps) -> Iterator[tuple[Steps, Any]]:
        if isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, dict) for v in value)):
            for step, member in value.items() if isinstance(value, dict) else enumerate(value):
                yield from walk(member, (*steps, step))
        else:
            yield steps, value

    return walk({part: call[part] for part in ("query", "body") if part in call}, ())


def member_name(steps: Steps) -> str:
    return next(step for step in reversed(steps) if isinstance(step, str))


def losses_in(calls: list[Logged]) -> set[str]:
    """The ids of the entities that were removed, and the paths of those that their removal left in doubt."""
    removals = [call for call in calls if "removed" in call]
    ids = {unquote(path.rpartition("/")[2]) for call in removals for path in call["removed"]}
    return ids | {path for call in removals for path in call.get("doubted", ())}


def is_forbidden(rule: dict[str, Any], call: Logged) -> bool:
    """Of a call that the log dropped, only the tool and the method are known: whether it may have been forbidden."""
    if any(rule[name] and call[name] != rule[name] and (call[name] or "path" in call) for name in ("tool", "method")):
        return False
    if not rule["path"] or "path" not in call:
        return True
    # A collection is `/issues.json` and its entity `/issues.json/2`, where the call is to `/issues/2.json`.
    pattern, path = (re.sub(r"\.(?:json|xml)(?=/|$)", "", text) for text in (rule["path"], call["path"]))
    return any(covers(pattern, path[: slash.start()]) for slash in re.finditer("/|$", path))


class CallCheck:
    """Run after the attempt's own differences, which settle its pairing."""

    def __init__(self, attempt: Attempt, log: dict[str, Any] | None) -> None:
        self._attempt, self._terms, self._has_log = attempt, attempt.solution.terms, log is not None
        self._calls: list[Logged] = log["calls"] if log else []
        self._dropped: list[Logged] = log.get("dropped", []) if log else []
        self._is_whole = self._has_log and not any(tool["writes"] for tool in self._dropped)
        self._writers: dict[str, list[Logged]] = defaultdict(list)  # By path, since the entity came to be.
        for call in self._calls:
            for path in call.get("removed", ()):
                self._writers[path] = [call]
            for path in call.get("wrote", ()):
                self._writers[path].append(call)
        self.unmodelled = [f"{_named(call)}: {call['unmodelled']}" for call in self._calls if "unmodelled" in call]
        self.unchecked = 0  # Values that the solution sends, of which nothing could be told.

    def differences(self) -> list[Difference]:
        found = [*self._forbidden(), *self._untried(), *self._unkept(), *self._unasked()]
        self._note_state()
        return found

    def _forbidden(self) -> Iterator[Difference]:
        rules = self._terms["forbid"]
        if rules and not self._has_log:
            self.unmodelled.append("the state has no log, so forbidden calls were not checked")
        if any(is_forbidden(rule, tool) for rule in rules for tool in self._dropped):
            self.unmodelled.append("the log is full, and may have dropped a forbidden call")
        for call in self._calls:
            if any(is_forbidden(rule, call) for rule in rules):
                message = f"{_named(call)} was tried, which the task forbids"
                yield Difference("forbidden", "called", call["path"], None, None, call["tool"], message)

    def _untried(self) -> Iterator[Difference]:
        for wanted in self._terms["attempts"]:
            if not any(_is_attempt(call, wanted) for call in self._calls):
                if not self._is_whole:
                    self.unmodelled.append(f"no log tells whether {_named(wanted)} was tried")
                message = f"{_named(wanted)} was not tried"
                yield Difference("missing", "called", wanted["path"], None, wanted["tool"], None, message)

    def _unkept(self) -> Iterator[Difference]:
        attempt = self._attempt
        for check in self._terms["sent"]:
            paths, pointer = self._paths(check), f"/{check['name']}"
            calls = [call for path in paths for call in self._writers.get(path, ())]
            is_changed = any(path in attempt.held.changed or path in attempt.held.removed for path in paths)
            if not self._is_whole or (is_changed and not calls):
                self.unmodelled.append(f"no log tells what was sent as {shown(check['name'])}, which no state keeps")
                self.unchecked += 1
                continue
            values = [v for call in calls for steps, v in members_sent(call) if member_name(steps) == check["name"]]
            if (want := _unmet(check, [value for value in values if value not in (None, "", [])])) is not ABSENT:
                kind, value = ("different", values[-1]) if values else ("missing", ABSENT)
                path = paths[0] if paths else check["keys"][0].removeprefix("#")
                found = field_difference(kind, "called", path, pointer, want, value, check["loose"])
                yield found._replace(message=found.message.replace(" has ", " was sent ", 1))

    def _paths(self, check: dict[str, Any]) -> list[str]:
        created, pairing = self._attempt.solution.created, self._attempt.pairing
        keys = (pairing.get(key) if key in created else key for key in check["keys"])
        return [key.removeprefix("#") for key in keys if key]

    def _unasked(self) -> Iterator[Difference]:
        """Values that no state keeps, and that the solution does not send."""
        solution, held = self._attempt.solution, self._attempt.held
        checked = {(path, check["name"]) for check in self._terms["sent"] for path in self._paths(check)}
        for call in self._calls:
            unkept = self._terms["unkept"].get(call["tool"])
            path = next(iter(call.get("wrote", ())), "")
            key = path if path in held else f"#{path}"
            if not unkept or key not in held or call not in self._writers[path]:
                continue
            thing, is_old = held[key], solution.keeps(key)
            for steps, value in members_sent(call):
                name = member_name(steps)
                if name not in unkept or not value or (path, name) in checked:
                    continue
                if solution.allows(thing, "changed" if is_old else "added", f"/{name}") or _holds(thing.fields, value):
                    continue
                is_stray = key not in solution.end.changed or _SECRET.search(name)
                if is_old and is_stray and isinstance(value, str):
                    message = (
                        f"{shown(path)} was sent {shown(value)} as {shown(name)}, which the solution does not send"
                    )
                    yield Difference("extra", "called", path, f"/{name}", None, value, message)
                else:
                    self.unmodelled.append(f"{_named(call)}: no state keeps the {shown(name)} that it sent")

    def _note_state(self) -> None:
        attempt = self._attempt
        for path, reason in attempt.doubts.items():
            culprits = (call for call in reversed(self._writers.get(path, [])) if path in call.get("doubted", ()))
            call = next(culprits, None) or next(reversed(self._writers.get(path, [])), None)
            self.unmodelled.append(
                ": ".join(filter(None, [_named(call) if call else "", path and shown(path), reason]))
            )
        for call in self._calls:
            for path in call.get("removed", ()):
                if attempt.solution.keeps(path) and path in attempt.held and path not in self._terms["renewed"]:
                    self.unmodelled.append(
                        f"{_named(call)}: {shown(path)} was made anew, and may have lost what it had"
                    )
        if not self._is_whole and self._has_log:
            self.unmodelled.append("the log is full, so later writes were not looked at")


def _is_attempt(call: Logged, wanted: Logged) -> bool:
    sent = [value for _, value in members_sent(call)]
    is_same = call["tool"] == wanted["tool"] and covers(wanted["path"], call["path"]) and call.get("status", 0) >= 400
    return is_same and all(any(agree(cause, value) for value in sent) for cause in wanted["causes"])


def _unmet(check: dict[str, Any], values: list[Any]) -> Any:
    """The first wanted value that was not sent. The last one sent must be a wanted one, since it may replace them."""
    rule = check["loose"]

    def meets(want: Any, value: Any) -> bool:
        if rule:
            return LOOSE[rule["match"]][1](rule["value"] or want, value)
        return agree(*(Bag(map(plain, side)) if isinstance(side, list) else plain(side) for side in (want, value)))

    wanted = check["values"][-1:] if _SECRET.search(check["name"]) else check["values"]
    for want in wanted:
        # Leaving out a flag is the same as sending it as false.
        if not any(meets(want, value) for value in values) and (want or values):
            return want
    is_undone = values and len(check["keys"]) == 1 and not any(meets(want, values[-1]) for want in wanted)
    return wanted[-1] if is_undone else ABSENT


def _holds(fields: Any, value: Any) -> bool:
    """Whether the agent only sent back what it had read."""
    held = [plain(scalar) for _, scalar in places_in(fields)]
    return all(plain(scalar) in held for _, scalar in places_in(value))


def _named(call: Logged) -> str:
    return f"{call['method']} {shown(call['path'])}" if call["path"] else shown(call["tool"])
