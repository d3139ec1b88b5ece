"""What only a database across a network can do: break a connection, restart, or refuse a login."""

import asyncio
import json
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support.needs import program
from tests.support.postgres import PASSWORD, run_sql
from tests.support.stores import on_postgres
from tests.support.waiting import until
from tipstaff.config.errors import StoreError
from tipstaff.config.ledger import Ledger
from tipstaff.ledger.audit import verify_chains
from tipstaff.ledger.records import KeyRevoked
from tipstaff.ledger.store import Store


class Cable:
    """Carries connections to the database, and breaks when told to, just before or just after a commit."""

    def __init__(self, port):
        self.port, self.cut_at, self.stays_cut, self.is_cut = port, None, False, False
        self.listener, self.ends = socket.create_server(("127.0.0.1", 0)), []
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.is_cut, self.cut_at = self.stays_cut, None
        for end in self.ends[:]:  # Not the connection that replaces them.
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while client := self.listener.accept()[0]:
                if self.is_cut:
                    client.close()
                    continue
                self.ends += [client, server := socket.create_connection(("127.0.0.1", self.port))]
                for ends in ((client, server, "request"), (server, client, "reply")):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink, direction):
        with suppress(OSError), source:
            while data := source.recv(65_536):
                if self.cut_at == direction and b"COMMIT\0" in data:
                    self.cut()
                    break
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def cable(postgres, postgres_store):
    cable = Cable(postgres.port)
    cable.url = postgres_store.replace(f":{postgres.port}/", f":{cable.listener.getsockname()[1]}/")
    with cable.listener:
        yield cable


def append(name):
    return lambda book: book.append(KeyRevoked(name))


def names(store):
    return [json.loads(body)["key"] for (body,) in store.read("SELECT body FROM records ORDER BY seq")]


@pytest.mark.parametrize("cut_at", ["request", "reply"])
async def test_a_commit_that_was_never_answered_is_neither_lost_nor_repeated(home, cable, cut_at):
    with Store.open(on_postgres(cable.url, home)) as store:
        done, unclaimed = [], []
        cable.cut_at, cable.stays_cut = cut_at, True
        store.write_behind("local", append("behind"), done.append)
        await until(lambda: cable.is_cut)
        store.write_behind("local", append("later"), done.append)
        with pytest.raises(StoreError):
            await store.write("local", append("refused"))
        cable.is_cut = False
        await until(lambda: done == [1, 2])

        cable.cut_at, cable.stays_cut = cut_at, False
        with pytest.raises(StoreError, match="may or may not"):
            await store.write("local", append("awaited"), unclaimed.append)
        await store.write("local", append("last"))
        await asyncio.sleep(0)
        happened = cut_at == "reply"
        assert unclaimed == [3] * happened
        assert names(store) == ["behind", "later", *["awaited"] * happened, "last"]
        assert not verify_chains(store).breaks


def test_a_command_learns_what_became_of_its_commit(home, cable):
    with Store.open(on_postgres(cable.url, home)) as store:
        cable.cut_at = "reply"
        assert store.write_now("local", append("kept")) == 1
        cable.cut_at = "request"
        with pytest.raises(StoreError) as refusal:
            store.write_now("local", append("lost"))
        assert "may or may not" not in str(refusal.value)
        assert names(store) == ["kept"]


async def test_an_outage_kills_nobody_but_being_cut_off_does(
    home, tmp_path, cable, postgres, postgres_store, monkeypatch
):
    with Store.open(home) as near:
        monkeypatch.setenv("TIPSTAFF_CHAIN_KEY", (home / "chain.key").read_text())
        with Store.open(on_postgres(cable.url, tmp_path, ledger=Ledger(lost_after_seconds=2))) as far:
            owner, is_alive = far.database.owner(), near.database.is_alive
            near.database.owner()
            cable.stays_cut = True
            postgres.stop()
            cable.cut()
            await asyncio.sleep(4)
            postgres.start()
            back = time.monotonic()
            await until(lambda: not is_alive(owner))
            assert time.monotonic() - back >= 2
            cable.is_cut = False
            far.write_now("local", append("back"))
            assert is_alive(owner)
        assert not is_alive(owner)


def test_one_organisations_turn_does_not_hold_up_another(home, postgres_store):
    with Store.open(home) as one, Store.open(home) as two, one.database.writing(["a"]):
        assert two.write_now("b", append("k")) == 1


def test_a_failed_statement_that_a_change_ignores_still_fails_the_change(home, postgres_store):
    def careless(book):
        with suppress(StoreError):
            book.sql.execute("SELECT nothing FROM orgs")

    with Store.open(home) as store, pytest.raises(StoreError, match="nothing"):
        store.write_now("local", careless)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://tipstaff:Canary7Kq2@127.0.0.1:PORT/postgres", "password authentication failed"),
        ("postgres://127.0.0.1:PORT/postgres?user=tipstaff&password=Canary7Kq2", "password authentication failed"),
        ("postgresql://tipstaff:x@Canary7Kq2@127.0.0.1:PORT/postgres", "%40"),
        ("postgresql://tipstaff:Canary7Kq2/x@127.0.0.1:PORT/postgres", "%2F"),
        ("postgresql://tipstaff:Canary7Kq2%zz@127.0.0.1:PORT/postgres", "%25"),
        ("postgresql://tipstaff:Canary7Kq2@127.0.0.1:PORT/postgres?typo=1", "bad option"),
        ("host=127.0.0.1 password=Canary7Kq2", "must look like postgresql://"),
    ],
)
def test_no_message_shows_the_password(user, postgres, url, cause):
    user.settings(f'store = "{url.replace("PORT", str(postgres.port))}"')
    refused, shown = user("spend"), user("config", "show")
    assert (refused.returncode, cause in refused.stderr) == (2, True)
    assert "Canary" not in refused.stderr + shown.stdout + shown.stderr


@pytest.mark.parametrize("in_url", [True, False])
def test_an_agent_gets_neither_the_password_nor_the_chain_key(user, postgres_store, in_url):
    if not in_url:
        user.first_settings = user.first_settings.replace(f":{quote(PASSWORD, safe='')}", "")
        user.settings("")
    user.env |= {"PGPASSWORD": PASSWORD, "DATABASE_URL": postgres_store, "TIPSTAFF_CHAIN_KEY": "Canary7Kq2" * 4}
    ran = user("run", "--", sys.executable, "-c", "import os; print(os.environ)")
    assert "TIPSTAFF_TOKEN" in ran.stdout, ran.stderr
    everything = ran.stdout + ran.stderr + str(run_sql(postgres_store, "SELECT * FROM records"))
    assert not [secret for secret in (PASSWORD[-10:], "Canary") if secret in everything]


@pytest.mark.parametrize("kept_in", ["settings", "linked settings", ".pgpass", "PGPASSFILE", "passfile"])
def test_an_agent_cannot_read_the_password_from_a_file(user, postgres, tmp_path, kept_in):
    if sys.platform == "linux":
        program("bwrap", "apt-get install bubblewrap")
    url, settings = postgres.new_database(), tmp_path / "team.toml"
    file, options = settings, ["--config", settings]
    if kept_in == "linked settings":
        (user.home / "tipstaff.toml").unlink(missing_ok=True)
        user.home.mkdir(exist_ok=True)
        (user.home / "tipstaff.toml").symlink_to(settings)
        options = []
    elif kept_in != "settings":
        file = Path(user.env["HOME"] if kept_in == ".pgpass" else tmp_path, ".pgpass")
        file.touch(0o600)
        file.write_text(f"*:*:*:tipstaff:{PASSWORD}\n")
        url = url.replace(f":{quote(PASSWORD, safe='')}", "") + (f"?passfile={file}" if kept_in == "passfile" else "")
        user.env |= {"PGPASSFILE": str(file)} if kept_in == "PGPASSFILE" else {}
    settings.write_text(f'store = "{url}"\n')
    ran = user("run", *options, "--", "sh", "-c", 'umount "$0"; cat "$0"; echo ran', file)
    assert (ran.stdout, "not isolated" in ran.stderr) == ("ran\n", False), ran.stderr
    assert PASSWORD[-10:] in file.read_text()


def test_a_workspace_cannot_name_the_store(user, postgres):
    url = postgres.new_database()
    (user.workspace / "tipstaff.toml").write_text(f'store = "{url}"')
    refused = user("run", "--", "true")
    assert (refused.returncode, "changes `store`" in refused.stderr) == (2, True)
    assert run_sql(url, "SELECT to_regclass('records')") == [(None,)]
