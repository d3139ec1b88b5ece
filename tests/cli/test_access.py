"""`orgs`, `members` and the terms of `keys`."""

import asyncio
import json
from collections import Counter
from datetime import UTC, datetime, timedelta

import aiohttp
import pytest
from click.testing import CliRunner

from tests.support.settings import providers
from tipstaff.cli import main


def tipstaff(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def parsed(line):
    return json.loads(tipstaff(f"{line} --json").stdout)


def test_a_single_user_sees_none_of_it():
    assert parsed("keys create --name app")["grants"] == ["call_models"]
    assert tipstaff("keys list").stdout.splitlines()[0].split() == ["Id", "Organisation", "Name", "Created"]
    assert [json.loads(line)["kind"] for line in tipstaff("log --json").stdout.splitlines()] == ["key.created"]


def test_an_organisation_its_members_and_their_keys():
    assert parsed("orgs create acme --owner lead")["key"].startswith("tsk-")
    added = parsed("members add Panel --org acme --agent --role Hiring-Manager,approver --capability call_models")
    assert (added["kind"], added["grants"]) == ("agent", ["hiring_manager", "approver", "call_models"])
    key = parsed("keys create --name k --member panel --expires 30d --model a,b* --model c --rpm 5")
    assert (key["org"], key["member"], key["models"], key["rpm"]) == ("acme", added["id"], ["a", "b*", "c"], 5)
    assert abs(datetime.fromisoformat(key["expires"]) - datetime.now(UTC) - timedelta(30)) < timedelta(minutes=1)
    assert "its member's" in tipstaff("keys list").stdout
    assert parsed("members set panel --role approver")["capabilities"] == sorted(parsed("members roles")["approver"])
    assert parsed("members login panel --expires 30m")["token"].startswith("tsl-")
    assert parsed("members logout panel") == {"closed": 1}
    assert parsed("members remove panel")["removed"] == parsed("keys list")[1]["revoked"]
    tipstaff("orgs suspend acme")
    (org,) = parsed("orgs list")
    assert (org["members"], org["keys"], bool(org["suspended"])) == (1, 1, True)
    assert "Panel" in tipstaff("members list").stdout
    assert "Panel" not in tipstaff("log").stdout


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("orgs create Acme", "`acme` already exists"),
        ("orgs create a/b", "organisation's name"),
        ("orgs suspend acne", "nearest valid one is `acme`"),
        ("members add LEAD --org acme --role owner", "already a member"),
        ("members add x --org acme", "--role or --capability"),
        ("members add x --org acme --role admn", "nearest valid one is `admin`"),
        ("members remove leed", "nearest valid one is `lead`"),
        ("members login lead --expires 90d", "within 30 days"),
        ("keys create --name k --member lead --role admin", "more than its member"),
        ("keys create --name k --member lead --org local", "no member has"),
        ("keys create --name k --expires 2020-01-01", "already have expired"),
        ("keys create --name k --expires soon", "not a time"),
        ("keys create --name k --model ,", "a model's name"),
        ("keys create --name k --rpm 0", "--rpm"),
    ],
)
def test_bad_usage_exits_with_two_and_names_the_cause(line, words):
    tipstaff("orgs create acme")
    tipstaff("members add lead --org acme --role reviewer")
    assert words in tipstaff(line, status=2).stderr


async def test_a_rate_limit_and_a_revocation_hold_across_real_servers(user, model, either_store):
    user.settings(providers(model.url))
    user.env["ACME_KEY"] = "Zq8vN2mXk4Lp7Rt1Yw"
    owner = user.json("orgs", "create", "acme", "--owner", "lead")["key"]
    key = user.json("keys", "create", "--name", "app", "--org", "acme", "--rpm", 25)

    async def status(method, url, token):
        async with aiohttp.request(method, url, json={"model": "small"}, headers={"x-api-key": token}) as reply:
            return reply.status

    with user.serving() as one, user.serving() as two:
        calls = [status("POST", f"{server.url}/v1/chat/completions", key["key"]) for server in [one, two] * 30]
        assert Counter(await asyncio.gather(*calls)) == {200: 25, 429: 35}
        assert await status("DELETE", f"{one.url}/api/keys/{key['id']}", owner) == 200
        assert await status("POST", f"{two.url}/v1/chat/completions", key["key"]) == 401
    assert len(model.requests) == 25
