import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipstaff.redact.masking import Needles, masked
from tipstaff.redact.values import secret_values

KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7+/Jq2v1x8Lr0"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("API_KEY=9f8a7b6c5d4e3f2a1b0c", "9f8a7b6c5d4e3f2a1b0c"),
        ('export DB_PASSWORD="correct horse 9f8a7b"  # note\r\n', "correct horse 9f8a7b"),
        ("SECRET = 'p@$$w0rd#Xy7!q9'", "p@$$w0rd#Xy7!q9"),
        ("TOKEN=xkqjzmvbtrwplg", "xkqjzmvbtrwplg"),
        ("ANYTHING=Zq8vN2mXk4Lp7Rt1Yw==", "Zq8vN2mXk4Lp7Rt1Yw=="),
        ("DATABASE_URL=postgres://app:s3cr3t%2FpassW0rd@db.internal:5432/app", "s3cr3t/passW0rd"),
        ("HOOK=https://hooks.example.test/services/T0/x7Kq2Vx9Lm4Zp8Rt5Yw3", "x7Kq2Vx9Lm4Zp8Rt5Yw3"),
        (
            "aws_secret_access_key = /JalrXUtnFEMI/K7MDENG/bPxRfiCYz9Qw2Lk8Vd",
            "/JalrXUtnFEMI/K7MDENG/bPxRfiCYz9Qw2Lk8Vd",
        ),
        ("db:\n  password: h7Gk2LmQ9xPz4\n", "h7Gk2LmQ9xPz4"),
        ("machine example.test login me password h7Gk2LmQ9xPz4", "h7Gk2LmQ9xPz4"),
        (f"-----BEGIN KEY-----\r\n{KEY_LINE}\r\n-----END KEY-----", KEY_LINE),
        (json.dumps({"private_key": f"-----BEGIN KEY-----\n{KEY_LINE}\n-----END KEY-----\n"}), KEY_LINE),
    ],
)
def test_random_values_are_found_in_each_kind_of_file(text, value):
    assert value in secret_values(text)


def test_ordinary_settings_are_not():
    ordinary = """
        NODE_ENV=development
        SHORT_KEY=a1b2c3d4
        SECRET_KEY=change-me-in-production
        PASSWORD=password12345
        API_KEY=xxxxxxxxxxxxxxxxxxxxxxxx
        MODEL=claude-sonnet-4-5-20250929
        ENGINE=django.db.backends.postgresql
        AUTH_URL=https://auth0.example.test/oauth2/v1/authorize
        KEY_FILE=/etc/ssl/k8s/tls2.pem
        REGION=ap-southeast-2a
        AUTH_HOST=ec2-1a.eu-west-1.example.test
        DATABASE_URL=postgres://postgres:postgres@localhost:5432/app_development
    """
    assert secret_values(ordinary) == set()


@given(st.text(min_size=3).map(lambda text: f"Zq8vN2mX{text}k4Lp"), st.text(), st.booleans(), st.booleans())
def test_a_value_is_masked_however_its_json_escapes_it(value, around, ascii_only, nested):
    text = json.dumps([value]) if nested else around + value + around
    document = json.dumps({"content": text, "n": 1.10}, ensure_ascii=ascii_only).replace("/", "\\/").encode()
    assert Needles([value]).suspects(document) == [value]
    expected = '["[mask]"]' if nested else f"{around}[mask]{around}"
    assert json.loads(masked(document, {value: "[mask]"})) == {"content": expected, "n": 1.1}


def test_signed_thinking_and_all_other_bytes_are_left_alone():
    document = b'{"a": "caf\\u00E9",  "thinking": "Zq8vN2mXk4Lp", "text":"is Zq8vN2mXk4Lp"}'
    assert masked(document, {"Zq8vN2mXk4Lp": "?"}) == document.replace(b"is Zq8vN2mXk4Lp", b"is ?")
