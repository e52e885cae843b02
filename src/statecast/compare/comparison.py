"""Makes a recording's calls on a fresh episode, and on a live application if there is one, and judges each."""

from collections.abc import Callable, Set
from dataclasses import replace

from statecast.compare.aliases import Aliases, Unborn
from statecast.compare.differences import Judge, Mismatch
from statecast.compare.recording import Call, Exchange, Recording, Reply
from statecast.compare.verdicts import Comparison, Outcome, Verdict
from statecast.compare.vocabulary import Noun, Vocabulary
from statecast.environment import Answer, Environment
from statecast.errors import Refusal
from statecast.live import Client, LiveError, Request, Secrets
from statecast.live.messages import header
from statecast.values import Json

_GUESS = "marked as a guess"


def compare(
    environment: Environment,
    recording: Recording,
    secrets: Secrets,
    live: Client | None = None,
    ignored: Set[str] = frozenset(),
) -> Comparison:
    """The application's answers are those of `live`, or else the recorded ones."""
    run = _Run(environment, secrets, live, ignored, live.origin if live else recording.origin)
    verdicts, failure = [], None
    for exchange in recording.exchanges:
        try:
            verdicts.append(run.judge(exchange))
        except LiveError as error:
            failure = f"stopped at #{exchange.ordinal}, after {run.writes} writes: {error}"
            break
    # Only now are all the secrets known: a later answer may give away one that an earlier answer showed bare.
    hide = live.hide if live else secrets.hide
    return Comparison(tuple(_hidden(verdict, hide) for verdict in verdicts), hide(failure))


class _NoAnswer(Exception):
    def __init__(self, outcome: Outcome, reason: str) -> None:
        self.outcome, self.reason = outcome, reason


class _Run:
    def __init__(
        self, environment: Environment, secrets: Secrets, live: Client | None, ignored: Set[str], origin: str
    ) -> None:
        self._capture, self._episode = environment.capture, environment.episode()
        self._secrets, self._live, self._ignored, self._origin = secrets, live, ignored, origin
        self._vocabulary = Vocabulary(environment)
        # Recorded ids lead to both sides' ids. A live application has its own, which are paired with ours again.
        self._to_ours, self._to_live = Aliases(self._vocabulary), Aliases(self._vocabulary)
        self._between = Aliases(self._vocabulary) if live else self._to_ours
        self._unapplied: dict[Noun, int] = {}
        self.writes = 0  # Of those sent live.

    def judge(self, exchange: Exchange) -> Verdict:
        call = exchange.call
        verdict = Verdict(exchange.ordinal, call.method, call.without(self._secrets).url, "equal")
        theirs = ours = None
        try:
            theirs = self._ask_application(exchange)
            answer = self._ask_environment(call)
        except _NoAnswer as failure:
            verdict = replace(verdict, outcome=failure.outcome, reason=failure.reason)
        else:
            ours = Reply(answer.status, answer.body, answer.location, dict(answer.headers).get("etag"))
        self._learn(exchange, theirs, ours if ours and answer.state.get("source") == "state" else None)
        if not (theirs and ours):
            return verdict
        if exchange.reply_problem and not self._live:
            theirs = theirs._replace(body=ours.body)  # Only its status was recorded.
        if mismatches := self._judge_for(call).mismatches(theirs, ours):
            guesses = answer.uncertain
            is_labelled = answer.stale or all(found.is_among(guesses) for found in mismatches)
            outcome: Outcome = "labelled" if is_labelled else "different"
            mismatches = [found._replace(note=_GUESS) if found.is_among(guesses) else found for found in mismatches]
            return replace(verdict, outcome=outcome, reason=self._cause(call, answer), mismatches=tuple(mismatches))
        return verdict

    def _ask_application(self, exchange: Exchange) -> Reply:
        if exchange.call_problem:
            raise _NoAnswer("skipped", f"its request body is unusable: {exchange.call_problem}")
        if not self._live:
            if not exchange.reply.status:
                raise _NoAnswer("skipped", "no answer was recorded")
            return exchange.reply
        if exchange.is_session:
            raise _NoAnswer("skipped", "a login or logout is not sent; credentials come from --header")
        try:
            call = self._to_live.translate(self._sendable(exchange.call))
        except Unborn:
            raise _NoAnswer("skipped", "it names an entity that the application did not create") from None
        if _found_nothing(exchange) and self._live.send(Request("GET", call.path)).succeeded:
            raise _NoAnswer("skipped", "the recording had nothing at this path, and the application has something")
        answered = self._live.send(call.request)
        self.writes += call.writes
        return Reply(answered.status, answered.body, answered.location, header(answered.headers, "etag") or None)

    def _ask_environment(self, call: Call) -> Answer:
        try:
            call = self._to_ours.translate(self._sendable(call))
            return self._episode.request(call.method, call.url, call.body, dict(call.headers))
        except Unborn:
            raise _NoAnswer("declined", "it names an entity that the environment did not create") from None
        except Refusal as refusal:
            raise _NoAnswer("declined", str(refusal)) from None

    def _sendable(self, call: Call) -> Call:
        return call.without(self._secrets) if self._capture.redacted else call

    def _learn(self, exchange: Exchange, theirs: Reply | None, ours: Reply | None) -> None:
        call = exchange.call
        self._to_ours.learn(call, exchange.reply, ours)
        if self._live:
            self._to_live.learn(call, exchange.reply, theirs)
            if theirs:
                self._between.learn(call, theirs, ours)
        if call.writes and not exchange.is_session and theirs and theirs.status < 400 and not ours:
            self._unapplied.setdefault(self._vocabulary.kind_at(call).noun, exchange.ordinal)

    def _judge_for(self, call: Call) -> Judge:
        return Judge(
            aliases=self._between,
            secrets=self._secrets,
            kind=self._vocabulary.kind_at(call),
            ignored=self._ignored | self._vocabulary.volatile_at(call),
            origins=(self._origin, self._capture.origin),
            write_clock=self._capture.write_clock,
            starting_texts=self._vocabulary.starting_texts,
        )

    def _cause(self, call: Call, answer: Answer) -> str | None:
        earlier = self._unapplied.get(self._vocabulary.kind_at(call).noun)
        if answer.state.get("source") != "state":
            return f"answered from a recording: {answer.state.get('reason')}"
        return None if earlier is None else f"the environment did not apply #{earlier}, which may be the cause"


def _found_nothing(exchange: Exchange) -> bool:
    """Whether a write met no entity when it was recorded. It would change whatever holds that id now."""
    call, status = exchange.call, exchange.reply.status
    missed = call.method in ("PUT", "PATCH", "DELETE") and status in (404, 410)
    return missed or (call.method == "PUT" and status == 201)


def _hidden(verdict: Verdict, hide: Callable[[Json], Json]) -> Verdict:
    mismatches = tuple(
        Mismatch(tuple(map(hide, pointer)), hide(theirs), hide(ours), note)
        for pointer, theirs, ours, note in verdict.mismatches
    )
    return replace(verdict, url=hide(verdict.url), reason=hide(verdict.reason), mismatches=mismatches)
