"""Makes a recording's calls on a fresh episode, and on a live application if there is one, and judges each."""

from collections.abc import Set
from dataclasses import replace

from statecast.compare.aliases import Aliases, Unborn
from statecast.compare.differences import Judge, Mismatch
from statecast.compare.live import LiveApplication
from statecast.compare.recording import Call, Exchange, Recording, Reply
from statecast.compare.secrets import Secrets
from statecast.compare.verdicts import Comparison, Outcome, Verdict
from statecast.compare.vocabulary import Noun, Vocabulary
from statecast.environment import Answer, Environment
from statecast.errors import Refusal


def compare(
    environment: Environment,
    recording: Recording,
    secrets: Secrets,
    live: LiveApplication | None = None,
    ignored: Set[str] = frozenset(),
) -> Comparison:
    """The application's answers are those of `live`, or else the recorded ones."""
    run = _Run(environment, secrets, live, ignored, live.origin if live else recording.origin)
    verdicts = [run.judge(exchange) for exchange in recording.exchanges]
    # Only now are all the secrets known: a later answer may give away one that an earlier answer showed bare.
    for known in (secrets, live.credentials) if live else (secrets,):
        verdicts = [_hidden(verdict, known) for verdict in verdicts]
    return Comparison(tuple(verdicts))


class _NoAnswer(Exception):
    def __init__(self, outcome: Outcome, reason: str) -> None:
        self.outcome, self.reason = outcome, reason


class _Run:
    def __init__(
        self, environment: Environment, secrets: Secrets, live: LiveApplication | None, ignored: Set[str], origin: str
    ) -> None:
        self._capture, self._episode = environment.capture, environment.episode()
        self._secrets, self._live, self._ignored, self._origin = secrets, live, ignored, origin
        self._vocabulary = Vocabulary(environment)
        # Recorded ids lead to both sides' ids. A live application has its own, which are paired with ours again.
        self._to_ours, self._to_live = Aliases(self._vocabulary), Aliases(self._vocabulary)
        self._between = Aliases(self._vocabulary) if live else self._to_ours
        self._unapplied: dict[Noun, int] = {}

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
            ours = Reply(answer.status, answer.body, answer.location)
        self._learn(exchange, theirs, ours if ours and answer.state.get("source") == "state" else None)
        if not (theirs and ours):
            return verdict
        if exchange.reply_problem and not self._live:
            theirs = theirs._replace(body=ours.body)  # Only its status was recorded.
        if mismatches := self._judge_for(call).mismatches(theirs, ours):
            outcome: Outcome = "labelled" if answer.stale else "different"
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
            return self._live.send(self._to_live.translate(self._sendable(exchange.call)))
        except Unborn:
            raise _NoAnswer("skipped", "it names an entity that the application did not create") from None

    def _ask_environment(self, call: Call) -> Answer:
        try:
            call = self._to_ours.translate(self._sendable(call))
            return self._episode.request(call.method, call.url, call.body)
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
            self._unapplied.setdefault(self._vocabulary.kind_at(call.method, call.path).noun, exchange.ordinal)

    def _judge_for(self, call: Call) -> Judge:
        return Judge(
            aliases=self._between,
            secrets=self._secrets,
            kind=self._vocabulary.kind_at(call.method, call.path),
            ignored=self._ignored | self._vocabulary.volatile_at(call.method, call.path),
            origins=(self._origin, self._capture.origin),
            write_clock=self._capture.write_clock,
            starting_texts=self._vocabulary.starting_texts,
        )

    def _cause(self, call: Call, answer: Answer) -> str | None:
        earlier = self._unapplied.get(self._vocabulary.kind_at(call.method, call.path).noun)
        if answer.state.get("source") != "state":
            return f"answered from a recording: {answer.state.get('reason')}"
        return None if earlier is None else f"the environment did not apply #{earlier}, which may be the cause"


def _hidden(verdict: Verdict, secrets: Secrets) -> Verdict:
    mismatches = tuple(
        Mismatch(tuple(map(secrets.hide, pointer)), secrets.hide(theirs), secrets.hide(ours), note)
        for pointer, theirs, ours, note in verdict.mismatches
    )
    return replace(verdict, url=secrets.hide(verdict.url), reason=secrets.hide(verdict.reason), mismatches=mismatches)
