import hashlib
import os
import socket

import pytest

from tipstaff.verify import confined

SHA = hashlib.sha256(b"ok\n").hexdigest()
CLOSED = {"type": "object", "properties": {"a": {"type": "integer"}}, "additionalProperties": False}
BY_REFERENCE = {"items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "integer"}}}


@pytest.mark.parametrize(
    ("kind", "options", "content", "status"),
    [
        ("file-exists", {}, "", "pass"),
        ("file-hash", {"sha256": SHA.upper()}, "ok\n", "pass"),
        ("file-hash", {"sha256": SHA}, "ok\r\n", "fail"),
        ("file-hash", {"sha256": "abc"}, "ok\n", "error"),
        ("exact-text", {"text": "a\nb\n"}, "\ufeffa\r\nb\r\n", "pass"),
        ("exact-text", {"text": "a\r\n"}, "a\n", "fail"),
        ("exact-text", {"text": "ok"}, "ok\n", "fail"),
        ("exact-text", {"text": ""}, "anything", "fail"),
        ("regex", {"pattern": "^ok$"}, "first\nok\nlast", "pass"),
        ("regex", {"pattern": "^ok$"}, "\ufeffok\r\n", "pass"),
        ("regex", {"pattern": "^ok$"}, b"\xff\xfe\x00\nok\n", "pass"),
        ("regex", {"pattern": r"ok\r$"}, "ok\r\n", "pass"),
        ("regex", {"pattern": "^.$"}, "é", "pass"),
        ("regex", {"pattern": "^ok$"}, "not ok", "fail"),
        pytest.param("regex", {"pattern": "^(a+)+$"}, "a" * 100_000 + "!", "fail", id="no backtracking"),
        ("regex", {"pattern": r"caf\u00e9\Z"}, "café", "pass"),
        ("regex", {"pattern": r"ok\Z"}, "ok\nmore", "fail"),
        ("regex", {"pattern": r"C:\\Zoo"}, r"C:\Zoo", "pass"),
        ("regex", {"pattern": "("}, "", "error"),
        ("regex", {"pattern": r"(a)\1"}, "aa", "error"),
        ("json-parse", {}, '\ufeff{"a": 1}', "pass"),
        ("json-parse", {}, "[NaN]", "fail"),
        ("json-parse", {}, "", "fail"),
        pytest.param("json-parse", {}, "[" * 200_000, "unavailable", id="deep"),
        ("json-schema", {"schema": CLOSED}, '{"a": 1.0}', "pass"),
        ("json-schema", {"schema": CLOSED}, '{"a": 1, "b": 2}', "fail"),
        ("json-schema", {"schema": CLOSED}, '{"a": 1.0000000000000000001}', "fail"),
        ("json-schema", {"schema": {"required": ["constructor"]}}, "{}", "fail"),
        pytest.param(
            "json-schema", {"schema": {"not": {"items": {"type": "integer"}}}}, str([1] * 10_001), "fail", id="not"
        ),
        pytest.param("json-schema", {"schema": BY_REFERENCE}, str([1] * 5000), "pass", id="many references"),
        ("json-schema", {"schema": {"format": "date"}}, '"2027-01-31"', "pass"),
        ("json-schema", {"schema": {"format": "date"}}, '"soon"', "fail"),
        ("json-schema", {"schema": {"multipleOf": 0.01}}, "19.99", "pass"),
        ("json-schema", {"schema": {"pattern": "^(a+)+$"}}, '"' + "a" * 60 + '!"', "fail"),
        ("json-schema", {"schema": False}, "1", "fail"),
        ("json-schema", {"schema": {"type": "objekt"}}, "{}", "error"),
        ("json-schema", {"schema": "{}"}, "{}", "error"),
        ("json-schema", {"schema": {"$ref": "#/nowhere"}}, "{}", "error"),
        ("json-schema", {"schema": {"$ref": "#"}}, "{}", "error"),
        ("json-schema", {"schema": {"$defs": {"a": {"anyOf": [{"$ref": "#"}]}}, "$ref": "#/$defs/a"}}, "{}", "error"),
        ("json-schema", {"schema": {"type": "array", "items": {"$ref": "#"}}}, "[[[]]]", "pass"),
    ],
)
def test_content(project, kind, options, content, status):
    result = project.write({"out": content}).check(type=kind, path="out", **options)
    assert result.status == status, result.reason
    assert "the check itself failed" not in result.reason


def test_a_missing_file_fails_but_a_bad_pattern_comes_first(project):
    assert project.check(type="regex", path="a/b", pattern="x").status == "fail"
    assert project.check(type="regex", path="a/b", pattern="(").status == "error"


def test_a_bad_schema_says_where_and_why(project):
    reason = project.check(type="json-schema", path="a", schema={"items": {"pattern": "^(?!x)"}}).reason
    assert "at /items/pattern" in reason
    assert "look-around" in reason


def test_schemas_fetch_nothing(project):
    project.write({"out": "1", "other.json": "{}"})
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/s.json"
        for schema in ({"$ref": url}, {"$schema": url}, {"$ref": (project.root / "other.json").as_uri()}):
            assert project.check(type="json-schema", path="out", schema=schema).status == "error"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_paths_stay_under_the_root(project, tmp_path):
    project.write({"sub/in": "ok\n", "../work-too/out": "ok\n"})
    for link, target in {"near": "sub/in", "far": "../work-too/out", "door": tmp_path, "loop": "loop"}.items():
        (project.root / link).symlink_to(target)
    os.mkfifo(project.root / "pipe")
    expected = {
        "pass": ["near", "sub/../sub/in", str(project.root / "sub/in"), "door/work/sub/in"],
        "unavailable": ["far", "../work-too/out", "../absent", "door/work-too/out", "pipe", "loop", str(tmp_path)],
        "fail": ["sub", ".", "sub/in/deeper"],
        "error": ["a\0b"],
    }
    for status, paths in expected.items():
        assert {path: project.check(type="file-hash", path=path, sha256=SHA).status for path in paths} == dict.fromkeys(
            paths, status
        )


@pytest.mark.parametrize("swapped", ["sub", "sub/in"])
def test_a_link_swapped_in_after_resolving_is_not_followed(project, tmp_path, monkeypatch, swapped):
    project.write({"sub/in": "wrong", "../outside/sub/in": "ok\n"})
    descend = confined._descend

    def swap_then_descend(*args):
        (project.root / swapped).rename(project.root / "aside")
        (project.root / swapped).symlink_to(tmp_path / "outside" / swapped)
        return descend(*args)

    monkeypatch.setattr(confined, "_descend", swap_then_descend)
    result = project.check(type="file-hash", path="sub/in", sha256=SHA)
    assert (result.passed, result.sha256) == (False, None)


def test_a_huge_file_is_refused_at_once(project):
    os.truncate(project.write({"big": ""}).root / "big", confined.MAX_READ_BYTES + 1)
    assert project.check(type="json-parse", path="big").reason == "big is larger than 64 MB"
