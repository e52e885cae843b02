"""The environment beside the real application, call by call."""

from statecast.compare.comparison import compare
from statecast.compare.recording import Recording, read_recording
from statecast.compare.verdicts import Comparison
from statecast.live import Secrets

__all__ = ["Comparison", "Recording", "Secrets", "compare", "read_recording"]
