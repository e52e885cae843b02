"""The real application over HTTP. It follows no redirect, so the credentials go to the named address alone."""

import http.client
import re
from collections.abc import Sequence
from contextlib import closing
from urllib.parse import quote, urlencode, urlsplit

import orjson

from statecast import limits
from statecast.capture.bodies import FORM
from statecast.compare.recording import Call, Reply
from statecast.compare.secrets import Secrets
from statecast.errors import UsageError
from statecast.values import Json, flaw, text_of

_SECONDS = 30
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([ -~]*)", re.ASCII)
_PUBLIC_HEADERS = ("accept", "content-", "host", "origin", "referer", "user-agent")


class LiveApplication:
    """No message here repeats the address or a header as it was given, since either may hold a secret."""

    def __init__(self, url: str, headers: Sequence[str], secrets: Secrets) -> None:
        self._scheme, self._server, self._prefix = _address(url)
        self.origin = f"{self._scheme}://{self._server}"
        self._headers = dict(_header(number, text) for number, text in enumerate(headers, 1))
        self._secrets = secrets
        # Apart from the others, which calls lose too: a header may as well hold the name of a team.
        self.credentials = Secrets()
        self.credentials.learn_headers(self._headers.items())
        private = (value for name, value in self._headers.items() if not name.startswith(_PUBLIC_HEADERS))
        self.credentials.learn_values(part for value in private for part in (value, value.rpartition(" ")[2]))

    def send(self, call: Call) -> Reply:
        """Raises UsageError when nothing answers."""
        body, described = _encode(call)
        # The address may or may not end in the API's base path, with which the recorded paths begin.
        prefix = "" if f"{call.path}/".startswith(f"{self._prefix}/") else self._prefix
        target = quote(prefix + call.url, safe="!#$%&'()*+,/:;=?@[]~")
        connect = http.client.HTTPSConnection if self._scheme == "https" else http.client.HTTPConnection
        try:
            with closing(connect(self._server, timeout=_SECONDS)) as connection:
                connection.request(
                    call.method, target, body, {"accept": "application/json"} | described | self._headers
                )
                response = connection.getresponse()
                data = response.read(limits.RESPONSE_BODY + 1)
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise UsageError(f"--live: {self.origin} did not answer: {cause}") from None
        if len(data) > limits.RESPONSE_BODY:
            raise UsageError(f"--live: an answer is past the limit of {limits.RESPONSE_BODY // limits.MIB} MiB")
        reply = Reply(response.status, _decode(data), response.getheader("location"))
        self._secrets.learn_headers(response.getheaders())
        self._secrets.learn_body(reply.body)
        return reply


def _address(url: str) -> tuple[str, str, str]:
    try:
        parts = urlsplit(url)
        fits = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        fits = False
    if not fits:
        raise UsageError("--live takes an address such as http://127.0.0.1:3000")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UsageError("--live takes an address with no user, password or query; give credentials with --header")
    return parts.scheme, parts.netloc, parts.path.rstrip("/")


def _header(number: int, text: str) -> tuple[str, str]:
    if not (found := _HEADER.fullmatch(text.strip())):
        raise UsageError(f"--header number {number} must look like 'Name: value', in ASCII and on one line")
    return found[1].lower(), found[2]


def _encode(call: Call) -> tuple[bytes | None, dict[str, str]]:
    if call.body is None:
        return None, {}
    if isinstance(call.body, dict) and "form" in call.media_type:
        fields = {name: value if isinstance(value, list) else text_of(value) for name, value in call.body.items()}
        return urlencode(fields, doseq=True).encode(), {"content-type": FORM}
    is_text = isinstance(call.body, str) and "json" not in call.media_type
    data = call.body.encode() if is_text else orjson.dumps(call.body)
    return data, {"content-type": call.media_type or "application/json"}


def _decode(data: bytes) -> Json:
    try:
        value = orjson.loads(data)
    except ValueError:
        return data.decode(errors="replace") or None
    return data.decode() if flaw(value) else value
