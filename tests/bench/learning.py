"""What `statecast.load` costs: reading the file, learning and the gate."""

import json
import tempfile
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from bench.figures import Figure
from bench.timing import cpu_seconds, in_turns, peak_bytes
from builder import Capture
from fidelity.recordings import FIRST, GRAPHQL, LATER, recording

import statecast


def name_of(path):
    return path.parent.name if path.stem == "capture" else path.stem


def loading(path):
    return partial(cpu_seconds, partial(statecast.load, path))


def corpus():
    return [recording(name) / "capture.har" for name in (*FIRST, *LATER, *GRAPHQL)]


def load_seconds(captures, rounds=1):
    statecast.load(captures[0])  # The imports are the launch's cost.
    return dict(zip(captures, in_turns([loading(path) for path in captures], rounds), strict=True))


def each_capture(captures):
    seconds = load_seconds(captures, rounds=3)
    slowest = max(captures, key=seconds.get)
    if len(first := [seconds[path] for path in captures if name_of(path) in FIRST]) == len(FIRST):
        yield Figure("Learning, median of the first twelve", median(first) * 1e3, "ms", None, 500)
    yield Figure("Learning, median of all", median(seconds.values()) * 1e3, "ms", None, 500)
    yield Figure(f"Learning, slowest ({name_of(slowest)})", seconds[slowest] * 1e3, "ms")


def growth(captures):
    once = load_seconds(captures)
    with tempfile.TemporaryDirectory() as folder:
        longer = {path: repeated(path, Path(folder, f"{n}.har")) for n, path in enumerate(captures)}
        worst = max(captures, key=lambda path: loading(longer[path])() / once[path])
        yield _tenfold(f"records, worst ({name_of(worst)})", longer[worst], worst)
        for what, small, large in [("records", (50, 20), (50, 200)), ("entities", (300, 3), (3000, 3))]:
            paths = [tracker(*size).save(Path(folder, f"{size}.har")) for size in (large, small)]
            yield _tenfold(f"{what}, synthetic", *paths)
        peak, baseline = (peak_bytes(partial(statecast.load, path)) / 2**20 for path in paths)
        yield Figure("Tenfold entities, peak memory", peak, "MiB", baseline, 13)


def _tenfold(name, large, small):
    seconds, baseline = in_turns([loading(large), loading(small)], rounds=3)
    return Figure(f"Tenfold {name}", seconds * 1e3, "ms", baseline * 1e3, 13)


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
