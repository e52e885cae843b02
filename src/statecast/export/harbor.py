"""A Harbor dataset: a folder for each task.

The agent, the server and the verifier get a container each. After the agent's has stopped, Harbor takes the state from
the server's and hands it to the verifier's, so the agent can reach neither the grade nor what it is made from.
"""

import io
import shlex
import zipfile
from collections.abc import Mapping

from statecast.environment import Environment
from statecast.export.contents import Files, below, environment_files, facts
from statecast.export.image import project_files, serve_command
from statecast.export.selection import Chosen
from statecast.export.tasks import literal
from statecast.export.templates import fill
from statecast.grade.task import standalone

ANSWER = "/logs/artifacts/answer.txt"


def dataset_files(environment: Environment, tasks: Mapping[str, Chosen]) -> Files:
    words = facts(environment) | {"answer": ANSWER}
    server = environment_files(environment) | {
        "Dockerfile": fill("harbor/server.Dockerfile"),
        "save.py": fill("harbor/save.py"),
        "source.zip": _zipped(below("source", project_files())),
    }
    common = {
        "environment/Dockerfile": fill("harbor/agent.Dockerfile"),
        "environment/docker-compose.yaml": fill("harbor/docker-compose.yaml"),
        "tests/Dockerfile": fill("harbor/verifier.Dockerfile"),
        "tests/test.sh": fill("harbor/test.sh"),
        "solution/solve.sh": fill("harbor/solve.sh"),
        **below("environment/server", server),
    }
    files = {"README.md": fill("harbor/README.md", count=len(tasks), **words)}
    for name, chosen in tasks.items():
        own = _task_files(environment, chosen)
        own["task.toml"] = fill("harbor/task.toml", task=name, split=chosen.split, **words)
        files |= below(name, common | own)
    return files


def _task_files(environment: Environment, chosen: Chosen) -> Files:
    task, command = chosen.task, serve_command(environment)
    seed = {"environment/server/state.json": chosen.state.text} if chosen.state else {}
    where = f"\nWrite your answer to the file `{ANSWER}`.\n" if task.asks else ""
    return seed | {
        "instruction.md": f"{task.prompt}\n{where}".encode(),
        "environment/server/serve.sh": fill(
            "harbor/serve.sh", command=shlex.join([*command, "--state=state.json"] if seed else command)
        ),
        "tests/verify.py": fill("harbor/verify.py", grader=standalone(task)),
        "solution/solve.py": fill("harbor/solve.py", steps=literal(task.solved), answer=literal(task.right_answer)),
    }


def _zipped(files: Files) -> bytes:
    """One file in place of hundreds, since each task has a copy. It holds no times, and so never varies."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
