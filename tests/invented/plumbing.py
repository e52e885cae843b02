"""What the invented applications share: routes, JSON over HTTP on loopback, and a clock.

They are model-written, and resemble no product, so whoever writes rules for them has only a recording to go by.
"""

import argparse
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock
from urllib.parse import parse_qsl, unquote, urlsplit


class Refusal(Exception):
    def __init__(self, status, code, about=None):
        self.status, self.code, self.about = status, code, about


def require(condition, status, code, about=None):
    if not condition:
        raise Refusal(status, code, about)


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def is_text(value):
    return isinstance(value, str) and bool(value.strip())


def is_count(value):
    return type(value) is int and value > 0


@dataclass
class Call:
    query: dict
    body: dict

    def number(self, name, default):
        text = self.query.get(name, str(default))
        require(text.isdecimal(), 400, "bad_number", name)
        return int(text)

    def members(self, checks, optional=()):
        """The body's members that `checks` names, each of which has passed its check."""
        found = {}
        for name, check in checks.items():
            if name in self.body or name not in optional:
                require(check(self.body.get(name)), 422, "bad_field", name)
                found[name] = self.body[name]
        return found


class Application:
    def __init__(self, error_body):
        self.error_body = error_body
        self.routes = []
        self.lock = Lock()

    def route(self, method, template):
        def register(handler):
            self.routes.append((method, re.compile(template.replace("*", "([^/]+)")), handler))
            return handler

        return register

    def dispatch(self, method, target, text):
        url = urlsplit(target)
        try:
            body = json.loads(text or "{}")
        except ValueError:
            raise Refusal(400, "bad_json") from None
        require(isinstance(body, dict), 400, "bad_json")
        for known, pattern, handler in self.routes:
            if known == method and (found := pattern.fullmatch(url.path)):
                return handler(Call(dict(parse_qsl(url.query)), body), *map(unquote, found.groups()))
        raise Refusal(404, "no_route")

    def answer(self, method, target, text):
        with self.lock:
            try:
                status, body = self.dispatch(method, target, text)
            except Refusal as refusal:
                status, body = refusal.status, self.error_body(refusal)
            return status, b"" if body is None else json.dumps(body).encode()

    def serve(self):
        parser = argparse.ArgumentParser()
        parser.add_argument("port", type=int)
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                text = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, content = answer(self.command, self.path, text)
                self.send_response_only(status)
                if content:
                    self.send_header("content-type", "application/json")
                    self.send_header("content-length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

        ThreadingHTTPServer(("127.0.0.1", parser.parse_args().port), Handler).serve_forever()
