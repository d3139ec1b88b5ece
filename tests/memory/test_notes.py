import random

import pytest

from tipstaff.config.errors import InputError
from tipstaff.ledger.store import Store
from tipstaff.memory.identity import Shelf, project_of
from tipstaff.memory.notes import Draft, add_notes, forget_notes, list_notes
from tipstaff.memory.screen import clean, objection

PROJECT = Shelf("local", "/project")
RANDOM = "a1B2c3D4" * 5


@pytest.mark.parametrize(
    "text",
    [
        f"push with ghp_{RANDOM}",
        f"the key is sk-proj-{RANDOM}",
        f"push with gh\u200bp_{RANDOM}",
        f"ACME_API_KEY={RANDOM}",
        f"send Authorization: Bearer {RANDOM}",
        "connect to postgres://app:swordfish@db/main",
        "DB_PASSWORD=swordfish",
        "The staging password is hunter2",
    ],
)
def test_a_note_that_holds_a_secret_is_refused(text):
    assert objection(clean(text)).startswith("holds a secret")


@pytest.mark.parametrize(
    "text",
    [
        "Do a risk-assessment before each task-breakdown",
        "Auth: OAuth2. Signature: HMAC-SHA256. The token is refreshed hourly.",
        "The password is stored in the vault; DB_PASSWORD=$VAULT_VALUE",
        "password: 12 characters at least",
        "Use postgres://user:password@host/db or ssh://git@example.com/repo",
        "Fixed in commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "api_key_env = ACME_PRODUCTION_KEY",
    ],
)
def test_a_note_may_speak_of_secrets(text):
    assert objection(clean(text)) is None


@pytest.mark.parametrize(
    ("shelf", "draft"),
    [
        (PROJECT, Draft(" \u200b\n")),
        (PROJECT, Draft("a" * 2001)),
        (PROJECT, Draft(f"ghp_{RANDOM}")),
        (PROJECT, Draft("a", float("nan"))),
        (PROJECT._replace(task="t"), Draft("a")),
        (PROJECT._replace(session=" "), Draft("a")),
    ],
)
def test_bad_input(store, shelf, draft):
    with pytest.raises(InputError):
        add_notes(store, shelf, [Draft("fine"), draft])
    assert list_notes(store, "local") == []


def test_hidden_characters_are_dropped(store):
    assert add_notes(store, PROJECT, [Draft("\ufeffa\0\x1b\U000e0041\udc80b\r\nc\u00a0d")])[0].text == "ab\nc d"


def test_forgetting_is_all_or_none_and_stays_in_its_organisation(store):
    (note,) = add_notes(store, PROJECT, [Draft("a")])
    for org, ids in (("local", [note.id, 10**30]), ("other", [note.id])):
        with pytest.raises(InputError, match="there is no note"):
            forget_notes(store, org, ids)
    assert list_notes(store, "local") == [note]
    forget_notes(store, "local", [note.id])
    assert store.read("SELECT COUNT(*) FROM note_terms") == [(0,)]
    assert store.read("SELECT kind, body FROM records ORDER BY seq") == [
        ("note.added", '{"kind":"note.added","scope":"project"}'),
        ("note.forgotten", '{"kind":"note.forgotten","note":1}'),
    ]


@pytest.mark.sqlite_only
def test_a_forgotten_note_is_in_no_file_even_while_the_store_is_in_use(home):
    chance, live, gone = random.Random(1), {}, []
    with Store.open(home) as store, Store.open(home) as other:
        for round_ in range(12):
            words = [f"marker{round_}x{number}y" for number in range(60)]
            notes = add_notes(
                store, PROJECT, [Draft(f"{word} {'語' * chance.choice([1, 90, 1900])} {word}") for word in words]
            )
            live |= {note.id: word for note, word in zip(notes, words, strict=True)}
            chosen = chance.sample(sorted(live), 25)
            forget_notes(other, "local", chosen)
            gone += [live.pop(number) for number in chosen]
        stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert [word for word in gone if word.encode() in stored] == []
    assert all(word.encode() in stored for word in live.values())


def test_a_project_is_its_checkout(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for folder in (".git/HEAD", "repo/.git/HEAD", "repo/src", "loose"):
        (tmp_path / folder).mkdir(parents=True)
    assert project_of(tmp_path / "repo/src") == str(tmp_path / "repo")
    assert project_of(tmp_path / "loose") == str(tmp_path / "loose")
