"""`statecast tasks`."""

from __future__ import annotations

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from statecast.cli.loading import load_environment, warn
from statecast.errors import UsageError

if TYPE_CHECKING:
    from statecast.tasks import Batch

HELP = "Generate tasks, each proved against its own grader. Exits with 1 when the capture yields none."
EXAMPLES = """\
  statecast tasks capture.har --count 100 --out tasks
  statecast tasks capture.har --count 1000 --seed 7 --vary 10 --split 0.2 --out tasks
  statecast tasks capture.har --kind question --difficulty hard --reword ./paraphrase.sh --out questions
"""
_KINDS = ("change", "create", "bulk", "family", "chain", "question", "rejected")
_DIFFICULTIES = ("easy", "medium", "hard")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="a new or empty folder")
    add("--count", metavar="N", type=int, default=100, help="how many tasks (default: 100)")
    add("--seed", metavar="N", type=int, default=0, help="one seed gives one result (default: 0)")
    add("--kind", choices=_KINDS, action="append", help="only this kind (repeatable)")
    add("--difficulty", choices=_DIFFICULTIES, action="append", help="only this difficulty (repeatable)")
    add("--vary", metavar="N", type=int, default=0, help="spread the tasks over N varied starting states")
    add("--split", metavar="SHARE", type=float, help="put this share in DIR/test and the rest in DIR/train")
    add("--reword", metavar="COMMAND", help="a shell command that reads a prompt and prints it in other words")


def run(options: argparse.Namespace) -> int:
    from statecast.tasks import generate

    _check(options)
    batch = generate(
        load_environment(options),
        options.count,
        options.seed,
        kinds=options.kind or _KINDS,
        difficulties=options.difficulty or _DIFFICULTIES,
        states=options.vary,
        test_share=options.split or 0,
    )
    if not batch.tasks:
        warn("no such task could be proved. `statecast inspect` says which writes are served, and what to record next")
        return 1
    if len(batch.tasks) < options.count:
        warn(f"only {len(batch.tasks)} distinct tasks were found. More starting states (--vary) give more")
    if options.reword:
        _reword(batch, options.reword)
    _write(batch, options.out)
    print(f"wrote {len(batch.tasks)} tasks to {options.out}")
    for member, names in (("kind", _KINDS), ("difficulty", _DIFFICULTIES)):
        counts = Counter(task.document["metadata"][member] for task in batch.tasks)
        print(f"  {member}: {', '.join(f'{counts[name]} {name}' for name in names)}")
    if options.split:
        print(f"  split: {', '.join(f'{n} {name}' for name, n in Counter(t.split for t in batch.tasks).items())}")
    return 0


def _check(options: argparse.Namespace) -> None:
    if options.count < 1:
        raise UsageError("--count must be at least 1")
    if not 0 <= options.vary <= options.count:
        raise UsageError("--vary must be from 0 to the number of tasks")
    if options.split is not None and not 0 < options.split < 1:
        raise UsageError("--split must be between 0 and 1, such as 0.2")
    if options.out.exists() and not (options.out.is_dir() and not any(options.out.iterdir())):
        raise UsageError(f"{options.out} is not an empty folder, and tasks of two runs must not mix. Choose another")


def _reword(batch: Batch, command: str) -> None:
    from statecast.tasks.rewording import reworded

    kept = 0
    for task in batch.tasks:
        if prompt := reworded(task.document["prompt"], command):
            task.document["metadata"]["generated_prompt"] = task.document["prompt"]
            task.document["prompt"] = prompt
        else:
            kept += 1
    if kept:
        warn(f"{kept} prompts keep their own words, because the command's lost a quoted text or a number")


def _write(batch: Batch, folder: Path) -> None:
    files = {}
    for number, (document, split, start) in enumerate(batch.tasks, 1):
        if start is not None:
            # Not .json, so that every such file below the folder is a task.
            files[state := f"states/{start + 1}.state"] = batch.states[start]
            document = document | {"state": f"../{state}" if split else state}
        files[f"{split or '.'}/{number:0{max(4, len(str(len(batch.tasks))))}}-{document['metadata']['kind']}.json"] = (
            document
        )
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
