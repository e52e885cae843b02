"""Plays a probe against a copy, and counts the outcomes."""

import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from fidelity.copies import Declined, copy_of
from fidelity.judge import Judge
from fidelity.recordings import recording
from fidelity.steps import Reply, Step, scalars, steps_in

PROGRAM = Path(sys.executable).with_name("statecast")
USABLE = ("equal", "close")


class Played(NamedTuple):
    step: Step
    outcome: str
    reason: str
    copied: Reply | None = None

    @property
    def succeeded(self):
        return self.copied is not None and self.copied.status // 100 == 2 and not self.copied.stale


def resources_of(request):
    """The last plural in a path, or failing that its last two segments."""
    plurals = [segment for segment in request.segments if re.fullmatch(r"[A-Za-z_-]+s", segment)]
    return plurals[-1:] or request.segments[-2:]


def play_step(judge, send, step, rerun):
    try:
        copied = send(judge.aliases.request(step.request))
    except Declined as refusal:
        return Played(step, "declined", str(refusal).strip()[:200])
    outcome, reason = judge.verdict(step, rerun.reply, copied)
    return Played(step, "flagged" if copied.stale else outcome, reason, copied)


def play(folder, send):
    probe, reruns = steps_in(folder / "probe.har"), steps_in(folder / "rerun.har")
    judge = Judge(steps_in(folder / "capture.har")[0].started, probe[0].started)
    behind = set()  # The resources that have missed a write.
    for step, rerun in zip(probe, reruns, strict=True):
        played = play_step(judge, send, step, rerun)
        if played.outcome == "wrong" and behind.intersection(step.request.segments):
            played = played._replace(outcome="knock-on")
        if step.writes and not played.succeeded:
            behind.update(resources_of(step.request))
        yield played


def probe(name, *options, program=PROGRAM):
    """Every step of a recording's probe, as `statecast serve CAPTURE *options` answers it."""
    with copy_of(recording(name), program, *options) as send:
        return list(play(recording(name), send))


def tally(probed):
    """The steps by outcome, with the values that usable answers hold and how many of those are uncertain."""
    counts = Counter(played.outcome for played in probed)
    counts["steps"] = len(probed)
    for played in probed:
        if played.outcome in USABLE:
            places = scalars(played.step.reply.body, "/body")
            counts.update(usable=1, values=len(places), uncertain=sum(map(played.copied.doubts, places)))
    return counts


def shares(counts, outcomes):
    """Each outcome's share of the steps. `uncertain` is a share of the values."""
    return [counts[name] / max(counts["values" if name == "uncertain" else "steps"], 1) for name in outcomes]
