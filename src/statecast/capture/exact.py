"""Parsing a body so that a state can write back exactly what the application sent."""

import json

import orjson

from statecast import limits
from statecast.capture import reasons
from statecast.capture.reasons import Unusable
from statecast.values import MISSING, Json, flaw

_NUMERALS = bytes.maketrans(b"123456789.E", b"0000000000e")
_LONG_NUMBER, _TINY_NUMBER = b"0" * 16, b"0e-000"  # A float holds any 15 digits, unless it underflows.


def parse_exactly(data: bytes) -> Json:
    """The JSON value in `data`, or MISSING when it is not JSON. Raises Unusable for one that no state can hold."""
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        _check_spelling(data)
        return MISSING
    if data.count(b"{") + data.count(b"[") > limits.NESTING and _too_deep(value):
        raise Unusable(reasons.TOO_DEEP)
    if (b"__proto__" in data or b"\\u00" in data) and b'"__proto__":' in orjson.dumps(value) and flaw(value):
        raise Unusable(reasons.PROTO)
    numerals = data.translate(_NUMERALS)
    if _LONG_NUMBER in numerals or _TINY_NUMBER in numerals:
        _check_spelling(data)
    return value


def _check_spelling(data: bytes) -> None:
    """Raises Unusable for flawed JSON, and not for other text. Slower, as it sees each number as it was spelled."""
    inexact: list[str] = []

    def number(text: str) -> float:
        if not _is_exact(text):
            inexact.append(text)
        return 0.0

    def integer(text: str) -> float:
        return 0 if len(text) <= 20 and -(2**63) <= int(text) < 2**64 else number(text)

    try:
        text = data.decode(errors="surrogatepass")
        value = json.loads(text, parse_float=number, parse_int=integer, parse_constant=number)
    except RecursionError:
        raise Unusable(reasons.TOO_DEEP) from None
    except ValueError:
        return
    if inexact:
        raise Unusable(reasons.INEXACT)
    if _too_deep(value):
        raise Unusable(reasons.TOO_DEEP)
    try:
        orjson.dumps(value)
    except orjson.JSONEncodeError:
        raise Unusable(reasons.SURROGATE) from None


def _is_exact(text: str) -> bool:
    written = repr(float(text))
    if written in ("nan", "inf", "-inf"):
        return False
    if written == text:
        return True
    from decimal import Decimal, InvalidOperation

    try:
        return Decimal(written) == Decimal(text)
    except InvalidOperation:
        return False


def _too_deep(value: Json) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        level = [
            member
            for parent in level
            for member in (parent.values() if type(parent) is dict else parent)
            if type(member) is dict or type(member) is list
        ]
        if not level:
            return False
    return True
