"""What a name claims about its value, and whether a value bears the claim out."""

import re
from enum import Enum
from functools import lru_cache

from statecast.capture.secrets.findings import Finding, Reach
from statecast.values.clocks import read_clock
from statecast.values.words import UUID, looks_random, singular, words

SHORTEST = 8


class Claim(Enum):
    PASSWORD = "any value"
    TOKEN = "any value of some length that is no ordinary word"
    OPAQUE = "a value that mixes letters and digits"
    RANDOM = "a long value that no person made up, and that is no UUID"


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PASSWORDS = ("password", "passwd", "passphrase", "passcode", "passwort", "pwd")
_TOKENS = ("token", "secret", "apikey", "secretkey", "accesskey", "privatekey", "privkey", "authkey")
_SESSIONS = ("sessionid", "sessid")
# Single words. Those above also count at the end of a longer one, as in `csrfmiddlewaretoken`.
_WORDS = {
    **dict.fromkeys(_set("pass pw pin otp totp cvv cvc psk htpasswd"), Claim.PASSWORD),
    **dict.fromkeys(_set("credential cred jwt bearer mnemonic"), Claim.TOKEN),
    **dict.fromkeys(_set("authorization cookie csrf xsrf sid salt hmac pepper"), Claim.OPAQUE),
    **dict.fromkeys(_set("auth session signature sig"), Claim.RANDOM),
}
# Words that claim something only after one of these.
_COMPOUNDS = {
    "key": {
        **dict.fromkeys(_set("api secret private access auth signing encryption license licence master"), Claim.TOKEN),
        **dict.fromkeys(
            _set("app application client consumer shared account subscription admin deploy stream webhook write "
                 "service server recovery activation security host ssh tls ssl functions"),
            Claim.OPAQUE,
        ),
    },
    "code": dict.fromkeys(
        _set("recovery backup access auth authorization verification reset security activation device mfa"),
        Claim.OPAQUE,
    ),
    "id": {"session": Claim.OPAQUE},
    "phrase": dict.fromkeys(_set("seed recovery pass"), Claim.PASSWORD),
    "word": {"pass": Claim.PASSWORD},
    "answer": {"security": Claim.PASSWORD},
    "verifier": {"code": Claim.TOKEN},
}  # fmt: skip
_ORDINARY_KEYS = _set(
    "sort sorting order primary foreign partition range routing idempotency public pub cache object row group lookup "
    "unique dedup dedupe deduplication storage file s bucket issue project parent item properties translation "
    "websocket start end last next evaluated external natural content asset image tag label field column hash"
)
# After a secret's word, or below its name: words for the secret itself, and words for something about it.
_ITSELF = _set(
    "value val plain plaintext text string str raw hash hashed digest encrypted enc encoded crypt base b hex pem data "
    "key code new old current previous confirm confirmation again repeat verify verification retype one two header"
)
_ABOUT = _set(
    "id uid uuid guid gid slug name username user login email owner type kind format scheme algorithm alg method mode "
    "url uri href link endpoint path file domain host count length size limit min max at on by date time timestamp "
    "created updated changed expire expiry expiration ttl duration lifetime age policy rule pattern regex strength "
    "hint label title description note comment placeholder help message error status state enabled required field "
    "scope role permission audience issuer provider version prefix suffix last fingerprint template subject body "
    "reset ref reference arn region namespace public symbol address rate usage color colour position"
)
# Before `pass` or `pin`, which are everyday words too.
_NOT_A_PASSWORD = _set("boarding season day first second last render low high proxy gpio map input output test")
_CLASSIC = ("token", "secret", "password", "passwordhash", "apikey")
_PAGING = re.compile(
    r"link|(?:x[a-z]{0,8}?|odata)?(?:pag(?:e|ing|ination)|next|prev(?:ious)?|start|continu(?:e|ation)|cursor|skip|sync)+"
    r"(?:token|link|url)?"
)
_WORD = re.compile(r"[A-Z]?[a-z]{1,13}|[A-Z]{1,14}")
_UNSPEAKABLE = re.compile(r"[^aeiouy]{5}", re.IGNORECASE)
_MIXED = re.compile(r"[A-Za-z]\S*\d|\d\S*[A-Za-z]")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_MASK = re.compile(r"[*•●·]+|[xX]{3,}|\W+(?i:redacted|hidden|filtered|masked)\W+|\$?\{+[\w .:-]*\}+")
# What an answer says of a password when it does not show it.
_REMARKS = _set(
    "required optional hidden redacted filtered masked unchanged set unset none null true false yes no on off "
    "enabled disabled string text invalid missing blank ok"
)

MARKERS = (
    *(b"pass", b"pw", b"token", b"secret", b"key", b"auth", b"sess", b"cred", b"cookie", b"srf", b"sig", b"sid"),
    *(b"pin", b"otp", b"cvv", b"cvc", b"psk", b"jwt", b"bearer", b"mnemonic", b"salt", b"hmac", b"pepper", b"code"),
    *(b"phrase", b"security", b"sensitive", b"secure", b"masked"),
)
"""Lower-case text without any of these holds no name that claims a secret."""


@lru_cache(maxsize=8192)
def claim_of(name: str) -> Claim | None:
    """The last of the name's words to speak of a secret decides, unless those after it name something else."""
    parts = [word for word in words(name) if not word.isdecimal()]
    if names_paging(name):
        return None
    for position in reversed(range(len(parts))):
        claim = _claim_of_word(parts[position], parts[position - 1] if position else "")
        after = {singular(word) for word in parts[position + 1 :]}
        if claim is None or (claim is Claim.RANDOM and _claims_more(parts[:position])):
            continue
        if after <= _ITSELF:
            return claim
        if after & _ABOUT:
            return None
        return Claim.RANDOM if claim is Claim.RANDOM else Claim.OPAQUE
    return None


def _claims_more(parts: list[str]) -> bool:
    return claim_of("_".join(parts)) not in (None, Claim.RANDOM)


def _claim_of_word(word: str, before: str) -> Claim | None:
    stem = singular(word)
    if stem.endswith(_PASSWORDS):
        return Claim.PASSWORD
    if stem.endswith(_TOKENS):
        return Claim.OPAQUE if word == "tokens" else Claim.TOKEN  # A text is split into tokens too.
    if stem.endswith(_SESSIONS):
        return Claim.OPAQUE
    if stem in _COMPOUNDS and before in _COMPOUNDS[stem]:
        return _COMPOUNDS[stem][before]
    if stem == "key":
        return None if before in _ORDINARY_KEYS else Claim.RANDOM
    claim = _WORDS.get(word) or _WORDS.get(stem)
    if claim is Claim.PASSWORD and (before in _NOT_A_PASSWORD or word not in _WORDS):
        return None
    return claim


@lru_cache(maxsize=8192)
def claim_below(outer: Claim | None, outer_name: str, name: str) -> Claim | None:
    """The claim on a member of an object that itself stands under `outer_name`, as in `{"token": {"value": …}}`."""
    own = claim_of(name)
    if outer is None or own in (Claim.PASSWORD, Claim.TOKEN):
        return own
    stems = {singular(word) for word in words(name) if not word.isdecimal()}
    if stems and stems <= _ITSELF:
        return outer
    if outer is Claim.RANDOM or stems & _ABOUT:
        return own
    return Claim.PASSWORD if words(outer_name)[-1:] == ("passwords",) else Claim.OPAQUE


@lru_cache(maxsize=8192)
def names_paging(name: str) -> bool:
    return bool(_PAGING.fullmatch("".join(words(name))))


def judge(kind: str, name: str, value: str, claim: Claim, *, answered: bool = False) -> Finding:
    """The finding for a value under a name that claims a secret. `answered` says that the application wrote it."""
    if not _bears_out(claim, name, value, answered):
        return Finding(kind, name, value, Reach.NOWHERE)
    classic = may_be_token(value) and "".join(words(name)).endswith(_CLASSIC)
    return Finding(kind, name, value, reach_of(value), classic)


def reach_of(value: str) -> Reach:
    """How far a secret can be replaced without taking ordinary text with it."""
    if may_be_token(value):
        return Reach.EVERYWHERE
    shortest = SHORTEST if value.isalpha() or value.isdecimal() else 6
    is_common = (
        len(value) < shortest or len(set(value)) == 1 or read_clock(value) or (is_word(value) and claim_of(value))
    )
    return Reach.HERE if is_common else Reach.VALUES


def _bears_out(claim: Claim, name: str, value: str, answered: bool) -> bool:
    if is_mask(value):
        return False
    if claim is Claim.PASSWORD:
        return _may_be_password(name, value, answered)
    if claim is Claim.TOKEN:
        return may_be_token(value)
    if " " in value or "://" in value or read_clock(value):
        return False
    if claim is Claim.OPAQUE:
        return len(value) >= 6 and (bool(_MIXED.search(value)) or looks_random(value) or _is_code(name, value))
    # Stores address content by its digest. One that is a credential gives itself away when a request presents it.
    return is_random(value) and not (answered and name.lower() == "key" and _SHA256.fullmatch(value))


def _may_be_password(name: str, value: str, answered: bool) -> bool:
    last = words(name)[-1:]
    if last == ("pwd",) and value.startswith("/"):  # A working directory.
        return False
    if last in (("pin",), ("pass",)) and value.isdecimal() and len(value) < 4:
        return False
    is_label = "password" in words(value) and value != "password" and all(map(is_word, value.rstrip(".?!:").split()))
    is_moment = not value.isdecimal() and read_clock(value)
    return not (answered and (is_label or is_moment or value.lower() in _REMARKS))


def _is_code(name: str, value: str) -> bool:
    return "code" in name.lower() and any(map(str.isdecimal, value))


def is_random(value: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9]{10,}", value)
    is_camel_case = re.fullmatch(r"(?:[A-Z]?[a-z]{2,}|\d{1,4}|[-_./:])++", value)
    return len(value) >= 16 and not (UUID.search(value) or is_camel_case) and any(map(looks_random, runs))


def is_mask(value: str) -> bool:
    """Whether it only stands in for a value: `***`, `[redacted]`, `${PASSWORD}` or nothing."""
    return not value.strip() or bool(_MASK.fullmatch(value))


def may_be_token(value: str) -> bool:
    is_plain = len(set(value)) == 1 or is_word(value.strip("[]<>*"))
    return len(value) >= SHORTEST and not (is_plain or read_clock(value))


def is_word(text: str) -> bool:
    return bool(_WORD.fullmatch(text)) and not _UNSPEAKABLE.search(text)
