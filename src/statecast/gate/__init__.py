"""The gate replays a capture's own timeline on a model, and reports what confirmed and contradicted each part."""

from statecast.gate.evidence import Evidence, Findings, Mismatch, Outcome
from statecast.gate.initial import first_mismatch
from statecast.gate.timeline import replay_timeline

__all__ = ["Evidence", "Findings", "Mismatch", "Outcome", "first_mismatch", "replay_timeline"]
