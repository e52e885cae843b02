"""The gate replays a capture's own timeline on a model, and reports what confirmed and contradicted each part.

Anyone may propose a model, and only the gate decides. It knows nothing of how a rule was found, runs every record
through the engine that serves, and returns findings as values. All comparing is `comparison.differences`.

- `audit` judges learned rules field by field. Its copy takes the recorded values after each difference, so one fault
  is counted once, and `blame` says which writes to doubt for it.
- `timeline` gives the strict verdicts, in which any differing read contradicts the pending writes to its entity.
- `replay` runs a finished model, learned or written, with no help from the recording. `pairing` matches the ids and
  times that it draws with the recorded ones.

The gate proves only what the recording exercised.
"""

from statecast.gate.evidence import Evidence, Findings, Mismatch, Outcome
from statecast.gate.initial import first_mismatch
from statecast.gate.timeline import replay_timeline

__all__ = ["Evidence", "Findings", "Mismatch", "Outcome", "first_mismatch", "replay_timeline"]
