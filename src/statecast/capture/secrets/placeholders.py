"""What stands in for a secret. Only its kind and length show, never anything of its value."""

import binascii
import re
from datetime import date, timedelta

from statecast.capture.secrets.forms import JWT
from statecast.capture.secrets.personal import EMAIL, IP_ADDRESS, PERSON
from statecast.values.words import UUID

_JWT_SIGNATURE = "cmVkYWN0ZWQ"
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?=$|[T ]\d)")
_PUNCTUATED_NUMBER = re.compile(r"[+(-]?\d[\d ().-]*")
_PLACEHOLDER = re.compile(
    rf"(?i:redacted|secret)\d+|(?i:5ec2e7)[\d-]+|[Pp]erson\d+(?:@example\.com)?|eyJ.*\.{_JWT_SIGNATURE}"
    r"|[+(-]?9[ ().-]*9[\d ().-]*|190\d-\d\d-\d\d.*|198\.18\.\d+\.\d+"
)


def placeholder(secret: str, number: int, personal: str = "", *, classic: bool = True) -> str:
    if JWT.fullmatch(secret):
        parts = (b'{"alg":"HS256","typ":"JWT"}', b'{"redacted":%d}' % number, b"redacted")
        return ".".join(binascii.b2a_base64(part).decode().rstrip("=\n") for part in parts)
    if UUID.fullmatch(secret):
        return f"5ec2e700-0000-4000-8000-{number:012}"
    if not classic and (shaped := _shaped(secret, number, personal)):
        return shaped
    if secret.isdecimal():
        prefix = "99"
    elif len(secret) >= 8 and re.fullmatch(r"[0-9a-f]+|[0-9A-F]+", secret):
        prefix = "5ec2e7"
    else:
        prefix = "redacted" if len(secret) >= 12 else "secret"
    made = prefix + str(number).zfill(len(secret) - len(prefix))
    return made.upper() if secret.isupper() else made


def _shaped(secret: str, number: int, personal: str) -> str | None:
    """For values that an application parses, and would refuse in another form."""
    if personal == PERSON:
        return f"{'person' if secret.islower() else 'Person'}{number}"
    if EMAIL.fullmatch(secret):
        return f"person{number}@example.com"
    if personal == IP_ADDRESS:
        return f"198.18.{number // 256 % 256}.{number % 256}"  # A range that is never routed.
    if _DATE.match(secret):
        return (date(1900, 1, 1) + timedelta(days=number)).isoformat() + re.sub(r"\d", "0", secret[10:])
    if _PUNCTUATED_NUMBER.fullmatch(secret):
        length = sum(map(str.isdecimal, secret))
        digits = iter("99" + str(number).zfill(length - 2))
        return re.sub(r"\d", lambda _: next(digits), secret) + "".join(digits)
    return None


def looks_replaced(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value))
