"""The environment beside the real application, call by call."""

from statecast.compare.comparison import compare
from statecast.compare.live import LiveApplication
from statecast.compare.recording import Recording, read_recording
from statecast.compare.secrets import Secrets
from statecast.compare.verdicts import Comparison

__all__ = ["Comparison", "LiveApplication", "Recording", "Secrets", "compare", "read_recording"]
