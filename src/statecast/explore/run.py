"""One run, from its plan to what it left behind."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from statecast.capture.record import match_template
from statecast.errors import UsageError
from statecast.explore.chart import operations_of
from statecast.explore.examples import Example
from statecast.explore.experiments import Experiments
from statecast.explore.freeform import fill_in
from statecast.explore.lab import Lab
from statecast.explore.members import Members
from statecast.explore.operations import Operation
from statecast.explore.queries import Queries
from statecast.explore.reader import Reader
from statecast.explore.references import Binder
from statecast.explore.session import Session
from statecast.explore.settings import Settings
from statecast.explore.subjects import Subjects
from statecast.explore.survey import Survey
from statecast.explore.things import Thing, World
from statecast.explore.values import Inventor
from statecast.live import Client, Journal, LiveError, OutOfBudget
from statecast.live.standing import Claim, claims_in

_CALLS_TO_DELETE = 4  # With the reads that go with it.
_IDLE_ROUNDS = 2  # That settle nothing, after which more of the same will not either.


class Plan:
    def __init__(
        self, examples: Sequence[Example], *, settings: bool = False, only: Sequence[str] = (), skip: Sequence[str] = ()
    ) -> None:
        """`only` and `skip` are globs, for a route's template with or without its method."""
        operations, self._kinds = operations_of(examples)
        self.operations = [o for o in operations if (not only or _fits(o, only)) and not _fits(o, skip)]
        if not self.operations:
            raise UsageError("no route is left to explore" + ": see --only and --skip" * bool(only or skip))
        self._settings = settings
        self.revise([])

    def revise(self, found: Sequence[Thing]) -> None:
        for write in self.writes:
            fill_in(write, found)
        Binder(self.operations, self._kinds, found).bind(settings=self._settings)

    @property
    def writes(self) -> list[Operation]:
        return [operation for operation in self.operations if operation.writes]

    def __str__(self) -> str:
        lines = [f"{_role(operation):8} {operation}" for operation in self.operations if not operation.skipped]
        lines.sort(key=lambda line: not line.startswith("read"))
        return "\n".join(lines + [f"{'skip':8} {write}: {write.skipped}" for write in self.writes if write.skipped])


@dataclass
class Outcome:
    claims: list[Claim] = field(default_factory=list)
    left: list[str] = field(default_factory=list)  # What the application now has, and did not have before.
    failure: LiveError | KeyboardInterrupt | None = None


def explore(plan: Plan, client: Client, journal: Journal, seed: int, say: Callable[[str], None]) -> Outcome:
    """However it ends, the journal holds the work so far."""
    run, outcome = _Run(plan, Session(client, journal, say), Inventor(seed, client.origin)), Outcome()
    try:
        try:
            run.work()
        except OutOfBudget as end:
            say(str(end))
        run.tidy_up()
        outcome.claims = claims_in(journal.path.read_bytes())
    except (LiveError, KeyboardInterrupt) as failure:
        outcome.failure = failure
        if isinstance(failure, KeyboardInterrupt):
            with suppress(LiveError, KeyboardInterrupt):
                run.restore_settings()
    outcome.left = [str(journal.hide(line)) for line in run.left]
    return outcome


class _Run:
    def __init__(self, plan: Plan, session: Session, inventor: Inventor) -> None:
        self._plan, self._session, self._say = plan, session, session.say
        self._world = World()
        self._reader = Reader(session, plan.operations, self._world)
        self._queries = Queries(self._reader, inventor)
        self._survey = Survey(self._reader, self._queries, inventor)
        self._members = Members(plan.operations, self._world, inventor)
        self._settings = Settings(self._reader, self._members)
        self._inventor = inventor
        session.reserve = lambda: _CALLS_TO_DELETE * (len(self._world.left) + len(self._settings.owed))

    def work(self) -> None:
        self._say("reading everything")
        self._survey.gather()
        self._plan.revise(self._world.others)
        self._survey.complete()
        self._say(f"found {len(self._world.others):,} entities; trying each filter, order and page")
        self._ask(thoroughly=True)
        self._lab = Lab(self._reader, self._plan.operations, self._members, self._inventor)
        self._subjects = Subjects(self._lab)
        self._experiments = experiments = Experiments(self._lab, self._subjects)
        writes = sorted(self._lab.writes, key=lambda write: not write.creates)
        for number, (title, experiment) in enumerate(experiments.programme.items()):
            self._say(title)
            experiments.run(experiment, writes)
            if number == 0:
                self._ask(thoroughly=False)
                for write in self._plan.writes:
                    if write.is_setting and not write.skipped:
                        self._settings.vary(write)
        self._settle(writes)

    def _ask(self, *, thoroughly: bool) -> None:
        for kind in dict.fromkeys(thing.kind for thing in self._world.others):
            for thing in self._world.of(kind, own=not thoroughly)[:2]:
                for operation in self._reader.items_of(thing):
                    self._queries.ask_about(operation, thing)
        for operation in (operation for operation in self._reader.operations if operation.lists and operation.paths):
            kinds = [reference.kind for reference in operation.references.values()]
            parents = self._world.of(kinds[-1], own=False) if kinds else []
            members = self._world.of(operation.kind, own=False)
            parents.sort(key=lambda parent: -sum(parent in member.parents.values() for member in members))
            self._queries.ask(operation, parents[0].context if parents else {}, thoroughly=thoroughly)

    def _settle(self, writes: list[Operation]) -> None:
        """Learn, and try again what is open, for as long as that helps."""
        history: list[int] = []
        while len(history) <= _IDLE_ROUNDS or history[-1] < history[-1 - _IDLE_ROUNDS]:
            claims = [claim for claim in claims_in(self._session.journal.path.read_bytes()) if claim.is_open]
            unsettled = [write for write in writes if not write.skipped and any(_is_about(c, write) for c in claims)]
            if not unsettled:
                return
            self._say(f"the learner is unsure of {len(unsettled)} writes; trying them again")
            history.append(sum(1 + len(claim.guessed) for claim in claims))
            for write in unsettled:
                self._lab.readbacks.look_closely(write)
            self._experiments.run(self._experiments.repeat, unsettled)

    def tidy_up(self) -> None:
        self._session.reserve = lambda: 0
        with suppress(OutOfBudget):
            self.restore_settings()
            if self._world.left:
                self._say("deleting what this run made")
                self._subjects.remove([*reversed(self._world.left)] * 2)  # A refusal may pass once others are gone.

    def restore_settings(self) -> None:
        self._session.reserve = lambda: 0
        for operation in list(self._settings.owed):
            if self._settings.restore(operation):
                del self._settings.owed[operation]

    @property
    def left(self) -> list[str]:
        doubts = [f"whatever {call} did, which is not known" for call in dict.fromkeys(self._session.doubts)]
        return [*map(str, self._world.left), *self._settings.left, *doubts]


def _fits(operation: Operation, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs for name in (operation.template, str(operation)))


def _role(operation: Operation) -> str:
    if not operation.writes:
        return "read"
    return (
        "create"
        if operation.creates
        else "delete"
        if operation.deletes
        else "setting"
        if operation.is_setting
        else "change"
    )


def _is_about(claim: Claim, write: Operation) -> bool:
    return claim.method == write.method and any(
        match_template(claim.template, path) is not None for path in write.paths
    )
