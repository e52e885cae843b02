"""`statecast tasks`, judged from the files that it writes."""

import json
import re
from collections import Counter
from contextlib import suppress

import pytest
from fidelity.recordings import FIRST, GRAPHQL, LATER, recording
from grade.playing import environment
from serve.harness import CAPTURES

import statecast
from statecast.cli import main
from statecast.grade.run import perform
from statecast.tasks import KINDS, generate


def tasks(folder, *options, capture="json_server"):
    assert main(["tasks", str(CAPTURES / f"{capture}.har"), "--out", str(folder), *map(str, options)]) == 0
    return {path: json.loads(path.read_bytes()) for path in sorted(folder.rglob("*.json"))}


def played(task, steps):
    episode = task.episode()
    for step in steps:
        with suppress(statecast.Refusal):
            perform(episode, step)
    return episode


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    return tasks(tmp_path_factory.mktemp("tasks"), "--count", 28, capture="gitea")


def test_every_kind_has_an_equal_share_and_no_task_repeats(gitea):
    assert Counter(document["metadata"]["kind"] for document in gitea.values()) == dict.fromkeys(KINDS, 4)
    assert len({document["prompt"] for document in gitea.values()}) == 28


def test_the_solution_passes_and_less_or_more_fails(gitea):
    for path, document in gitea.items():
        task = statecast.load_task(path, environment("gitea"))
        solved = played(task, task.solved)
        grade = task.grade(solved, task.right_answer)
        assert grade.passed and not grade.unmodelled, path
        assert not task.grade(task.episode()), path
        if document["metadata"]["kind"] != "question":
            assert not task.grade(played(task, task.solved[:-1]), task.right_answer), path
        assert solved.request("PATCH", "/api/v1/user/settings", {"full_name": "Vandal"}).status == 200
        assert not task.grade(solved, task.right_answer), path


def test_a_prompt_quotes_no_tool_or_url_and_has_each_text_that_is_sent(gitea):
    for document in gitea.values():
        prompt = document["prompt"]
        assert not re.search(r"/api|://|\{\{|(get|post|patch|delete)_", prompt)
        for step in document["solution"] if document["metadata"]["kind"] in ("create", "family") else ():
            for value in step["arguments"]["body"].values():
                assert not isinstance(value, str) or "{{" in value or value.removesuffix("T00:00:00Z") in prompt


def test_an_issue_takes_only_the_labels_of_its_own_repository():
    batch = generate(environment("gitea"), 30, kinds=["create"], seed=3)
    rows = environment("gitea").episode().get()["entities"]
    homes = {row["fields"]["id"]: row["collection"].split("/")[-2] for row in rows if row["type"].endswith("/labels")}
    calls = [task.document["solution"][0]["arguments"] for task in batch.tasks]
    labels = [(call["repo_name"], label) for call in calls for label in call["body"].get("labels", ())]
    assert labels and all(homes[label] == repository for repository, label in labels)


def test_no_solution_empties_a_field_that_its_prompt_does_not_name():
    """This application drops a milestone's due date at every edit."""
    batch = generate(environment("gitea"), 40, kinds=["change"])
    tools = {step["tool"] for task in batch.tasks for step in task.document["solution"]}
    assert len(tools) > 5 and "patch_repos_milestones_by_id" not in tools


def test_a_new_parent_is_named_where_its_children_are_of_its_own_kind():
    prompts = [task.document["prompt"] for task in generate(environment("netbox"), 30, kinds=["family"]).tasks]
    nested = [prompt for prompt in prompts if prompt.count("a region named") > 2]
    assert nested and all('the new region "' in prompt and "that new" not in prompt for prompt in nested)


def test_a_name_that_an_unlisted_collection_may_share_does_not_select_or_refer():
    """Each work pool has a queue "default", and the capture lists the queues of one."""
    batch = generate(statecast.load(recording("prefect") / "capture.har"), 60, kinds=["bulk", "question"])
    prompts = [task.document["prompt"] for task in batch.tasks]
    assert any("deployment" in prompt for prompt in prompts)
    assert not [prompt for prompt in prompts if "whose work queue is" in prompt]


def test_one_seed_gives_one_result(tmp_path):
    runs = [tasks(tmp_path / name, "--count", 12, "--seed", seed) for name, seed in (("a", 1), ("b", 1), ("c", 2))]
    first, again, other = (list(run.values()) for run in runs)
    assert first == again != other


def test_train_and_test_change_no_entity_in_common_on_any_starting_state(tmp_path):
    written = tasks(tmp_path, "--count", 40, "--split", 0.25, "--vary", 2)
    assert Counter(path.parent.name for path in written) == {"train": 30, "test": 10}
    starts, touched = set(), {"train": set(), "test": set()}
    for path in written:
        task = statecast.load_task(path, environment("json_server"))
        episode = played(task, task.solved)
        assert task.grade(episode, task.right_answer).passed
        starts.add(task.episode().get_json())
        diff = episode.diff()
        touched[path.parent.name] |= {
            (row.get("collection"), row.get("id")) for row in diff["changed"] + diff["removed"]
        }
    assert len(starts - {environment("json_server").episode().get_json()}) == 2
    assert touched["train"] and touched["test"] and not touched["train"] & touched["test"]


def test_kind_and_difficulty_can_be_chosen(tmp_path):
    written = tasks(tmp_path, "--count", 5, "--kind", "bulk", "--difficulty", "hard")
    assert [(task["metadata"]["kind"], task["metadata"]["difficulty"]) for task in written.values()] == [
        ("bulk", "hard")
    ] * 5


def test_a_command_rewords_the_prompts_unless_it_loses_a_value(tmp_path, capsys):
    options = ("--count", 3, "--kind", "create", "--reword")
    for task in tasks(tmp_path / "polite", *options, "sed 's/^/Please: /'").values():
        assert task["prompt"] == f"Please: {task['metadata']['generated_prompt']}"
    assert all(task["prompt"] != "Do it." for task in tasks(tmp_path / "terse", *options, "echo Do it.").values())
    assert "3 prompts keep their own words" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--count", "0"], "--count must be at least 1"),
        (["--split", "20"], "--split must be between 0 and 1"),
        (["--vary", "-1"], "--vary must be from 0"),
        (["--count", "1", "--reword", "exit 3"], "ended with status 3"),
    ],
)
def test_bad_options_are_named_and_nothing_is_written(tmp_path, capsys, options, message):
    assert main(["tasks", str(CAPTURES / "json_server.har"), "--out", str(tmp_path / "out"), *options]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_folder_that_holds_something_is_left_alone(tmp_path, capsys):
    (tmp_path / "mine.json").write_text("{}")
    assert main(["tasks", str(CAPTURES / "json_server.har"), "--out", str(tmp_path)]) == 2
    assert "not an empty folder" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["mine.json"]


def test_a_write_that_a_rules_file_handles_is_asked_for_and_graded(tmp_path):
    (rules := tmp_path / "rules.py").write_text(
        "import statecast\n"
        "rules = statecast.Rules()\n"
        "@rules.route('PATCH', '/comments/{id}')\n"
        "def edit(call, store):\n"
        "    if (comment := store.get('/comments', call.path['id'])) is None:\n"
        "        return 404, {}\n"
        "    store.put('/comments', comment | call.body)\n"
        "    return 200, comment | call.body\n"
    )
    written = tasks(tmp_path / "out", "--count", 40, "--kind", "change", "--rules", rules)
    path = next(path for path, task in written.items() if task["solution"][0]["tool"] == "patch_comments_by_id")
    task = statecast.load_task(path, statecast.load(CAPTURES / "json_server.har", rules=rules))
    assert task.grade(played(task, task.solved)).passed and not task.grade(task.episode())


@pytest.mark.parametrize("name", [*FIRST, *LATER, *GRAPHQL])
def test_every_application_of_the_corpus_yields_tasks(name):
    assert len(generate(statecast.load(recording(name) / "capture.har"), 2, kinds=["change"]).tasks) == 2
