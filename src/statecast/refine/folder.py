"""The folder's files."""

from __future__ import annotations

import io
import json
import shlex
import sys
import zipfile
from dataclasses import asdict, dataclass, field
from importlib import resources
from pathlib import Path
from string import Template

import orjson

import statecast
from statecast.capture import Capture, read_capture, write_har
from statecast.errors import UsageError
from statecast.gate.replay import replay
from statecast.learn import learn
from statecast.model.written import Source
from statecast.refine import heldback, readable
from statecast.refine.experiments import experiments_text
from statecast.rulesfile import read_source

STARTER = '''"""The rules of this application. BRIEF.md says how to write them, and routes.txt lists the routes."""

import statecast
from statecast import Reject, guess  # noqa: F401

rules = statecast.Rules()  # With learn=False, nothing is learned and every route needs a handler.
'''
_HELD_BACK = """Some reads are kept back, which is why numbers are missing. Once
   all else passes they are scored, once, and then shown to you. Only rules that generalise get them right."""
_LIVE = """
## Experiments

`./send 'POST /things {{"a": 1}}' 'GET /things/7'` sends calls to a **disposable instance of the real application**,
at most {max_calls} in all. Each is added to `records.txt`, and `./check` holds the rules to it.
Give it many calls at a time. The instance began {began}, and keeps what you change.

Read first, before any write, the entities that only a list showed, and put what you see into your starting data as
literals: `rules.capture` and `records.jsonl` hold no experiments. Then turn your guesses into facts: for every line
that no record ran and every question under "Calls that were not recorded", send the call, and read back what it may
have changed. Try every action in every state, each limit from both sides, each kind of entity, and each formula with
far larger and smaller values. A query key or a route that only an experiment used is served once you name it, with
`query=` or `unrecorded=True`.
"""


@dataclass(slots=True)
class Settings:
    evidence_id: str
    held_back: list[int] = field(default_factory=list)
    first_score: str | None = None
    live: str | None = None
    max_calls: int = 0
    needs_headers: bool = False
    continues: bool = True  # Whether the instance was as the capture left it, or else as the capture found it.


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self._private = path, path / ".statecast"
        self.rules, self.experiments = path / "rules.py", path / "experiments.har"
        try:
            self.settings = Settings(**json.loads((self._private / "settings.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            raise UsageError(
                f"{path} is not as `statecast refine` made it. Keep rules.py, and name a new folder"
            ) from None

    @classmethod
    def prepare(cls, path: Path, capture: Capture, rules: Source | None = None) -> Folder:
        """A folder of the same capture is taken up as it is, so no work is lost."""
        if (path / ".statecast").exists():
            if (folder := cls(path)).settings.evidence_id != capture.evidence_id:
                raise UsageError(
                    f"{path} was made for another capture. Name a new folder, and give --rules {folder.rules}"
                )
            return folder
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise UsageError(f"{path} exists and is not an empty folder, so something could be lost. Name a new one")
        whole, held = write_har(capture), heldback.choose(capture)
        entries = [entry for entry in whole["log"]["entries"] if entry["_ordinal"] not in held]
        _write(path / "capture.har", orjson.dumps({"log": whole["log"] | {"entries": entries}}))
        _write(path / "rules.py", rules.text if rules else STARTER)
        _write(path / ".statecast" / "whole.zip", _zipped(orjson.dumps(whole)))
        _write(path / ".statecast" / "settings.json", json.dumps(asdict(Settings(capture.evidence_id, held))))
        return cls(path)

    def source(self) -> Source:
        return read_source(self.rules)._replace(name=self.rules.name)

    def capture(self) -> Capture:
        return read_capture([self.path / "capture.har"])

    def whole_capture(self) -> Capture:
        return read_capture([self._private / "whole.zip"])

    def release(self, score: str) -> None:
        _write(self.path / "capture.har", orjson.dumps(write_har(self.whole_capture())))
        self.settings.held_back, self.settings.first_score = [], score
        self.describe()

    def describe(self) -> None:
        """Writes all that follows from the capture and the settings."""
        capture, settings = self.capture(), self.settings
        model = learn(capture).model
        _write(self._private / "settings.json", json.dumps(asdict(settings)))
        _write(self.path / "routes.txt", readable.routes_text(model, replay(model)))
        self.describe_records(capture)
        _write(self.path / "records.jsonl", readable.records_json(capture))
        began = "as the recording left it" if settings.continues else "with the recording's starting data"
        live = _LIVE.format(max_calls=settings.max_calls, began=began) if settings.live else ""
        brief = Template(resources.files("statecast.refine").joinpath("BRIEF.md").read_text(encoding="utf-8"))
        _write(self.path / "BRIEF.md", brief.substitute(live=live, held_back=_HELD_BACK * bool(settings.held_back)))
        for command in ("check", "try", *["send"] * bool(settings.live)):
            _write(self.path / command, _script(command), 0o755)

    def describe_records(self, capture: Capture) -> None:
        _write(self.path / "records.txt", readable.records_text(capture) + experiments_text(self, capture))


def _script(command: str) -> str:
    """It runs the statecast that made the folder, whatever is on the path."""
    home = shlex.quote(str(Path(statecast.__file__).parents[1]))
    python = f"PYTHONPATH={home} exec {shlex.quote(sys.executable)} -P"
    return f'#!/bin/sh\n{python} -m statecast.refine "$(dirname "$0")" {command} "$@"\n'


def _zipped(har: bytes) -> bytes:
    """So that a search of the folder does not show what is kept back."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("capture.har", har)
    return data.getvalue()


def _write(path: Path, content: str | bytes, mode: int | None = None) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if mode:
            path.chmod(mode)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}") from None
