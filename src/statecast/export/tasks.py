"""A task as AgentEnv's steps, with the seed and the verifier that they name."""

import json

from statecast.export.templates import fill
from statecast.grade import Task
from statecast.grade.task import standalone
from statecast.values import Json

SMOKE = "smoke"


def smoke_files(environment: str, seed: bytes | None, check: Json) -> dict[str, bytes]:
    # With an eval, a bare `agent-env run` takes this task alone, and so needs no model and spends nothing.
    default = {f"evals/{SMOKE}.toml": f'tasks = ["{SMOKE}"]\n'.encode()}
    return default | _files(SMOKE, environment, seed, [], fill("smoke.py", check=literal(check)))


def task_files(name: str, environment: str, task: Task) -> dict[str, bytes]:
    agent = [
        {"id": "agent", "type": "deploy_agent", "env_ids": [environment]},
        {"id": "prompt", "type": "prompt_agent", "prompt": task.prompt},
    ]
    verifier = fill("verify.py", grader=standalone(task), asks=task.asks)
    return _files(name, environment, task.episode().get_json(), agent, verifier)


def _files(name: str, environment: str, seed: bytes | None, agent: list[Json], verifier: bytes) -> dict[str, bytes]:
    files = {f"artifacts/check-{name}/verify.py": verifier}
    steps = [{"id": "env", "type": "deploy_env", "env_id": environment}]
    if seed is not None:
        files[f"artifacts/seed-{name}/seed.json"] = seed
        files[f"artifacts/seed-{name}/artifact.toml"] = (
            f'type = "environment"\nenvironment_name = "{environment}"\n'.encode()
        )
        steps.append({"id": "seed", "type": "load_artifact", "env_id": environment, "artifact_id": f"seed-{name}"})
    check = {"env_id": environment, "file_artifact_id": f"check-{name}", "verifier_id": "check"}
    steps += [*agent, {"id": "check", "type": "env_outcome_verifier", **check}]
    return files | {f"tasks/{name}.json": json.dumps(steps, indent=2).encode() + b"\n"}


def literal(value: Json) -> str:
    """JSON text as one Python string literal, so that no captured text can become code."""
    return ascii(json.dumps(value, separators=(",", ":")))
