"""The environment beside the real application, call by call.

Two runs of one application differ in their ids and times, so `aliases` pairs the generated values of the two sides as
they appear, and later calls name each side's own. Only what still differs is a finding.
"""

from statecast.compare.comparison import compare
from statecast.compare.recording import Recording, read_recording
from statecast.compare.verdicts import Comparison
from statecast.live import Secrets

__all__ = ["Comparison", "Recording", "Secrets", "compare", "read_recording"]
