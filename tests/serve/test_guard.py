import httpx
import pytest
from mcp import Client
from serve.harness import SAMPLE, announced, call, hosted, launched, mcp_url, rpc, start_episode

from statecast.serve.launch import exposure
from statecast.serve.settings import Settings

pytestmark = pytest.mark.anyio

CARD = "/.well-known/agent-env.json"
BEARER = {"authorization": "Bearer sesame"}


async def test_a_foreign_host_or_origin_is_refused_on_every_route():
    async with hosted() as http:
        episode = await start_episode(http)
        paths = ["/mcp", "/app/tasks", CARD, "/agentenv"]
        for path in [*paths, *(episode + path for path in paths), "/episodes", episode, "/nowhere"]:
            for method in ("GET", "POST", "DELETE"):
                assert (await http.request(method, path, headers={"host": "other.test"})).status_code == 421
                assert (await http.request(method, path, headers={"origin": "http://other.test"})).status_code == 403


@pytest.mark.parametrize(
    ("allowed", "accepted", "refused"),
    [
        (
            (),
            ["localhost", "LOCALHOST:1", "127.0.0.2:80", "[::1]:80"],
            ["localhost.test", "127.0.0.1.test", "null", "["],
        ),
        (("Toy", "box:1", "fd00::1"), ["toy:18765", "box:2", "[fd00::1]:3", "localhost"], ["toy.test", "a@toy"]),
        (("*",), ["other.test", "null"], []),
    ],
)
async def test_loopback_and_allowed_hosts_pass_on_any_port(allowed, accepted, refused):
    async with hosted(allow_hosts=allowed) as http:
        for host in accepted + refused:
            for headers in ({"host": host}, {"origin": f"https://{host}"}):
                assert (await http.get(CARD, headers=headers)).is_success == (host in accepted), headers


async def test_the_token_guards_the_control_routes_and_no_others():
    async with hosted(token="sesame") as http:
        episode = "/episodes/" + (await http.post("/episodes", headers=BEARER)).json()["id"]
        for headers in [{}, {"authorization": "Bearer sesam"}, {"authorization": "Basic sesame"}]:
            for path in ["/agentenv", "/agentenv/", f"{episode}/agentenv", "/episodes", "/episodes/none/agentenv"]:
                assert (await http.post(path, headers=headers)).status_code == 401
            assert (await http.delete(episode, headers=headers)).status_code == 401
        assert "result" in await rpc(http, "data/get", prefix=episode, headers=BEARER)
        assert (await http.get(CARD)).is_success
        assert (await http.get(f"{episode}/app/settings")).is_success
        async with Client(mcp_url(http, episode)) as client:
            assert (await call(client, "get_settings"))["status"] == 200


def test_a_control_port_takes_the_control_routes_off_the_agents_port(monkeypatch):
    for name, value in {"MCP_PORT": "0", "ENVIRONMENT_NAME": "toy", "STATECAST_TOKEN": "sesame"}.items():
        monkeypatch.setenv(name, value)
    with (
        launched(SAMPLE, "--http", "--control-port", 0) as process,
        httpx.Client(headers=BEARER, trust_env=False) as http,
    ):
        agent, control = announced(process), announced(process)
        episode = "/episodes/" + http.post(f"{control}/episodes").json()["id"]
        for method, path in [
            ("POST", "/agentenv"),
            ("POST", f"{episode}/agentenv"),
            ("POST", "/episodes"),
            ("DELETE", episode),
        ]:
            assert http.request(method, agent + path).status_code == 404
            assert http.request(method, control + path, headers={"authorization": ""}).status_code == 401
        assert http.delete(f"{agent}{episode}/app/comments/1").is_success
        diff = http.post(f"{control}{episode}/agentenv", json={"jsonrpc": "2.0", "id": 1, "method": "data/diff"})
        assert [entity["id"] for entity in diff.json()["result"]["removed"]] == ["1"]
        cards = [http.get(url + CARD).json() for url in (agent, control)]
        assert [(card["name"], bool(card["capabilities"]["operations"])) for card in cards] == [
            ("toy", False),
            ("toy", True),
        ]


def test_control_routes_beyond_loopback_with_no_token_get_a_warning():
    assert exposure(Settings(), ("127.0.0.1", 1)) == exposure(Settings(), ("::1", 1)) == []
    assert exposure(Settings(token="sesame", allow_hosts=("toy",)), ("0.0.0.0", 1)) == []
    (warning,) = exposure(Settings(allow_hosts=("toy",)), ("0.0.0.0", 1))
    assert "beyond loopback" in warning
    assert "--token" in warning
