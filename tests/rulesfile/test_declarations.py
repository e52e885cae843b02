"""What a file says of fields, types, routes and tools, and what it is told when it says it badly."""

import pytest
from builder import Capture
from rulesfile.shop import SHIP, extra, load, shop, source

import statecast

TOTAL = """
@rules.field("/api/orders", "/total")
def total(order):
    return order["qty"] * order["price"]
"""


def types_of(environment):
    return sorted(row["collection_template"] for row in environment.inspect()["entity_types"])


def test_a_field_rule_gives_its_field_after_any_write():
    episode = load(TOTAL).episode()
    answer = episode.request("PATCH", "/api/orders/3", {"qty": 4})
    assert (answer.body["total"], answer.uncertain) == (44, [])
    assert episode.request("GET", "/api/orders").body[2]["total"] == 44


def test_a_file_of_no_rules_leaves_what_is_learned():
    assert [tool.definition() for tool in load().tools] == [tool.definition() for tool in shop().load().tools]


def test_tools_can_be_named_described_and_hidden():
    environment = load("""
    rules.tool("PATCH", "/api/orders/{id}", name="edit_order", description="Change an order.", required=["qty"])
    rules.tool("GET", "/api/orders", hidden=True)
    """)
    tools = {tool.name: tool for tool in environment.tools}
    assert "get_orders" not in tools and tools["edit_order"].description == "Change an order."
    assert tools["edit_order"].input_schema["properties"]["body"]["required"] == ["qty"]
    assert environment.episode().call("edit_order", {"id": 1, "body": {"qty": 3}}).body["qty"] == 3


def test_a_member_that_was_always_sent_can_be_made_optional():
    capture = Capture().get("/notes", [])
    for id_, note in enumerate([{"text": "one", "colour": "red"}, {"text": "two", "colour": "blue"}], 1):
        capture.post("/notes", note, {"id": id_} | note).get(f"/notes/{id_}", {"id": id_} | note)

    def is_doubted(*parts):
        return "" in load(*parts, capture=capture).episode().request("POST", "/notes", {"text": "x"}).uncertain

    assert (is_doubted(), is_doubted('rules.tool("POST", "/notes", optional=["colour"])')) == (True, False)


def test_a_parameter_takes_the_place_of_names_that_were_taken_for_routes():
    capture = Capture().post("/run/nightly", None, {"letters": 7}).post("/run/weekly", None, {"letters": 6})
    run = """
    @rules.route("POST", "/run/{job}")
    def run(call, store):
        return 201, {"letters": len(call.path["job"])}
    """
    environment = load(run, capture=capture)
    assert [tool.path for tool in environment.tools] == ["/run/{job}"]
    assert environment.episode().request("POST", "/run/daily").body == {"letters": 5}


def test_types_can_be_split():
    ada = {"id": "u-81f3", "name": "Ada", "town": "Leeds"}
    capture = Capture().get("/users/u-81f3", ada).get("/archive", [ada]).get("/archive/u-81f3", ada)
    assert len(types_of(load(capture=capture))) == 1
    assert types_of(load('rules.split("/archive")', capture=capture)) == ["/archive", "/users"]


def test_types_can_be_joined():
    ada, bo = {"id": 1, "name": "Ada"}, {"id": 2, "name": "Bo"}
    capture = Capture().get("/users/1", ada).get("/people/2", bo)
    capture.patch("/people/2", {"name": "Cy"}, bo | {"name": "Cy"}).get("/people/2", bo | {"name": "Cy"})
    assert len(types_of(load(capture=capture))) == 2
    episode = load('rules.join("/users", "/people")', capture=capture).episode()
    episode.request("PATCH", "/people/1", {"name": "Di"})
    assert episode.request("GET", "/users/1").body == {"id": 1, "name": "Di"}


def test_a_whole_application_has_its_own_types_starting_state_and_hidden_fields():
    capture = Capture().get("/teams", [{"name": "red", "size": 2}]).put("/teams/red", {"name": "rust"})
    whole = """
    TEAMS = rules.type("/teams", id="name")
    PLAYERS = rules.type("/players", references={"team": TEAMS})
    LOG = rules.document("/log")

    @rules.start
    def start(store):
        store.put(LOG, [])
        for team in rules.capture[0].answer:
            store.put(TEAMS, {"name": team["name"]})
            for _ in range(team["size"]):
                store.put(PLAYERS, {"id": store.next_id(PLAYERS), "team": team["name"]})

    @rules.route("GET", "/teams")
    def teams(call, store):
        return 200, [team | {"size": len(store.all(PLAYERS, team=team["name"]))} for team in store.all(TEAMS)]

    @rules.route("PUT", "/teams/{name}")
    def rename(call, store):
        store.put(TEAMS, call.body, replacing=call.path["name"])
        store.put(LOG, [*store.get(LOG), call.path["name"]])
        return 204, None
    """
    environment = load(whole, capture=capture, learn=False)
    episode = environment.episode()
    episode.request("PUT", "/teams/red", {"name": "ruby"})
    assert environment.episode(episode.get()).request("GET", "/teams").body == [{"name": "ruby", "size": 2}]
    assert '["red"]' in episode.get_json().decode()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("def broken(:", r"rules.py:4: "),
        ("import nothing_of_the_kind", r"rules.py:4: ModuleNotFoundError"),
        ("del rules", r"must make one set of rules"),
        ('rules.tool("GET", "/api/order")', r"rules.py:4: no record is of .* The nearest are GET /api/orders"),
        ('rules.tool("GET", "/api/orders", name="a b")', r"rules.py:4: a tool's name"),
        ('rules.tool("GET", "/api/orders", name="get_orders_by_id")', r"already called"),
        ('rules.field("/api/order", "a")(lambda order: 1)', r"rules.py:4: no type .* /api/orders"),
        ('rules.field("/api/orders", "id")(lambda order: 1)', r"cannot give an entity's id"),
        ('rules.route("GET", "/api/orders")(lambda call: 1)', r"must take \(call, store\)"),
        ('rules.split("/api/nothing")', r"rules.py:4: no record reads /api/nothing"),
        ("rules.start(lambda store: rules.capture[99])", r"rules.py:4: .* no record 99"),
        (SHIP + SHIP, r"rules.py:14: .* already has a handler, at line 5"),
    ],
)
def test_a_file_that_cannot_be_used_is_bad_input_with_its_line(text, problem):
    with pytest.raises(statecast.RulesError, match=problem):
        load(text)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    ],
)
def test_a_file_is_read_as_python_reads_it(saved, tmp_path):
    (path := tmp_path / "rules.py").write_bytes(saved(source(extra('return 200, "café"'))))
    assert shop().load(rules=path).episode().request("POST", "/api/extra").body == "café"


@pytest.mark.parametrize(("data", "problem"), [(None, "cannot read"), (source().encode("utf-16"), "UTF-8")])
def test_a_file_that_cannot_be_read_says_why(data, problem, tmp_path):
    if data:
        (tmp_path / "rules.py").write_bytes(data)
    with pytest.raises(statecast.RulesError, match=problem):
        shop().load(rules=tmp_path / "rules.py")


def test_a_rename_follows_references_under_the_same_parent_only():
    nested = """
    LABELS = rules.type("/repos/{repo}/labels", id="name")
    ISSUES = rules.type("/repos/{repo}/issues", references={"labels": LABELS})

    @rules.start
    def start(store):
        for repo in "ab":
            store.put(LABELS, {"name": "bug"}, repo)
            store.put(ISSUES, {"id": 1, "labels": ["bug"]}, repo)
    """
    rename = 'store.put(LABELS, {"name": "fault"}, "a", replacing="bug")\nreturn 200, store.all(ISSUES)'
    issues = load(nested, extra(rename)).episode().request("POST", "/api/extra").body
    assert [issue["labels"] for issue in issues] == [["fault"], ["bug"]]
