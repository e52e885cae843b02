"""Values that identify a person: by their form in any text, or by the name that they stand under."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from statecast.capture.secrets.findings import Finding, Reach
from statecast.capture.secrets.names import is_mask
from statecast.values.words import singular, words

EMAIL_ADDRESS, PERSON, PHONE, IP_ADDRESS = "email address", "person's name", "phone number", "IP address"

EMAIL = re.compile(
    r"(?:(?<![\w.+'%-])|(?<=%[0-9A-F]{2}))\w(?:[\w.+'-]|%2B){0,63}+(?:@|%40)(?:[\w-]{1,63}+\.){1,8}[A-Za-z]{2,24}\b"
)
_NOT_AN_ADDRESS = re.compile(r"^git@|@\dx\.\w+$")  # A repository, or an image for dense screens.
_PHONE = re.compile(r"(?<![\w+])(?:\+[1-9](?:[ ().-]{0,2}\d){7,14}|\(\d{3}\) ?\d{3}-\d{4})(?!\w)")
_NATIONAL_NUMBER = re.compile(r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])")
_CARD = re.compile(r"(?<![\w.-])(?:4\d|5[1-5]|3[47]|6[05])\d\d(?:[ -]?\d){11,12}(?![\w-])")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]){11,30}\b")
_NAME_PART = re.compile(r"[^\W\d_]{2,}+(?!\d)")  # A placeholder ends in digits.

# By the last words of a name, joined.
_ENDINGS = {
    PERSON: r"(?:first|last|middle|given|family|maiden|real|legal|sur|fore|nick)name"
    r"|(?:customer|contact|patient|employee|person|holder|recipient|author)name",
    PHONE: r"(?:phone|telephone|tel|mobile|cell|fax|msisdn)(?:number|no)?",
    "postal address": r"street(?:address|name)?|addressline|(?:home|billing|shipping|mailing|postal)address"
    r"|(?:postal|post|zip)code|zip",
    "date of birth": r"birth(?:date|day)|dateofbirth|dob",
    "identity number": r"ssn|(?:socialsecurity|passport|nationalid|driverlicense|nationalinsurance)(?:number|no)?"
    r"|tax(?:id|number)",
    "bank or card number": r"iban|(?:card|creditcard|bankaccount|account)(?:number|no)|creditcard",
    IP_ADDRESS: r"(?:client|remote|login|signin|user|visitor|last)(?:ip|ipaddress|addr)",
}
# These name a person only beside a person's other details.
_MAYBE_PERSON = frozenset({"name", "fullname", "displayname"})
_MAYBE_ADDRESS = frozenset({"address"})


@lru_cache(maxsize=8192)
def personal_kind(name: str) -> str:
    parts = [singular(word) for word in words(name) if not word.isdecimal()]
    for start in range(len(parts)):
        for kind, ending in _ENDINGS.items():
            if re.fullmatch(ending, "".join(parts[start:])):
                return kind
    return ""


def describes_person(members: dict[str, object]) -> bool:
    return any(member and _is_detail_of_person(name) for name, member in members.items() if isinstance(member, str))


@lru_cache(maxsize=8192)
def _is_detail_of_person(name: str) -> bool:
    is_own_email = "".join(words(name)) in ("email", "mail", "emailaddress")
    return is_own_email or personal_kind(name) in (PERSON, PHONE, "date of birth")


def find_personal(kind: str, name: str, text: str, *, of_person: bool) -> Iterator[Finding]:
    def found(what: str, value: str, reach: Reach = Reach.EVERYWHERE) -> Finding:
        return Finding(f"{what} in a {kind}", name, value, reach, classic=False, personal=what)

    in_text = list(_by_form(text))
    yield from (found(what, value) for what, value in in_text)
    what = personal_kind(name) or _by_company(name, text, of_person)
    if not what or is_mask(text) or any(value == text for _, value in in_text):
        return
    if what == PERSON:
        # Part by part, so that a full name is still made of the first name and the last.
        for part in _NAME_PART.findall(text):
            yield found(what, part, Reach.VALUES if len(part) > 2 and not part.islower() else Reach.HERE)
    elif what == "postal address" or any(map(str.isdecimal, text)):
        yield found(what, text, Reach.VALUES if len(text) >= 8 and what != "date of birth" else Reach.HERE)


def _by_company(name: str, text: str, of_person: bool) -> str:
    joined = "".join(word for word in words(name) if not word.isdecimal())
    if joined in _MAYBE_PERSON and of_person and not text.islower():
        return PERSON
    return "postal address" if joined in _MAYBE_ADDRESS and " " in text else ""


def _by_form(text: str) -> Iterator[tuple[str, str]]:
    if "@" in text or "%40" in text:
        addresses = map(unquote, EMAIL.findall(re.sub(r"://[^/@\s]{0,256}@", " ", text)))
        yield from ((EMAIL_ADDRESS, address) for address in addresses if not _NOT_AN_ADDRESS.search(address))
    if len(text) < 9:
        return
    yield from ((PHONE, number) for number in _PHONE.findall(text))
    yield from (("identity number", number) for number in _NATIONAL_NUMBER.findall(text))
    for number in (*filter(_passes_luhn, _CARD.findall(text)), *filter(_is_iban, _IBAN.findall(text))):
        yield "bank or card number", number


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_iban(number: str) -> bool:
    packed = number.replace(" ", "")
    return int("".join(str(int(character, 36)) for character in packed[4:] + packed[:4])) % 97 == 1
