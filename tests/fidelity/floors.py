"""What a few quick recordings scored when floors.json was written. The tests accept no worse."""

import json
from pathlib import Path

from fidelity.scoring import probe, tally

FLOORS = Path(__file__).with_name("floors.json")


def stored():
    return json.loads(FLOORS.read_bytes())


def score(name):
    counts = tally(probe(name))
    return {"usable": counts["usable"], "wrong": counts["wrong"]}


def rewrite():
    floors = {}
    for name, old in stored().items():
        floors[name] = score(name)
        print(f"{name}: {old} -> {floors[name]}")
    FLOORS.write_text(json.dumps(floors, indent=2) + "\n")
