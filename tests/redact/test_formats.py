import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipstaff.accounts.tokens import KEY_PREFIX, LOGIN_PREFIX, RUN_PREFIX, new_token
from tipstaff.redact.formats import find_secrets, redact
from tipstaff.redact.placeholders import holds_placeholder

BODY = "q7Lm2Zp9Xc4Vb8Nr5Tk1Wd6Hs3Jf0Gy" * 4
KEYS = {
    "anthropic-key": "sk-ant-" + "api03-" + BODY[:90],
    "openai-key": "sk-" + "proj-" + BODY[:60],
    "model-provider-key": "sk-" + BODY[:32],
    "github-token": "ghp" + "_" + BODY[:36],
    "aws-access-key": "AKIA" + BODY[:16].upper(),
    "aws-secret-key": "aws_secret_access_key = " + BODY[:40],
    "discord-webhook": "discord.com/api/webhooks/" + "123456789012345678/" + BODY[:68],
    "notion-token": "ntn" + "_" + BODY[:46],
    "databricks-token": "dapi" + "0123456789abcdef" * 2,
    "perplexity-key": "pplx" + "-" + BODY[:48],
    "replicate-token": "r8" + "_" + BODY[:37],
    "google-key": "AIza" + BODY[:35],
    "slack-token": "xoxb-" + "1234567890-" + BODY[:24],
    "stripe-key": "sk_live" + "_" + BODY[:24],
    "private-key": "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + BODY,
}


@pytest.mark.parametrize(("name", "key"), KEYS.items(), ids=KEYS)
@pytest.mark.parametrize("before", ["", "x=", "Bearer%20", "line\\n", "키", pytest.param("é\ud800 " * 2000, id="long")])
def test_a_secret_is_found_and_named(name, key, before):
    text = before + key
    assert [(hit.format, text[hit.start : hit.end]) for hit in find_secrets(text)] == [(name, key)]


@pytest.mark.parametrize("prefix", [KEY_PREFIX, RUN_PREFIX, LOGIN_PREFIX])
def test_tipstaffs_own_tokens_are_found_and_hidden(prefix):
    text = f"use {new_token(prefix)} now"
    assert len(find_secrets(text)) == 1
    assert redact(text) == "use [redacted] now"


@given(st.text(), st.sampled_from(list(KEYS.values())), st.text())
def test_a_known_format_is_hidden_wherever_it_stands(before, key, after):
    assert key[-12:] not in redact(f"{before}{key} {after}")


@pytest.mark.parametrize(
    "text",
    [
        "risk-assessment-for-the-third-quarter-of-the-year",
        "task-" + BODY[:40],
        "ghp_" + "x" * 36,
        "ENG-1234: rotate the API key; password=hunter2",
        "9fceb02d0ae598e95dc970b74767f19372d61af8",
        "grep -l -- '-----BEGIN RSA PRIVATE KEY-----' *",
    ],
)
def test_ordinary_text_is_no_secret(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize(
    "template",
    [
        "postgres://app:{}@db/main",
        "postgres://app:a@{}@db/main",
        "404 from https://api.example/v1?alt=sse&key={}",
        "https://api.example/?access_token={}&x=1",
        "curl -H 'Authorization: Basic {}' x",
        "curl -H 'x-api-key: {}' x",
        "curl -u me:{} x",
        "DB_PASSWORD={} make",
        "export ACME_KEY='a {}'",
        "tool --token {}",
        "tool --client-secret={}",
        '{{"apiKey": "a {}"}}',
        '{{\\"password\\": \\"{}\\"}}',
        "mysql -u root -p{} db",
        "Incorrect API key provided: sk-{}0123",
    ],
)
def test_a_value_named_like_a_secret_is_hidden(template):
    hidden = redact(template.format("hunter2hunter"))
    assert "hunter2" not in hidden
    assert "[redacted]" in hidden


@pytest.mark.parametrize(
    "text", ["git log --author=me -p", "max_tokens=4096", "pytest tests/test_token.py::test_a", "https://x.example/a@b"]
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


def test_only_a_whole_placeholder_counts():
    assert holds_placeholder("KEY=[[tipstaff-masked:0123456789ab]]")
    assert not holds_placeholder("placeholders look like [[tipstaff-masked:…]]")
