"""A solution's episode, watched step by step: its final state alone does not tell where a value came from."""

import re
from collections import defaultdict
from itertools import permutations
from urllib.parse import unquote

from statecast.environment import Answer, Episode
from statecast.environment.log import Log
from statecast.errors import Refusal, TaskError
from statecast.grade.ground import Ground
from statecast.grade.placeholders import Mention, Source, fill
from statecast.grade.rubric.calls import Logged, member_name, members_sent
from statecast.grade.rubric.things import Thing, thing_of
from statecast.grade.rubric.values import overlaps, places_in, value_at
from statecast.grade.taskfile import Step
from statecast.grade.unkept import causes_of_rejection, keyed, landing_places, unkept_values
from statecast.rules.facts import Call
from statecast.values import MISSING, Json, format_pointer, parse_pointer, quoted, same, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import stems

_ORIGIN = re.compile(r"^https?://[^/]*")


def perform(episode: Episode, step: dict[str, Json]) -> Answer:
    """Makes the call of a step whose placeholders are filled in."""
    if "tool" in step:
        return episode.call(step["tool"], step["arguments"])
    return episode.request(step["method"], _ORIGIN.sub("", step["url"]), step.get("body"), step.get("headers"))


class Run:
    def __init__(self, ground: Ground, steps: list[Step]) -> None:
        """Raises TaskError when a step does not go as the task says."""
        self.episode, self.types, self._start = ground.environment.episode(), ground.types, ground.start
        self.performed: list[dict[str, Json]] = []
        self.answers: list[Answer] = []
        self.calls: list[Logged] = []
        self.changes: dict[str, Json] = {}  # The rows that differ from the start, by key. None when it is gone.
        self.born: dict[str, int] = {}  # The step that created each entity with a generated id.
        self.removed: dict[str, Thing] = {}  # The starting entities that were gone after some step.
        self.named: set[str] = set()  # The paths of the entities that a call was about, unlike its consequences.
        # Generated fields that the solution chose. For a deadline, with the field of the time that it runs from.
        self.chosen: dict[str, dict[str, str | None]] = defaultdict(dict)
        self.links: dict[str, dict[str, tuple[Json, list[Json]]]] = defaultdict(dict)
        self.asked: dict[str, dict[str, None]] = defaultdict(dict)  # The pointers at which sent values landed.
        self.unkept: dict[tuple[tuple[str, ...], str], list[Json]] = defaultdict(list)  # By paths and member.
        self.attempts: list[Json] = []  # The rejected calls that the agent must make.
        self.guesses: list[str] = []  # What the solution depends on that is uncertain.
        for index, step in enumerate(steps):
            try:
                self._take(step)
            except (TaskError, Refusal) as error:
                raise TaskError(f"/solution/{index}: {step}: {error}") from None

    def note_sources(self, mentions: list[Mention], place: str) -> None:
        for source in (part for mention in mentions for part in mention.parts if isinstance(part, Source)):
            if any(overlaps(guess, source.pointer) for guess in self.answers[source.answer].uncertain):
                self.guesses.append(f"{place} takes {quoted(source.pointer)} of step {source.answer}, which is a guess")

    def _take(self, step: Step) -> None:
        place = f"/solution/{len(self.answers)}"
        filled, mentions = fill(step, [answer.body for answer in self.answers])
        self.note_sources(mentions, place)
        self.episode._log = Log()  # So that it holds this step's calls alone, however long the solution is.
        before = self.episode.fork()
        answer = perform(self.episode, filled)
        logged = self.episode.log()["calls"]
        _check_outcome(step, answer, logged)
        self.guesses += [f"{place} is a call of which {call['unmodelled']}" for call in logged if "unmodelled" in call]
        earlier, self.changes = self.changes, keyed(self.episode._changes())
        written = {}
        for call in logged:
            for path in (*call.get("wrote", ()), *call.get("removed", ())):
                key = f"#{path}" if f"#{path}" in earlier | self.changes else path
                written[path] = key, self._thing(earlier, key), self._thing(self.changes, key)
        for key, old, new in written.values():
            self._note_write(key, old, new, logged, mentions)
        for call, entry in zip(self.episode._log.calls_since(Log()), logged, strict=True):
            if isinstance(call, Call) and (paths := [*entry.get("removed", ()), *entry.get("wrote", ())]):
                touched = [thing for path in paths for thing in written[path][1:] if thing]
                self._note_sent(before, call, touched, mentions)
        if step.required and isinstance(last := self.episode._log.calls_since(Log())[-1], Call):
            named = {name: logged[-1][name] for name in ("tool", "method", "path")}
            self.attempts.append(named | {"causes": list(causes_of_rejection(before, last))})
        self.performed.append(filled)
        self.answers.append(answer)
        self.calls += logged

    def _thing(self, changes: dict[str, Json], key: str) -> Thing | None:
        return changes[key] and thing_of(changes[key]) if key in changes else self._start.things.get(key)

    def _note_write(
        self, key: str, old: Thing | None, new: Thing | None, logged: list[Logged], mentions: list[Mention]
    ) -> None:
        if new is None:
            self._note_removal(key)
        elif old is None or not same(old.fields, new.fields):
            writes = [call for call in logged if "wrote" in call]  # A style may read the entity back by its new id.
            if new.type:
                self._note_choices(key, old, new, [call.get("body") for call in writes])
            if old is None and new.type:
                self._note_birth(key, new, [call["path"] for call in writes])
            self._note_links(key, old, new, mentions)
            for steps, value in (member for call in logged for member in members_sent(call)):
                self.asked[key] |= dict.fromkeys(landing_places(member_name(steps), value, old, new))

    def _note_sent(self, before: Episode, call: Call, touched: list[Thing], mentions: list[Mention]) -> None:
        graded = [thing for thing in touched if thing.type] or touched
        named = list(dict.fromkeys(thing.path for thing in graded if thing.type == graded[0].type))
        self.named.update(named)
        filled_in = {mention.text for mention in mentions}
        for name, value in unkept_values(before, call, touched):
            if not any(text_of(scalar) in filled_in for _, scalar in places_in(value)):
                self.unkept[tuple(named), name].append(value)

    def _note_removal(self, key: str) -> None:
        for notes in (self.born, self.chosen, self.links, self.asked):
            notes.pop(key, None)
        if key in self._start.things:
            self.removed[key] = self._start.things[key]

    def _note_choices(self, key: str, old: Thing | None, new: Thing, body: Json) -> None:
        """A value that some plan generates still counts where the solution chose it, or how far ahead it lies."""
        roles = self.types[new.type or ""]["roles"]
        values = {pointer: value_at(new.fields, pointer) for pointer, role in roles.items() if isinstance(role, str)}
        written = {p: value for p, value in values.items() if not (old and same(value, value_at(old.fields, p)))}
        times = {pointer: clock[0] for pointer, value in written.items() if (clock := read_clock(value))}
        sent = {(steps[-1], text_of(value)) for steps, value in places_in(body) if steps}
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

    def _note_birth(self, key: str, new: Thing, paths: list[str]) -> None:
        kind = self.types[new.type or ""]
        if isinstance(kind["roles"].get(kind["id_pointer"]), str):
            if unquote(key) in map(unquote, paths):
                self.chosen[key][kind["id_pointer"]] = None
            if kind["id_pointer"] not in self.chosen[key]:
                self.born[key] = len(self.answers)

    def _note_links(self, key: str, old: Thing | None, new: Thing, mentions: list[Mention]) -> None:
        """Where a placeholder put a created entity's generated value, the agent's entity will have put its own."""
        links = self.links[key]
        for pointer in [p for p, (value, _) in links.items() if not same(value, value_at(new.fields, p))]:
            del links[pointer]
        for mention in mentions:
            parts = [part if isinstance(part, str) else self._origin(part) for part in mention.parts]
            if all(isinstance(part, str) for part in parts):
                continue
            for steps, value in places_in(new.fields):
                pointer = format_pointer(steps)
                unchanged = old is not None and same(value, value_at(old.fields, pointer, MISSING))
                if text_of(value) == mention.text and not unchanged and (parts[1:] or _alike(mention.name, steps)):
                    links[pointer] = (value, parts)

    def _origin(self, source: Source) -> str | list[str]:
        """The key and pointer of the generated value that a placeholder stands for, else its text."""
        answer, steps = self.answers[source.answer], parse_pointer(source.pointer)
        for cut in range(len(steps) + 1):
            holder, pointer = value_at(answer.body, format_pointer(steps[:cut])), format_pointer(steps[cut:])
            for key, entity in self.changes.items():
                if entity and (key not in self._start.things or key in self.born) and "type" in entity:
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


def _check_outcome(step: Step, answer: Answer, logged: list[Logged]) -> None:
    """By the plain calls, since a style may answer a success with 302 and a failure with 200."""
    status = max([answer.status, *(call.get("status", 400) for call in logged[-1:])])
    if status >= 400 and not step.rejected:
        raise TaskError(f"was answered with {status}: {quoted(answer.body, 200)}")
    if status < 400 and step.rejected:
        raise TaskError(f"should be rejected, and was answered with {status}")
    if answer.state.get("source") != "state" and any("unmodelled" in call for call in logged):
        raise TaskError("was answered from a recording and changed nothing; `statecast inspect` says why")
