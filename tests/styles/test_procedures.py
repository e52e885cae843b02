"""JSON-RPC and tRPC."""

import json
from urllib.parse import urlencode

import pytest
from builder import Capture
from styles.jobs import NEW, Jobs, job, refusal, styles_of, sure

DOTTED = {
    "list": "job.list",
    "read": "job.byId",
    "create": "job.create",
    "update": "job.update",
    "delete": "job.delete",
}
CAMEL = {"list": "getAllJobs", "read": "getJob", "create": "addJob", "update": "editJob", "delete": "removeJob"}
SNAKE = {"list": "jobs_list", "read": "jobs_get", "create": "jobs_new", "update": "jobs_set", "delete": "jobs_drop"}
UNUSUAL = {
    "list": "Jobs.All",
    "read": "Jobs.One",
    "create": "Jobs.Make",
    "update": "Jobs.Change",
    "delete": "Jobs.Kill",
}
SAVING = DOTTED | {"create": "job.save", "update": "job.save"}


def by_name(id_, fields):
    return ({} if id_ is None else {"id": id_}) | (fields or {})


def by_position(id_, fields):
    return [part for part in (id_, fields) if part is not None]


def in_data(id_, fields):
    return ({} if id_ is None else {"jobId": id_}) | ({"data": fields} if fields else {})


class Rpc(Jobs):
    def __init__(self, names=DOTTED, params=by_name):
        super().__init__()
        self.names, self.params = names, params

    def call(self, action, id_=None, fields=None, number=1):
        return {"jsonrpc": "2.0", "id": number, "method": self.names[action], "params": self.params(id_, fields)}

    def record(self, action, id_, fields, status, answer):
        call = self.call(action, id_, fields, len(self.entries))
        outcome = {"result": True if answer is None else answer}
        outcome = {"error": {"code": -32004, "message": "Bad job"}} if status == 404 else outcome
        self.post("/rpc", call, {"jsonrpc": "2.0", "id": call["id"], **outcome}, 200)


@pytest.mark.parametrize(
    ("names", "params"),
    [
        (DOTTED, by_name),
        (CAMEL, by_position),
        (SNAKE, by_name),
        (CAMEL, in_data),
        (UNUSUAL, in_data),
        (SAVING, by_name),
    ],
)
def test_json_rpc_procedures_share_one_state(names, params):
    app = Rpc(names, params)
    episode = app.episode()

    def send(*call):
        return sure(episode.request("POST", "/rpc", app.call(*call, number="a")))

    assert send("create", None, NEW) == {"jsonrpc": "2.0", "id": "a", "result": {"id": 6, **NEW}}
    assert send("update", 4, {"points": 21})["result"] == job(4, points=21)
    assert send("delete", 3)["result"] is True
    assert send("read", 3)["error"] == {"code": -32004, "message": "Bad job"}
    assert send("list")["result"] == [job(1), job(2), job(4, points=21), job(5), {"id": 6, **NEW}]


def test_a_batch_is_answered_in_order_and_a_notification_is_performed_in_silence():
    app = Rpc()
    notification = {name: value for name, value in app.call("update", 4, {"points": 0}).items() if name != "id"}
    batch = [app.call("read", 4, number=7), notification, app.call("read", 4, number=8)]
    answers = sure(app.episode().request("POST", "/rpc", batch))
    assert [(answer["id"], answer["result"]["points"]) for answer in answers] == [(7, 8), (8, 0)]


def test_a_batch_with_a_refused_call_changes_nothing():
    app = Rpc()
    episode = app.episode()
    before, delete = episode.get(), app.call("delete", 3)
    assert '"job.explode"' in refusal(episode.request, "POST", "/rpc", [delete, delete | {"method": "job.explode"}])
    assert refusal(episode.request, "POST", "/rpc", [delete] * 101).startswith("resource_constraint: a batch may have")
    for malformed in (None, [], "x", {"method": 1}, delete | {"params": 3}, delete | {"params": {}}):
        assert refusal(episode.request, "POST", "/rpc", malformed).startswith("invalid_")
    assert episode.get() == before


def test_a_stored_thing_with_a_method_and_params_is_no_procedure_call():
    hook = {"method": "job.create", "params": {"title": "x"}}
    assert styles_of(Capture().post("/api/hooks", hook, {"id": 1, **hook, "result": None})) == []


def test_a_procedure_that_saves_is_a_tool_to_create_and_one_to_update():
    environment = Rpc(SAVING).session().load()
    episode, (create, update) = environment.episode(), [tool.name for tool in environment.tools if "save" in tool.name]
    assert sure(episode.call(create, {"body": NEW}))["result"] == {"id": 6, **NEW}
    assert sure(episode.call(update, {"id": 4, "body": {"points": 0}}))["result"] == job(4, points=0)


RULES = """
import statecast
rules = statecast.Rules()

@rules.route("DELETE", "/rpc/jobs/{id}")
def delete_job(call, store):
    if call.path["id"] == "4":
        return 409, "under way"
    store.delete("/rpc/jobs", call.path["id"])
    return 200, True
"""


def test_a_rules_file_handles_the_plain_call(tmp_path):
    (tmp_path / "rules.py").write_text(RULES)
    app = Rpc()
    episode = app.episode(rules=tmp_path / "rules.py")
    kept, deleted = (episode.request("POST", "/rpc", app.call("delete", id_)).body for id_ in (4, 3))
    assert (kept["error"]["message"], deleted["result"]) == ("under way", True)
    assert sure(episode.request("POST", "/rpc", app.call("list")))["result"] == [job(1), job(2), job(4), job(5)]


def superjson(value):
    return {"json": value}


def devalue(value):
    flat = []

    def added(one):
        if not isinstance(one, dict | list) and (known := [at for at, held in enumerate(flat) if held is one]):
            return known[0]
        flat.append(one)
        position = len(flat) - 1
        if isinstance(one, dict | list):
            flat[position] = {k: added(v) for k, v in one.items()} if isinstance(one, dict) else [*map(added, one)]
        return position

    return "-1" if value is None else json.dumps((added(value), flat)[1], separators=(",", ":"))


class Trpc(Jobs):
    def __init__(self, batched=False, transformer=None):
        super().__init__()
        self.batched, self.wrapped = batched, transformer or (lambda value: value)

    def request(self, action, id_=None, fields=None):
        given = self.wrapped(by_name(id_, fields) or None)
        given, query = ({"0": given} if given else {}, {"batch": 1}) if self.batched else (given, {})
        is_query = action in ("list", "read")
        query |= {"input": json.dumps(given)} if is_query and given is not None else {}
        url = f"/api/trpc/{DOTTED[action]}?{urlencode(query)}".rstrip("?")
        return ("GET", url, None) if is_query else ("POST", url, given)

    def envelope(self, value, status=200):
        error = {"message": "No job", "code": -32004, "data": {"httpStatus": 404, "path": "job.byId"}}
        envelope = {"error": self.wrapped(error)} if status == 404 else {"result": {"data": self.wrapped(value)}}
        return [envelope] if self.batched else envelope

    def record(self, action, id_, fields, status, answer):
        answer = {"ok": True} if answer is None else answer
        method, url, body = self.request(action, id_, fields)
        self.add(method, url, body and json.dumps(body), self.envelope(answer, status), 404 if status == 404 else 200)
        if body:
            self.sent_as("application/json")


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("transformer", [None, superjson, devalue])
def test_trpc_is_served_with_each_link_and_transformer(batched, transformer):
    app = Trpc(batched, transformer)
    episode = app.episode()
    assert sure(episode.request(*app.request("create", None, NEW))) == app.envelope({"id": 6, **NEW})
    assert sure(episode.request(*app.request("delete", 3))) == app.envelope({"ok": True})
    assert sure(episode.request(*app.request("read", 3)), 404) == app.envelope(None, 404)
    assert sure(episode.request(*app.request("list"))) == app.envelope([*map(job, (1, 2, 4, 5)), {"id": 6, **NEW}])


def test_trpc_calls_that_were_recorded_alone_can_be_batched_or_streamed():
    episode = Trpc().episode()
    url = "/api/trpc/job.byId,job.byId?" + urlencode({"batch": 1, "input": '{"0": {"id": 4}, "1": {"id": 99}}'})
    found, absent = sure(episode.request("GET", url), 207)
    assert (found["result"]["data"], absent["error"]["code"]) == (job(4), -32004)
    lines = sure(episode.request("GET", url, None, {"trpc-accept": "application/jsonl"})).splitlines()
    assert json.loads(lines[1]) == [0, 0, [[found]]]


def test_a_malformed_trpc_call_is_refused_with_its_cause():
    episode = Trpc().episode()
    assert "must be JSON" in refusal(episode.request, "GET", "/api/trpc/job.byId?input={")
    assert "nested past the limit" in refusal(
        episode.request, "GET", f"/api/trpc/job.byId?input={'[' * 500}{']' * 500}"
    )
    assert "is a mutation" in refusal(episode.request, "GET", '/api/trpc/job.delete?input={"id":1}')
    assert '"job.explode"' in refusal(episode.request, "GET", "/api/trpc/job.explode")
    assert 'no procedure ""' in refusal(episode.request, "GET", "/api/trpc/job.list,?batch=1")


@pytest.mark.parametrize("flat", [[[0]], [*([at + 1, at + 1] for at in range(60)), 0]])
def test_a_devalue_input_that_holds_itself_or_unfolds_without_end_is_refused(flat):
    episode = Trpc(transformer=devalue).episode()
    assert refusal(episode.request, "POST", "/api/trpc/job.create", json.dumps(flat)).startswith("resource_constraint")


def test_rest_that_wraps_its_answers_in_result_is_not_trpc():
    assert styles_of(Capture().get("/api/jobs", {"result": {"data": [job(1)]}})) == []


@pytest.mark.parametrize("app", [Rpc(), Trpc(True, superjson)])
def test_each_procedure_is_a_tool(app):
    environment = app.session().load()
    assert {tool.name for tool in environment.tools} == {
        "job_list",
        "job_by_id",
        "job_create",
        "job_update",
        "job_delete",
    }
    episode = environment.episode()
    sure(episode.call("job_update", {"id": 4, "body": {"points": 21}}))
    result = sure(episode.call("job_by_id", {"id": 4}))["result"]
    assert job(4, points=21) in (result, result.get("data", {}).get("json"))
