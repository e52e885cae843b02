"""statecast."""
