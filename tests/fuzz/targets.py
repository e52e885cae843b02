"""Each target gives its seeds and the function that reads one input."""

import dataclasses
import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path

from statecast.capture import match_template, read_capture, write_har
from statecast.errors import Refusal, StatecastError

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "captures/json_server.har"


def _har_seeds(captures):
    """Short captures of one resource each, which are quick to learn from and still hold a whole story."""
    for path in [*sorted((ROOT / "captures").glob("*.har")), *captures]:
        entries = json.loads(path.read_bytes())["log"]["entries"]
        for entry in entries:
            del entry["response"]["headers"][3:]
        entries = [entry for entry in entries if len(json.dumps(entry)) < 8000]
        by_path = sorted(range(len(entries)), key=lambda at: entries[at]["request"]["url"])
        for start in range(0, len(entries), 20):
            yield json.dumps({"log": {"entries": [entries[at] for at in sorted(by_path[start : start + 20])]}}).encode()
    yield (ROOT / "tests/fixtures/exported-capture-v1.har").read_bytes()


def capture(folder, captures):
    """The reader alone, and that whatever it reads is written and read back the same."""

    def read(data):
        (folder / "input.har").write_bytes(data)
        found = read_capture([folder / "input.har"])
        assert len({route.tool for route in found.routes}) == len(found.routes)
        assert all(match_template(r.template, one.path) is not None for r in found.routes for one in r.records)
        (folder / "input.har").write_text(json.dumps(write_har(found)))
        try:
            again = read_capture([folder / "input.har"])
        except StatecastError as error:
            raise AssertionError("an export does not open") from error
        assert list(map(dataclasses.astuple, again.records)) == list(map(dataclasses.astuple, found.records))

    seeds = list(_har_seeds(captures))
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("har.har", seeds[-1])
    return [*seeds, zipped.getvalue()], read


def har(folder, captures):
    """The reader and the learner."""
    from statecast.environment import load

    def read(data):
        (folder / "input.har").write_bytes(data)
        environment = load(folder / "input.har")
        json.dumps([environment.inspect(estimate=False), [tool.definition() for tool in environment.tools]])
        _replay(environment, environment.episode())

    return _har_seeds(captures), read


def _replay(environment, episode):
    for record in environment.capture.records:
        with suppress(Refusal):
            episode.request(record.method, record.path, record.body).to_json()


def state(folder, captures):
    from statecast.environment import load

    environment = load(*captures or [SAMPLE])

    def read(data):
        try:
            document = json.loads(data)
        except (ValueError, RecursionError):
            return
        episode = environment.episode()
        episode.add(document)
        _replay(environment, episode)
        episode.diff()
        episode.get_json()

    return [environment.episode().get_json()], read


def task(folder, captures):
    from statecast.environment import load
    from statecast.grade import load_task

    environment = load(SAMPLE)

    def read(data):
        (folder / "task.json").write_bytes(data)
        found = load_task(folder / "task.json", environment)
        str(found.grade(found.episode()))

    return [(ROOT / "tests/fixtures/task-v1.json").read_bytes()], read


def expression(folder, captures):
    from statecast.rules.expressions import parse_expression, parse_sort

    def read(data):
        text = data.decode(errors="surrogateescape")
        parse_expression(text)
        parse_sort(text)

    return [b"done=false && hours>10", b"tags.team = 'supply' and `a b` LIKE \"%x%\"", b"-name,age:desc"], read


TARGETS = {target.__name__: target for target in (capture, har, state, task, expression)}
