"""Credentials that their form gives away, under any name and in any text.

The table is our own because detect-secrets, the usual library, marks lines and not values, loads an HTTP client to do
so, and lacks the tokens of Google, Anthropic and Hugging Face.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from statecast.capture.secrets.findings import Finding

# Where a token may begin: not inside another, but after `%20` or `\n`.
START = r"(?:(?<![A-Za-z0-9_-])|(?<=%[0-9A-F]{2})|(?<=\\[nrt]))"
JWT = re.compile(START + r"eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*", re.ASCII)


class _Form(NamedTuple):
    kind: str
    markers: tuple[str, ...]  # One of them is in every match, and far quicker to look for.
    pattern: str  # Its group, if it has one, is the secret part.


def _prefixed(kind: str, prefixes: str, rest: str) -> _Form:
    markers = tuple(prefixes.split())
    return _Form(kind, markers, f"{START}(?:{'|'.join(map(re.escape, markers))}){rest}")


_FORMS = (
    _Form("private key", ("PRIVATE KEY",), r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
          r"(?:\s|\\[nr])*+((?:(?!(?:\s|\\[nr]){0,8}-----)[^\"']){16,}+)"),
    _Form("password hash", ("$2", "$argon2", "$scrypt$", "$pbkdf2", "$apr1$", "$1$", "$5$", "$6$", "$y$"),
          r"\$(?:2[abxy]|argon2(?:id|i|d)|scrypt|pbkdf2[\w-]{0,9}|apr1|[156y])\$[\w$./+=,-]{20,}"),
    _prefixed("password hash", "pbkdf2_sha pbkdf2:sha scrypt: {SSHA}", r"[\w$:./+=]{24,}"),
    _prefixed("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}"),
    _prefixed("GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas-", r"[\w-]{20,}"),
    _prefixed("AWS key", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
    _prefixed("Google credential", "AIza ya29. GOCSPX- 1//0", r"[\w-]{24,}(?:\.[\w-]+)*"),
    _prefixed("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", r"[\w-]{10,}"),
    _prefixed("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[\w+/]{10,}"),
    _prefixed("model vendor's key", "sk- hf_ gsk_ r8_ xai- pplx-", r"(?=[\w-]{0,40}[A-Za-z0-9]{16})[\w-]{20,}"),
    _prefixed("package registry's token", "npm_ pypi-Ag dckr_pat_ rubygems_ AKCp", r"(?=[\w-]{0,40}\d)[\w-]{24,}"),
    _prefixed("SendGrid key", "SG.", r"[\w-]{16,}\.[\w-]{16,}"),
    _prefixed("Shopify token", "shpat_ shpss_ shpca_ shppa_", r"\w{24,}"),
    _prefixed("Vault token", "hvs. hvb. hvr.", r"[\w-]{20,}"),
    _prefixed("age key", "AGE-SECRET-KEY-", r"\w{40,}"),
    _prefixed(
        "service token",
        "dop_v1_ doo_v1_ sq0atp- sq0csp- lin_api_ ntn_ ATATT glsa_ glc_ sntrys_ sntryu_ PMAK- tskey- dp.pt. sbp_ figd_",
        r"(?=[\w-]{0,40}\d)[\w=-]{20,}",
    ),
    _Form("Twilio key", ("SK",), START + r"SK[0-9a-f]{32}\b"),
    _Form("Mailgun key", ("key-",), START + r"key-[0-9a-f]{32}\b"),
    _Form("Mailchimp key", ("-us",), START + r"[0-9a-f]{32}-us\d{1,2}\b"),
    _Form("Telegram token", (":AA",), r"(?<!\d)\d{8,10}:(AA[\w-]{30,})"),
    _Form("webhook's secret", ("hooks.slack.com",), r"hooks\.slack\.com/[a-z]+/(?:[A-Z0-9]+/){2,3}(\w{16,})"),
    _Form("webhook's secret", ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{20,})"),
)  # fmt: skip
_MARKERS = ("eyJ", *(marker for form in _FORMS for marker in form.markers))
_ANY_MARKER = re.compile("|".join(map(re.escape, _MARKERS)))
_SHORTEST = 15


def may_hold_form(text: str) -> bool:
    return len(text) >= _SHORTEST and _ANY_MARKER.search(text) is not None


def find_forms(text: str, kind: str) -> Iterator[Finding]:
    if not may_hold_form(text):
        return
    for token in JWT.findall(text) if "eyJ" in text else ():
        yield Finding(f"JWT in a {kind}", "", token)
    for form in _FORMS:
        if any(marker in text for marker in form.markers):
            for token in re.findall(form.pattern, text, re.ASCII):
                yield Finding(f"{form.kind} in a {kind}", "", token, classic=False)
