"""Secrets that can be recognised by their shape, or by the name that they stand under.

`find_secrets` is used to refuse calls, so it knows exact formats only. `redact` is used on everything that is stored
or logged, so it also hides whatever is merely named like a secret. Both take time linear in the text.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

MARKER = "[redacted]"
RUN_TOKEN = "tipstaff-run-token"
_LONG = 2048

# Each alternative starts with a literal character, which lets the regex engine skip ahead in C.
FORMATS = {
    "tipstaff-key": r"ts[kl]-[0-9a-f]{48}",
    RUN_TOKEN: r"tsr-[0-9a-f]{48}",
    "anthropic-key": r"sk-ant-[a-z]{2,8}\d\d-[\w-]{20,}+",
    "openai-key": r"sk-(?:proj|svcacct|admin)-[\w-]{20,}+",
    "openrouter-key": r"sk-or-v1-[0-9a-f]{32,}+",
    "model-provider-key": r"sk-[A-Za-z0-9]{32,}+",
    "stripe-key": r"sk_live_[A-Za-z0-9]{16,}+|rk_live_[A-Za-z0-9]{16,}+|whsec_[A-Za-z0-9]{32,}+",
    "github-token": r"gh[pousr]_[A-Za-z0-9]{36,}+|github_pat_\w{40,}+",
    "gitlab-token": r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}+",
    "aws-access-key": r"A[KS]IA[A-Z0-9]{16}\b",
    "aws-secret-key": r"aws_secret_access_key[ \"':=]{1,6}[A-Za-z0-9+/]{40}"
    r"|AWS_SECRET_ACCESS_KEY[ \"':=]{1,6}[A-Za-z0-9+/]{40}",
    "google-key": r"AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{40,}+",
    "slack-token": r"xox[abeprs]-\d{6,20}-[A-Za-z0-9-]{10,}+|xapp-\d-[A-Za-z0-9-]{30,}+",
    "slack-webhook": r"hooks\.slack\.com/services/T[A-Z0-9]{6,14}/B[A-Z0-9]{6,14}/[A-Za-z0-9]{20,}+",
    "discord-webhook": r"discord(?:app)?\.com/api/webhooks/\d{17,20}/[\w-]{60,}+",
    "notion-token": r"ntn_[A-Za-z0-9]{46}\b",
    "databricks-token": r"dapi[0-9a-f]{32}\b",
    "perplexity-key": r"pplx-[A-Za-z0-9]{48}\b",
    "replicate-token": r"r8_[A-Za-z0-9]{37}\b",
    "npm-token": r"npm_[A-Za-z0-9]{36}\b",
    "pypi-token": r"pypi-AgE[\w-]{50,}+",
    "huggingface-token": r"hf_[A-Za-z0-9]{34,}+",
    "groq-key": r"gsk_[A-Za-z0-9]{48,}+",
    "xai-key": r"xai-[A-Za-z0-9]{60,}+",
    "sendgrid-key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "digitalocean-token": r"do[opr]_v1_[0-9a-f]{64}",
    "docker-token": r"dckr_pat_[\w-]{27,}+",
    "shopify-token": r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}",
    "linear-key": r"lin_api_[A-Za-z0-9]{40}",
    "vault-token": r"hvs\.[\w-]{60,}+",
    "age-key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "azure-storage-key": r"AccountKey=[A-Za-z0-9+/]{86}==",
    "private-key": r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[ \t\r\n]|\\[nr]){0,40}+"
    r"(?:MII|b3Bl|[\w+/=](?:-?[\w+/= \t\r\n\\:,.]){15})(?:-?[\w+/=\s\\:,.])*+",
}

_SECRET_WORD = (
    r"(?:secret|token(?!s|iz)|passw(?:or)?d|passphrase|credential|cookie|authorization|signature"
    r"|(?:api|access|private|account|auth|master|license|signing|encryption)[_-]?key"
    r"|[_.-](?:key|pass|pwd|pat|dsn)(?![a-z])|(?<![a-z])(?:auth|pass)(?![a-z]))"
)
_VALUE = r"""(?:\\?"(?:[^"\\]|\\[^"]|\\"(?=\w))*+(?:\\?")?|'[^']*+'?|[^\s"'&;|]++)"""
# In each of these the first group is kept and the rest of the match is hidden.
_NAMED = (
    r"(://)[^\s/?#\"']{1,2048}(?=@)",
    r"([?&;](?:key|sig|code|jwt|sas|pwd|session(?:_?id)?)=)[^\s&#\"']++",
    r"((?:authorization|cookie)\\?[\"']?[ \t]{0,8}:[ \t]{0,8}\\?[\"']?)[^\r\n\"']++",
    r"(\bbearer[ \t]{1,8})[\w.~+/=-]{8,}+",
    rf"({_SECRET_WORD}[\w.-]{{0,40}}+\\?[\"']?[ \t]{{0,8}}(?:=>?|:(?!:))[ \t]{{0,8}}+)(?!\[redacted\]){_VALUE}",
    rf"((?<![\w-])-(?=[\w-]{{0,40}}?{_SECRET_WORD})[\w-]{{1,60}}+[ \t]{{1,8}}+)(?!-){_VALUE}",
    rf"(\b(?:\w{{1,30}}_(?:secret_access_key|token|password))[ \t]{{1,8}}+)(?=[\w+/=-]{{16}}){_VALUE}",
    r"((?<!\S)(?:-u|--user|--proxy-user)[ =]?[\"']?[^\s:\"']{0,200}+:)[^\s\"']++",
    rf"(\b(?:sshpass|mysql\w{{0,8}}|mariadb|(?:docker|podman) login)\b[^\n;|&]{{0,200}}? (?-i:-p) ?)(?!-){_VALUE}",
    r"()(?<![\w-])(?-i:(?:sk|pk|rk)[-_](?=[\w-]{0,40}\d)[\w-]{12,}+|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)",
)


class Secret(NamedTuple):
    format: str
    start: int
    end: int


def find_secrets(text: str) -> list[Secret]:
    """Where `text` holds a secret in one of the exact `FORMATS`."""
    if not _holds_a_format(text):
        return []
    return sorted(
        (
            Secret(name, *match.span())
            for name in FORMATS
            for match in _format(name).finditer(text)
            if not _inside_a_word(text, match.start()) and "xxxxxxxx" not in match[0].lower()
        ),
        key=lambda secret: secret.start,
    )


def redact(text: str) -> str:
    """Replaces whatever is, or is named like, a secret with a short marker."""
    if _holds_a_format(text):
        text = _any_format().sub(MARKER, text)
    for pattern in _named():
        text = pattern.sub(rf"\1{MARKER}", text)
    return text


def names_a_secret(name: str) -> bool:
    """Whether a variable or field called `name` is likely to hold a secret."""
    return re.search(_SECRET_WORD, name, re.IGNORECASE) is not None


def _inside_a_word(text: str, start: int) -> bool:
    """`task-…` is no `sk-…` key, but a key may follow an escape such as `%20` or `\\n`."""
    before = text[max(start - 3, 0) : start]
    return before[-1:].isalnum() and before.isascii() and before[0] != "%" and before[-2:-1] != "\\"


def _holds_a_format(text: str) -> bool:
    if len(text) < _LONG:
        return _any_format().search(text) is not None
    return _search_long()(text.encode(errors="replace")) is not None


@cache
def _search_long() -> Callable[[bytes], object]:
    """RE2 reads text many times faster, but costs more to load and to call. It has no need of possessive repeats."""
    import re2

    pattern = re.sub(r"(?<=[}*])\+", "", "|".join(FORMATS.values()))
    options = re2.Options()
    options.log_errors = False
    search: Callable[[bytes], object] = re2.compile(pattern.encode(), options).search
    return search


@cache
def _any_format() -> re.Pattern[str]:
    return re.compile("|".join(FORMATS.values()), re.ASCII)


@cache
def _format(name: str) -> re.Pattern[str]:
    return re.compile(FORMATS[name], re.ASCII)


@cache
def _named() -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE | re.ASCII) for pattern in _NAMED]
