"""Runs a task's solution, and writes down as JSON all that `matching.Rubric` needs to know of it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from urllib.parse import unquote

from statecast.environment import Answer, Environment
from statecast.errors import Refusal, TaskError
from statecast.grade.matching import key_of, value_at
from statecast.grade.placeholders import Mention, Source, fill
from statecast.grade.roles import describe_types
from statecast.grade.taskfile import Step, TaskFile
from statecast.values import MISSING, Json, format_pointer, parse_pointer, quoted, same, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import stems

Entities = dict[str, Json]
_ORIGIN = re.compile(r"^https?://[^/]*")


def solve(file: TaskFile, environment: Environment) -> dict[str, Json]:
    """The terms of a rubric. Raises TaskError when a step does not succeed."""
    run = _Run(environment)
    start = run.episode.get()
    for index, step in enumerate(file.solution):
        try:
            run.take(step)
        except (TaskError, Refusal) as error:
            raise TaskError(f"/solution/{index}: {step.method} {quoted(step.url, 200)}: {error}") from None
    return {
        "start": _without_citations(start),
        "end": _without_citations(run.episode.get()),
        "types": run.types,
        "reborn": sorted(run.removed.keys() & run.born.keys()),
        "reusable": run.reusable(start),
        "write_clock": environment.capture.write_clock,
        "chosen": {key: pointers for key, pointers in run.chosen.items() if pointers},
        "links": {key: {pointer: link[1] for pointer, link in links.items()} for key, links in run.links.items()},
        "loose": [rule.model_dump() for rule in file.loose],
        "allow": [rule.model_dump() for rule in file.allow],
    }


class _Run:
    """The solution's episode, watched step by step: its final state alone does not tell where a value came from."""

    def __init__(self, environment: Environment) -> None:
        self.episode = environment.episode()
        self.types = describe_types(environment.inspect())
        self.born: dict[str, int] = {}  # The step that created each entity with a generated id.
        self.removed: Entities = {}  # The starting entities that were gone after some step.
        # Generated fields that the solution chose. For a deadline, with the field of the time that it runs from.
        self.chosen: dict[str, dict[str, str | None]] = defaultdict(dict)
        self.links: dict[str, dict[str, tuple[Json, list[Json]]]] = defaultdict(dict)
        self._reads = {tool.name for tool in environment.tools if tool.read_only}
        self._answers: list[Answer] = []
        self._starting = {key_of(entity): entity for entity in self.episode.get()["entities"]}
        self._written: Entities = {}  # What differs from the start, by key. None when it is gone.

    def take(self, step: Step) -> None:
        url, body, mentions = fill(step, [answer.body for answer in self._answers])
        url = _ORIGIN.sub("", url)
        answer = self.episode.request(step.method, url, body)
        if answer.status >= 400:
            raise TaskError(f"was answered with {answer.status}: {quoted(answer.body, 200)}")
        if answer.state.get("source") != "state" and self.episode.tool_for(step.method, url) not in self._reads:
            raise TaskError("was answered from a recording and changed nothing; `statecast inspect` says why")
        before, self._written = self._written, self._changes()
        for key in dict.fromkeys([*before, *self._written]):
            old, new = (side.get(key, self._starting.get(key)) for side in (before, self._written))
            if new is None:
                self._note_removal(key)
            elif old is None or not same(old["fields"], new["fields"]):
                if "type" in new:
                    self._note_choices(key, old, new, body)
                if old is None and "type" in new:
                    self._note_birth(key, new, url)
                self._note_links(key, old, new, mentions)
        self._answers.append(answer)

    def reusable(self, start: Json) -> list[str]:
        """The removed entities whose ids an agent's new entities could take, had it deleted them first."""
        highest: dict[str, int] = defaultdict(int)
        for entity in start["entities"]:
            if key_of(entity) not in self.removed and entity["id"].isdecimal():
                highest[entity["collection"]] = max(highest[entity["collection"]], int(entity["id"]))
        return [
            key
            for key, entity in self.removed.items()
            if key in self.born
            or (
                self.types[entity["type"]]["reuses_ids"]
                and entity["id"].isdecimal()
                and int(entity["id"]) > highest[entity["collection"]]
            )
        ]

    def _changes(self) -> Entities:
        diff = self.episode.diff()
        changes: Entities = {key_of(entity): None for entity in diff["removed"]}
        changes |= {key_of(entity): entity for entity in diff["added"]}
        for change in diff["changed"]:
            key = key_of(change) if "collection" in change else f"#{change['path']}"
            changes[key] = change | {"fields": change["after"]}
        return changes

    def _note_removal(self, key: str) -> None:
        for notes in (self.born, self.chosen, self.links):
            notes.pop(key, None)
        if key in self._starting:
            self.removed[key] = self._starting[key]

    def _note_choices(self, key: str, old: Json, new: Json, body: Json) -> None:
        """A value that some plan generates still counts where the solution chose it, or how far ahead it lies."""
        roles = self.types[new["type"]]["roles"]
        values = {pointer: value_at(new["fields"], pointer) for pointer, role in roles.items() if isinstance(role, str)}
        written = {p: value for p, value in values.items() if not (old and same(value, value_at(old["fields"], p)))}
        times = {pointer: clock[0] for pointer, value in written.items() if (clock := read_clock(value))}
        sent = {(steps[-1], text_of(value)) for steps, value in _places(body) if steps}
        chosen = self.chosen[key]
        for pointer, value in written.items():
            chosen.pop(pointer, None)
            if (parse_pointer(pointer)[-1], text_of(value)) in sent:
                chosen[pointer] = None
                times.pop(pointer, None)
        for pointer, anchor in permutations(times, 2):
            span = round(times[pointer] - times[anchor])
            if roles[pointer] == "generated" and span > 0 and any(text == str(span) for _, text in sent):
                chosen.setdefault(pointer, anchor)

    def _note_birth(self, key: str, new: Json, url: str) -> None:
        kind = self.types[new["type"]]
        if isinstance(kind["roles"].get(kind["id_pointer"]), str):
            if unquote(url.partition("?")[0].rstrip("/")) == unquote(key):
                self.chosen[key][kind["id_pointer"]] = None
            if kind["id_pointer"] not in self.chosen[key]:
                self.born[key] = len(self._answers)

    def _note_links(self, key: str, old: Json, new: Json, mentions: list[Mention]) -> None:
        """Where a placeholder put a created entity's generated value, the agent's entity will have put its own."""
        links = self.links[key]
        for pointer in [p for p, (value, _) in links.items() if not same(value, value_at(new["fields"], p))]:
            del links[pointer]
        for mention in mentions:
            parts = [part if isinstance(part, str) else self._origin(part) for part in mention.parts]
            if all(isinstance(part, str) for part in parts):
                continue
            for steps, value in _places(new["fields"]):
                pointer = format_pointer(steps)
                unchanged = old is not None and same(value, value_at(old["fields"], pointer, MISSING))
                if text_of(value) == mention.text and not unchanged and (parts[1:] or _alike(mention.name, steps)):
                    links[pointer] = (value, parts)

    def _origin(self, source: Source) -> str | list[str]:
        """The key and pointer of the generated value that a placeholder stands for, else its text."""
        answer, steps = self._answers[source.answer], parse_pointer(source.pointer)
        for cut in range(len(steps) + 1):
            holder, pointer = value_at(answer.body, format_pointer(steps[:cut])), format_pointer(steps[cut:])
            for key, entity in self._written.items():
                if entity and (key not in self._starting or key in self.born) and "type" in entity:
                    kind = self.types[entity["type"]]
                    place = pointer or kind["id_pointer"]
                    generated = isinstance(kind["roles"].get(place), str)
                    if generated and _shows(answer, holder, entity, place, source, self.born.get(key)):
                        return [key, place]
        return source.text


def _shows(answer: Answer, holder: Json, entity: Json, pointer: str, source: Source, born: int | None) -> bool:
    """Whether the part `holder` of an answer shows `entity`, and not another whose id is the same number."""
    if text_of(value_at(entity["fields"], pointer, MISSING)) != source.text:
        return False
    if not isinstance(holder, dict) or len(holder) == 1:
        return born == source.answer
    shared = holder.keys() & entity["fields"].keys()
    return answer.state.get("type", entity["type"]) == entity["type"] and 2 * len(shared) > len(holder)


def _alike(name: str, steps: tuple[str | int, ...]) -> bool:
    """Whether what was sent under `name` may be what is held at `steps`, as `projects` is at `projectId`."""
    return any(step == name or (stems(name) & stems(str(step))) - {"id"} for step in steps)


def _places(value: Json, steps: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], Json]]:
    """Every scalar in `value`, those in arrays too."""
    if isinstance(value, dict | list):
        for step, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _places(member, (*steps, step))
    else:
        yield steps, value


def _without_citations(state: Json) -> Json:
    entities = [{name: v for name, v in entity.items() if name != "record_ordinals"} for entity in state["entities"]]
    return state | {"entities": entities}
