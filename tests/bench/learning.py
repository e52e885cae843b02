"""What `statecast.load` costs: reading the file, learning and the gate."""

import json
import tempfile
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path
from statistics import median

from bench.figures import Figure
from bench.timing import cpu_seconds, in_turns, peak_bytes
from builder import Capture

import statecast


def name_of(path):
    return path.parent.name if path.stem == "capture" else path.stem


def loading(path):
    return partial(cpu_seconds, partial(statecast.load, path))


@cache
def load_seconds(path):
    return in_turns([loading(path)], rounds=5)[0]


def each_capture(captures):
    slowest = max(captures, key=load_seconds)
    yield Figure(
        f"Learning and the gate: slowest capture ({name_of(slowest)})", load_seconds(slowest) * 1e3, "ms", None, 250
    )
    yield Figure("Learning and the gate: median capture", median(map(load_seconds, captures)) * 1e3, "ms", None, 100)


def growth(captures):
    with tempfile.TemporaryDirectory() as folder:
        for what, small, large in [("records", (100, 40), (100, 400)), ("entities", (500, 3), (5000, 3))]:
            paths = [tracker(*size).save(Path(folder, f"{size}.har")) for size in (large, small)]
            yield from _compared(f"10 times the {what}, synthetic", *paths)
        longer = {path: repeated(path, Path(folder, f"{n}.har")) for n, path in enumerate(captures)}
        worst = max(captures, key=lambda path: loading(longer[path])() / load_seconds(path))
        yield from _compared(f"10 times the records, worst capture ({name_of(worst)})", longer[worst], worst)


def _compared(name, large, small):
    seconds = in_turns([loading(large), loading(small)], rounds=3)
    yield Figure(f"{name}: time", seconds[0] * 1e3, "ms", seconds[1] * 1e3, 13)
    peaks = [peak_bytes(partial(statecast.load, path)) / 2**20 for path in (large, small)]
    yield Figure(f"{name}: memory", peaks[0], "MiB", peaks[1], 13)


def repeated(source, target):
    """The capture ten times over, a day apart."""

    def later(entry, days):
        start = datetime.fromisoformat(entry["startedDateTime"]) + timedelta(days=days)
        return entry | {"startedDateTime": start.isoformat()}

    har = json.loads(source.read_bytes())
    har["log"]["entries"] = [later(entry, days) for days in range(10) for entry in har["log"]["entries"]]
    target.write_text(json.dumps(har))
    return target


def tracker(entities, cycles):
    """Tasks that belong to projects, and `cycles` times the life of one more, in seven records."""

    def task(n):
        project = projects[n % len(projects)]
        return {"id": n, "title": f"Task {n}", "points": n % 13, "project": project, "url": f"/tasks/{n}"}

    projects = [{"id": n, "name": f"Project {n}"} for n in range(1, entities // 10 + 1)]
    tasks = [task(n) for n in range(1, entities + 1)]
    capture = Capture().get("/projects", projects).get("/projects/1", projects[0])
    capture.get("/tasks", tasks).get("/tasks/1", tasks[0])
    for n in range(entities + 1, entities + cycles + 1):
        new, url = task(n), f"/tasks/{n}"
        changed = new | {"points": 20 + n % 7}
        capture.post("/tasks", {"title": new["title"], "points": new["points"], "project": new["project"]["id"]}, new)
        capture.get(url, new).patch(url, {"points": changed["points"]}, changed).get(url, changed)
        capture.get("/tasks", [*tasks, changed]).delete(url).get(url, {"error": "not found"}, 404)
    return capture
