"""Roundup: issues and keywords of the classic tracker. Its mail goes to a file."""

import secrets

from fidelity.recorder import installed, launch

ABOUT = {
    "app": "Roundup",
    "version": "2.6.0",
    "install": "python3 -m venv $APPS/roundup && $APPS/roundup/bin/pip install roundup==2.6.0",
    "licence": "MIT",
    "style": "numbers in strings as ids, lists of links, writes answer a stub and must send back the last ETag",
    "over": "app",
}
PORT = 21570
HOME = f"http://127.0.0.1:{PORT}/desk/"
ISSUES, KEYWORDS = "/desk/rest/data/issue", "/desk/rest/data/keyword"
CONFIG = """
[main]
instance_name = desk
[tracker]
web = {home}
[web]
secret_key = {secret}
[rdbms]
backend = sqlite
[mail]
domain = example.test
host = localhost
debug = mail.log
"""
SERVER = f"""
from wsgiref.simple_server import make_server
from roundup.cgi.wsgi_handler import RequestDispatcher
tracker = RequestDispatcher("desk")
def mounted(environ, respond):
    if not environ["CONTENT_LENGTH"]:
        del environ["CONTENT_TYPE"]  # wsgiref makes one up.
    return tracker(environ | dict(PATH_INFO=environ["PATH_INFO"].removeprefix("/desk")), respond)
make_server("127.0.0.1", {PORT}, mounted).serve_forever()
"""


def start(data):
    admin, new = [installed("roundup/bin/roundup-admin"), "-i", "desk"], not (data / "desk").exists()
    if new:
        assert launch(data, *admin, "install", "classic", "sqlite").wait() == 0
    # A new key for each run, so that ETags count as the application's own randomness.
    (data / "desk/config.ini").write_text(CONFIG.format(home=HOME, secret=secrets.token_hex(32)))
    if new:
        assert launch(data, *admin, "initialise", "throwaway").wait() == 0
    return launch(data, installed("roundup/bin/python"), "-c", SERVER)


def login(api):
    api.client.auth = ("admin", "throwaway")
    api.client.headers.update({"X-Requested-With": "rest", "Origin": HOME.removesuffix("/desk/"), "Referer": HOME})
    api.client.headers["Accept"] = "application/json"


def add(api, listing, **fields):
    return f"{listing}/{api.create(f'POST {listing}', fields)['data']['id']}"


def unchanged(api, item):
    return {"If-Match": api.read(item)["data"]["@etag"]}


def edit(api, item, **fields):
    api.update(f"PUT {item}", fields, headers=unchanged(api, item))
    api.read(item)


def retire(api, item):
    api.delete(f"DELETE {item}", headers=unchanged(api, item))
    api.read(item.rpartition("/")[0])


def seed(api):
    for name in "printing", "network", "accounts":
        add(api, KEYWORDS, name=name)
    for title, priority, status, keyword in (
        ("Printer jams on card", "3", "1", "1"),
        ("Wireless drops at noon", "2", "5", "2"),
        ("Reset a locked account", "3", "8", "3"),
        ("Add a colour printer", "5", "1", "1"),
        ("Slow file server", "2", "5", "2"),
    ):
        add(api, ISSUES, title=title, priority=priority, status=status, keyword=[keyword])


def capture(api):
    api.read(ISSUES, KEYWORDS, *(f"{ISSUES}/{number}" for number in range(1, 6)))
    api.read(*(f"{KEYWORDS}/{number}" for number in range(1, 4)))
    api.query(f"{ISSUES}?status=5", f"{ISSUES}?priority=3", f"{ISSUES}?title=printer", f"{ISSUES}?@sort=-id")
    api.missing(f"{ISSUES}/99", f"{KEYWORDS}/99")

    keyword = add(api, KEYWORDS, name="phones")
    add(api, KEYWORDS, name="doors")
    api.refused(f"POST {KEYWORDS}", {"name": "phones"})
    api.read(KEYWORDS)
    edit(api, keyword, name="telephones")
    issue = add(api, ISSUES, title="No dial tone", priority="1", status="1", keyword=["4"])
    other = add(api, ISSUES, title="Badge reader beeps", priority="4", status="2", keyword=["5"])
    api.read(ISSUES)
    edit(api, issue, status="5")
    edit(api, issue, title="No dial tone upstairs", priority="2")
    api.refused(f"PUT {issue}", {"status": "8"}, headers={"If-Match": '"old"'})
    api.query(f"{ISSUES}?status=5")
    retire(api, other)
    retire(api, f"{KEYWORDS}/5")


def probe(api):
    keyword = add(api, KEYWORDS, name="heating")
    api.read(keyword, KEYWORDS)
    api.refused(f"POST {KEYWORDS}", {"name": "network"})
    issue = add(api, ISSUES, title="Cold server room", priority="2", status="1", keyword=["4"])
    api.read(issue, ISSUES)
    api.query(f"{ISSUES}?priority=2", f"{ISSUES}?title=server")
    edit(api, f"{ISSUES}/2", status="8")
    api.query(f"{ISSUES}?status=8")
    edit(api, issue, title="Cold machine room", priority="3")
    edit(api, f"{KEYWORDS}/3", name="logins")
    api.refused(f"PUT {ISSUES}/1", {"priority": "1"}, headers={"If-Match": '"stale"'})
    api.missing(f"{ISSUES}/40")
    retire(api, f"{ISSUES}/4")
    api.query(f"{ISSUES}?status=1", f"{ISSUES}?@sort=-id")
    retire(api, keyword)
