"""A probe's steps, and the few things that the scorer knows about JSON values and paths."""

import base64
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlencode, urlsplit

WRITE_KINDS = {"create", "update", "delete", "document", "action", "bulk"}
SENT_HEADERS = {"content-type", "idempotency-key", "if-match", "if-none-match", "prefer", "x-http-method-override"}
UUID = re.compile(r"[0-9a-f]{8}-([0-9a-f]{4}-){3}[0-9a-f]{12}", re.IGNORECASE)
TIME = re.compile(r"\d{4}-\d{2}-\d{2}[T ]\d{2}:\d{2}")


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: tuple = ()
    body: object = None
    headers: tuple = ()

    @property
    def target(self):
        return f"{self.path}?{urlencode(self.query)}" if self.query else self.path

    @property
    def segments(self):
        return self.path.removesuffix(".json").strip("/").split("/")


@dataclass(frozen=True)
class Reply:
    status: int
    body: object = None
    location: str | None = None
    stale: bool = False
    uncertain: tuple = ()

    def doubts(self, place):
        """Whether an uncertain pointer leads to `place`, or to something that holds it."""
        for pointer in self.uncertain:
            spelled = "/body" + pointer.replace("~1", "/").replace("~0", "~")
            if re.match("[^/]*".join(map(re.escape, spelled.split("*"))) + "(/|$)", place):
                return True
        return False


@dataclass(frozen=True)
class Step:
    kind: str
    started: datetime
    request: Request
    reply: Reply

    @property
    def writes(self):
        return self.kind in WRITE_KINDS


def json_or_text(text):
    try:
        return json.loads(text or "null")
    except ValueError:
        return text


def step_of(entry):
    sent, response = entry["request"], entry["response"]
    url, content = urlsplit(sent["url"]), response["content"]
    headers = {header["name"].lower(): header["value"] for header in sent["headers"]}
    request = Request(
        sent["method"],
        url.path,
        tuple(parse_qsl(url.query, keep_blank_values=True)),
        json_or_text(sent.get("postData", {}).get("text")),
        tuple((name, value) for name, value in headers.items() if name in SENT_HEADERS),
    )
    text = content.get("text")
    if content.get("encoding") == "base64":
        text = base64.b64decode(text).decode(errors="replace")
    reply = Reply(response["status"], json_or_text(text), response.get("redirectURL"))
    return Step(entry.get("_kind", ""), datetime.fromisoformat(entry["startedDateTime"]), request, reply)


def steps_in(path):
    return [step_of(entry) for entry in json.loads(path.read_bytes())["log"]["entries"]]


def scalars(value, place=""):
    """Every scalar in a JSON value, by its place."""
    if not isinstance(value, dict | list):
        return {place: value}
    found = {}
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        found |= scalars(member, f"{place}/{key}")
    return found


def form_of(value):
    if type(value) in (int, float):
        return "number"
    if not isinstance(value, str):
        return type(value).__name__
    if UUID.fullmatch(value):
        return "uuid"
    return "time" if TIME.match(value) else "text"


def moment_of(value):
    if form_of(value) != "time":
        return None
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
