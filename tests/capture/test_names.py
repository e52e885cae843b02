import json
import re
from pathlib import Path

import pytest
from builder import Capture

from statecast.capture import read_capture

HERE = Path(__file__).parent
SAMPLES = sorted((HERE.parents[1] / "captures").glob("*.har"))


def read(*paths, **options):
    capture = Capture()
    for path in paths:
        capture.get(path, {})
    return capture.read(**options)


def tools(*paths, **options):
    return {route.template: route.tool for route in read(*paths, **options).routes}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_the_tool_names_of_the_samples_stay(sample):
    pinned = json.loads((HERE / "tool_names.json").read_text())[sample.name]
    assert {route.tool: f"{route.method} {route.template}" for route in read_capture([sample]).routes} == pinned


@pytest.mark.parametrize(
    ("paths", "base"),
    [
        (["/notes", "/notes/1"], ""),
        (["/notes/search", "/notes/create"], ""),
        (["/api/v1/notes", "/api/v1/notes/1", "/session"], "/api/v1"),
        (["/hub/api/users"], "/hub/api"),
        (["/api/v1/notes", "/api/v2/notes"], "/api"),
        (["/api/2.0/lab/runs/get", "/api/2.0/lab/models/get"], "/api/2.0/lab"),
        (["/api/user/settings", "/api/user/emails"], "/api"),
    ],
)
def test_the_base_path_stops_before_the_resources(paths, base):
    assert read(*paths).base_path == base


def test_a_name_is_the_method_the_literals_and_a_final_parameter():
    assert list(tools("/api/", "/api/Projects/1/workItems", "/api/tasks.json", "/api/tasks/1.json").values()) == [
        "get_api",
        "get_projects_work_items",
        "get_tasks",
        "get_tasks_by_id",
    ]


def test_a_clash_takes_in_more_parameters_and_then_a_number():
    assert tools("/tasks/1/comments", "/tasks/comments", "/a-b", "/a_b", "/m/1", "/m/1/2") == {
        "/tasks/comments": "get_tasks_comments",
        "/tasks/{task_id}/comments": "get_tasks_comments_by_task_id",
        "/a-b": "get_a_b",
        "/a_b": "get_a_b_2",
        "/m/{id}": "get_m_by_id",
        "/m/{m_id}/{id}": "get_m_by_m_id_and_id",
    }


def test_long_and_odd_names_stay_valid_and_distinct():
    long = "/".join(["averyveryverylongword"] * 4)
    names = list(
        tools(f"/a/{long}", f"/b/{long}", f"/{'x' * 90}y", f"/{'x' * 90}z", "/", "/~", "/" + "1/" * 50).values()
    )
    assert len(set(names)) == 7
    assert all(re.fullmatch(r"[a-z0-9_]{1,48}", name) for name in names)


def test_query_arguments_clash_with_nothing():
    route = read("/notes/1?id=2&body=x&filter[name]=a&filter_name=b&$top=1&%C3%A9=1&page-size=3").routes[0]
    assert route.query == {
        "query_id": "id",
        "query_body": "body",
        "filter_name_2": "filter[name]",
        "filter_name": "filter_name",
        "top": "$top",
        "query": "é",
        "page-size": "page-size",
    }


def test_a_path_parameter_is_never_called_body():
    assert Capture().get("/quotes/hello", {"body": "hello"}).read().routes[0].parameters == ("body_2",)
