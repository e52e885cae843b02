import pytest
from builder import Capture
from serve.harness import PROJECT, hosted, sample, state_of

pytestmark = pytest.mark.anyio


def notes():
    """An application that is sent forms."""
    first, second = {"id": 1, "text": "one"}, {"id": 2, "text": "two"}
    capture = Capture().get("/notes", [first]).get("/notes/1", first)
    return capture.post("/notes", {"text": "two"}, second, status=201).get("/notes/2", second).load()


async def test_the_applications_own_paths_give_the_tools_answers():
    alone = sample().episode()
    async with hosted() as http:
        for method, url, body in [
            ("POST", "/projects", PROJECT),
            ("GET", "/projects/6/", None),
            ("GET", "/tasks?status=todo", None),
            ("DELETE", "/comments/1", None),
            ("GET", "/comments/1", None),
        ]:
            response, answer = await http.request(method, f"/app{url}", json=body), alone.request(method, url, body)
            assert (response.status_code, response.json()) == (answer.status, answer.body)
            assert response.headers["content-type"].startswith("application/json")


async def test_a_refusal_is_501_and_changes_nothing():
    as_json = {"content-type": "application/json"}
    async with hosted() as http:
        for code, response in [
            ("unknown_route", await http.get("/app/nowhere")),
            ("invalid_body", await http.post("/app/projects", json=[])),
            ("invalid_body", await http.post("/app/projects", content=b"{", headers=as_json)),
            ("invalid_body", await http.post("/app/projects", content=b"\xff\xfe\xfd")),
            ("invalid_body", await http.post("/app/projects", files={"name": ("a.txt", b"a")})),
            ("invalid_body", await http.patch("/app/projects/1", content=b'{"budget": 0.10000000000000000001}')),
            ("invalid_body", await http.patch("/app/projects/1", content=b'{"name": "\\ud800"}')),
            ("resource_constraint", await http.patch("/app/projects/1", json={"name": "x" * 2_000_000})),
        ]:
            assert (response.status_code, response.headers["statecast-refusal"]) == (501, code)
            assert response.text.startswith(f"{code}: ")
        assert await state_of(http) == sample().episode().get()


@pytest.mark.parametrize(
    "sent",
    [
        {"data": {"text": "é & more"}},
        {"files": {"text": (None, "é & more")}},
        {"content": '{"text": "é & more"}', "headers": {"content-type": "application/x-www-form-urlencoded"}},
    ],
    ids=["form", "multipart", "curl -d"],
)
async def test_a_form_is_a_body(sent):
    async with hosted(notes()) as http:
        assert (await http.post("/app/notes", **sent)).json() == {"id": 2, "text": "é & more"}


async def test_an_inexact_recording_is_marked_stale():
    async with hosted(sample(replay_only=True)) as http:
        assert "statecast-stale" not in (await http.get("/app/tasks?status=todo")).headers
        assert (await http.get("/app/tasks?status=new")).headers["statecast-stale"] == "true"


async def test_captured_text_stays_inside_its_header():
    capture = Capture().get("/notes", [{"id": 1}])
    capture.post(
        "/jobs", {}, {"ok": True}, location="/jobs/é\r\nx-extra: 1", content_type="application/json;\r\nx-extra: 1"
    )
    async with hosted(capture.load(replay_only=True)) as http:
        response = await http.post("/app/jobs", json={})
    assert response.json() == {"ok": True}
    assert "x-extra" not in response.headers
    assert response.headers["location"] == "/app/jobs/%C3%A9"


async def test_an_empty_answer_has_no_body():
    capture = Capture().get("/notes", [{"id": 1}]).delete("/notes/1", status=204).post("/jobs", {}, status=202)
    async with hosted(capture.load(replay_only=True)) as http:
        responses = [await http.delete("/app/notes/1"), await http.post("/app/jobs", json={})]
    assert [(response.status_code, response.content) for response in responses] == [(204, b""), (202, b"")]
