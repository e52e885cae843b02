"""A handler is one more way to answer a call on the one store."""

import pickle

import pytest
from builder import Capture
from rulesfile.shop import SHIP, extra, load

import statecast

CREATE = """
order = {"id": store.next_id("/api/orders"), "qty": call.body["qty"], "price": 2, "total": 2 * call.body["qty"]}
return 201, store.put("/api/orders", order | {"status": "open", "shipped_at": store.now(), "key": store.uuid()})
"""


def test_a_handlers_write_shows_in_learned_reads():
    episode = load(SHIP).episode()
    shipped = episode.request("POST", "/api/orders/2/ship").body
    assert (shipped["status"], shipped["shipped_at"] > "2026-01-01T00:01:20Z") == ("shipped", True)
    assert episode.request("GET", "/api/orders/2").body == shipped == episode.request("GET", "/api/orders").body[1]
    assert episode.request("POST", "/api/orders/3/ship").status == 409


def test_fork_reset_diff_and_state_work_on_what_a_handler_wrote():
    environment = load(SHIP)
    episode = environment.episode()
    fork = episode.fork()
    episode.request("POST", "/api/orders/2/ship")
    assert fork.request("GET", "/api/orders/2").body["status"] == "paid"
    assert episode.diff() != fork.diff()
    fork.add(episode.get())
    assert fork.request("POST", "/api/orders/2/ship").status == 409
    episode.reset()
    assert episode.get() == environment.episode().get()


def test_ids_times_and_tokens_are_new_for_each_call_and_alike_for_each_episode():
    environment = load(extra(CREATE))

    def create_two(episode):
        return [episode.request("POST", "/api/extra", {"qty": 1}).body for _ in range(2)]

    first, second = create_two(environment.episode())
    assert (first["id"], second["id"]) == (4, 5)
    assert first["key"] != second["key"] and first["shipped_at"] < second["shipped_at"]
    assert create_two(pickle.loads(pickle.dumps(environment)).episode()) == [first, second]


def test_a_named_counter_is_part_of_the_state():
    environment = load(extra('return 200, store.next_id("invoice", first=70)'))
    episode = environment.episode()
    assert episode.request("POST", "/api/extra").body == 70
    assert environment.episode(episode.get()).request("POST", "/api/extra").body == 71


def test_a_task_is_graded_whatever_a_handler_generated():
    environment = load(extra(CREATE), SHIP, 'rules.type("/api/orders", generated=["id", "key"])')
    solution = [
        {"method": "POST", "url": "/api/orders/2/ship"},
        {"method": "POST", "url": "/api/extra", "body": {"qty": 3}},
    ]
    task = statecast.load_task({"prompt": "Ship order 2, and order three more.", "solution": solution}, environment)
    for qty, passes in (3, True), (4, False):
        episode = task.episode()
        episode.request("POST", "/api/extra", {"qty": qty})
        episode.request("POST", "/api/orders/2/ship")
        assert task.grade(episode).passed is passes


@pytest.mark.parametrize("ending", ["return 422, {}", "raise Reject(422, {})"])
def test_a_rejection_changes_nothing(ending):
    episode = load(extra(f'store.delete("/api/orders", 1)\n{ending}')).episode()
    before = episode.get()
    assert (episode.request("POST", "/api/extra").status, episode.get()) == (422, before)


@pytest.mark.parametrize(
    ("ending", "line"),
    [
        ("1 / 0", 8),
        ("raise SystemExit", 8),
        ("return extra(call, store)", 7),
        ('store.get("/api/nothing", 1)', 8),
        ('store.put("/api/orders", {"qty": 1})', 8),
        ('store.put("/api/orders", {"id": 9, "qty": {1}})', 8),
        ("return {}", 5),
        ('return 200, float("nan")', 5),
        ('return 200, {}, {"x": "a\\r\\nb: c"}', 5),
    ],
)
def test_a_handler_that_fails_gives_a_refusal_logs_its_line_and_changes_nothing(ending, line, caplog):
    episode = load(extra(f'store.delete("/api/orders", 1)\n{ending}')).episode()
    before = episode.get()
    with pytest.raises(statecast.Refusal) as refusal:
        episode.request("POST", "/api/extra")
    assert "rules.py" not in str(refusal.value) and f"rules.py:{line}: " in caplog.text
    assert (episode.get(), episode.request("GET", "/api/orders/1").status) == (before, 200)


def test_a_handler_may_decline():
    with pytest.raises(statecast.Refusal, match="no refunds"):
        load(extra('call.decline("no refunds")')).episode().request("POST", "/api/extra")


def test_a_copy_from_the_store_is_no_way_into_the_state():
    episode = load(extra('store.get("/api/orders", 1)["qty"] = 99\nreturn 204, None')).episode()
    episode.request("POST", "/api/extra")
    assert episode.request("GET", "/api/orders/1").body["qty"] == 2


@pytest.mark.parametrize("value", ["3", '"a"', "None", "True", "[1]"])
def test_a_guess_is_stored_with_its_value_and_named_wherever_that_shows(value):
    environment = load(
        extra(f'return 200, store.put("/api/orders", store.get("/api/orders", 3) | {{"price": guess({value})}})'),
        extra('return 200, {"all": store.all("/api/orders")}', "GET"),
    )
    episode = environment.episode()
    assert episode.request("POST", "/api/extra").uncertain == ["/price"]
    episode = environment.episode(episode.get())
    assert "/price" in episode.request("GET", "/api/orders/3").uncertain
    assert "/all/2/price" in episode.request("GET", "/api/extra").uncertain
    assert episode.request("GET", "/api/orders/1").uncertain == []


@pytest.mark.parametrize(
    ("body", "uncertain"),
    [
        ('call.uncertain("/a")\nreturn 200, {"a": 1}', ["/a"]),
        ('return 200, [{"a": guess(1)}, {"a": guess(2)}]', ["/*/a"]),
        ("raise Reject(guess(409), {})", [""]),
        ('return 200, {"a": 9 - sum([1, guess(2)]), "b": round(guess(3) * 1.5), "c": 3}', ["/a", "/b"]),
    ],
)
def test_an_answer_names_its_guesses(body, uncertain):
    assert load(extra(body)).episode().request("POST", "/api/extra").uncertain == uncertain


DOUBTFUL = extra("""
    call.uncertain()
    return 200, store.put("/api/orders", store.get("/api/orders", 3) | {"status": "void"})
""")


def test_what_a_write_of_doubtful_outcome_changed_is_uncertain():
    episode = load(DOUBTFUL).episode()
    assert episode.request("POST", "/api/extra").uncertain == [""]
    assert episode.request("GET", "/api/orders/3").uncertain == ["/status"]


def test_what_a_write_of_doubtful_outcome_created_may_not_exist():
    count = extra('return 200, len(store.all("/api/orders"))', "GET")
    episode = load(extra("\ncall.uncertain()" + CREATE), count).episode()
    episode.request("POST", "/api/extra", {"qty": 1})
    stale = [episode.request("GET", url).stale for url in ("/api/orders", "/api/extra", "/api/orders/1")]
    assert stale == [True, True, False]


def test_strict_mode_serves_no_write_that_is_a_guess():
    with pytest.raises(statecast.Refusal, match="no guess is served"):
        load(DOUBTFUL, strict=True).episode().request("POST", "/api/extra")


def test_a_handler_may_guard_the_learned_write_and_send_other_calls():
    guard = """
    @rules.route("PATCH", "/api/orders/{id}")
    def edit(call, store):
        return (422, {}) if call.body["qty"] > 9 else call.learned()
    """
    batch = extra('return 200, [call.send("PATCH", f"/api/orders/{n}", {"qty": 4 * n})[0] for n in (2, 3)]')
    episode = load(guard, batch).episode()
    assert episode.request("POST", "/api/extra").body == [200, 422]
    assert [order["qty"] for order in episode.request("GET", "/api/orders").body] == [2, 8, 1]


def test_a_handler_gets_the_query_and_the_headers_that_it_names():
    echo = """
    @rules.route("GET", "/api/echo/{name}", unrecorded=True, query=["tag"], headers=["If-Match"])
    def echo(call, store):
        return 200, [call.path, call.query, call.headers], {"Location": "/there"}
    """
    answer = load(echo).episode().request("GET", "/api/echo/a%20b?tag=1&tag=2", headers={"If-Match": "v1"})
    assert (answer.body, answer.location) == ([{"name": "a b"}, {"tag": ["1", "2"]}, {"if-match": "v1"}], "/there")


def test_an_added_delete_may_have_a_body():
    episode = load(extra("return 200, {'got': call.body}", "DELETE")).episode()
    assert episode.request("DELETE", "/api/extra", {"ids": [1]}).body == {"got": {"ids": [1]}}
    assert episode.request("DELETE", "/api/extra").body == {"got": None}


def test_a_handler_answers_one_of_several_operations_on_a_url():
    def message(**members):
        return {"jsonrpc": "2.0", "id": 1, **members}

    capture = Capture()
    for method, result in ("countJobs", 2), ("pauseQueue", "paused"):
        capture.post("/rpc", message(method=method, params={}), message(result=result), 200)
    pause = """
    @rules.route("POST", "/rpc", operation="pauseQueue")
    def pause(call, store):
        return 200, rules.capture[1].answer
    """
    assert load(pause, capture=capture).episode().request(
        "POST", "/rpc", message(method="pauseQueue", params={})
    ).body == message(result="paused")
    with pytest.raises(statecast.RulesError, match="Name one with operation=: countJobs, pauseQueue"):
        load(pause.replace(', operation="pauseQueue"', ""), capture=capture)
