import json
import os
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from serve.harness import hosted, rpc, sample, state_of, with_comments

from statecast.errors import UsageError
from statecast.serve import uris
from statecast.serve.uris import AllowedUris

pytestmark = pytest.mark.anyio


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "seed data").mkdir()
    return tmp_path / "seed data"


async def add_from(http, path):
    return await rpc(http, "data/add", {"parts": [{"kind": "file", "file": {"uri": path.as_uri()}}]})


async def test_a_file_below_an_allowed_prefix_loads(folder):
    state = with_comments(sample().episode().get(), 2)
    (folder / "seed.json").write_text(json.dumps(state))
    async with hosted(allow_uris=(folder.as_uri() + "/",)) as http:
        assert (await add_from(http, folder / "seed.json"))["result"] == {}
        assert await state_of(http) == sample().episode(state).get()


async def test_errors_never_repeat_what_was_read(folder):
    entity = {"collection": "/users", "fields": {"id": 1, "hush": 2**70}}
    contents = ["hush", {"format": "hush"}, {"hush": 1}, {"format": "statecast-state/v1", "entities": [entity]}]
    async with hosted(allow_uris=(folder.as_uri(),)) as http:
        for content in contents:
            (folder / "file").write_text(content if isinstance(content, str) else json.dumps(content))
            error = (await add_from(http, folder / "file"))["error"]
            assert error["code"] == -32602
            assert "hush" not in json.dumps(error)
    assert error["data"]["pointer"] == "/entities/0/fields"


async def test_links_and_dots_do_not_lead_out_of_the_prefix(folder):
    outside = folder.with_name("seed data 2")
    outside.write_text("{}")
    (folder / "link").symlink_to(outside)
    allowed = AllowedUris((folder.as_uri(),))
    for rest in ["%202", "/link", "/../seed%20data%202", "/%2e%2e/seed%20data%202", "/\0"]:
        with pytest.raises(UsageError, match="--allow-uri"):
            await allowed.read(folder.as_uri() + rest)


async def test_only_regular_files_within_the_limit_are_read(folder):
    os.mkfifo(folder / "pipe")
    (folder / "folder").mkdir()
    with (folder / "huge").open("wb") as huge:
        huge.truncate(uris.FILE_SIZE + 1)
    for name, cause in [("pipe", "regular"), ("folder", "directory"), ("huge", "32 MiB"), ("none", "No such file")]:
        with pytest.raises(UsageError, match=cause):
            await AllowedUris((folder.as_uri(),)).read((folder / name).as_uri())


@pytest.mark.parametrize("prefix", ["/data/", "file://data/", "http://localhost/", "https://", ""])
def test_a_prefix_is_a_file_or_https_uri(prefix):
    with pytest.raises(UsageError, match="must look like"):
        AllowedUris((prefix,))


class Store(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(302 if "moved" in self.path else 200)
        self.send_header("location", "/seeds/one")
        self.end_headers()
        if "stalled" in self.path:
            self.server.finished.wait()
        else:
            self.wfile.write(b"{}" * (100 if "huge" in self.path else 1))

    def log_message(self, *_):
        pass


@pytest.fixture
def store(tmp_path, monkeypatch):
    """An HTTPS server on loopback, with a certificate that the product trusts."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Store) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.asked, server.finished, server.url = [], threading.Event(), f"https://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.finished.set()
        server.shutdown()


async def test_https_is_read_below_the_prefix_only_and_follows_no_redirect(store):
    allowed = AllowedUris((f"{store.url}/seeds/",))
    assert await allowed.read(f"{store.url}/seeds/one?signature=1") == b"{}"
    for path in ["/other", "/seeds-old/one", "/seeds/../other", "/seeds/%2e%2e/other", "/seeds/..%5cother"]:
        with pytest.raises(UsageError, match="--allow-uri"):
            await allowed.read(store.url + path)
    with pytest.raises(UsageError, match="302"):
        await allowed.read(f"{store.url}/seeds/moved")
    assert store.asked == ["/seeds/one?signature=1", "/seeds/moved"]


async def test_a_download_is_bounded_in_size_and_time(store, monkeypatch):
    allowed = AllowedUris((store.url,))
    monkeypatch.setattr(uris, "FILE_SIZE", 100)
    with pytest.raises(UsageError, match="larger than the limit"):
        await allowed.read(f"{store.url}/huge")
    monkeypatch.setattr(uris, "SECONDS", 0.2)
    with pytest.raises(UsageError, match="took more than"):
        await allowed.read(f"{store.url}/stalled")
