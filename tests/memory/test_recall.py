import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tipstaff.config import memory as config
from tipstaff.config.errors import InputError
from tipstaff.memory import index
from tipstaff.memory.identity import Identity, Shelf
from tipstaff.memory.notes import Draft, add_notes, forget_notes
from tipstaff.memory.providers import Recalled
from tipstaff.memory.recall import Memory, record_of
from tipstaff.memory.selection import tokens

ME = Identity("local", "/project", "s", "t")
PROJECT = Shelf("local", "/project")


def add(store, *drafts, shelf=PROJECT):
    return add_notes(store, shelf, [Draft(draft) if isinstance(draft, str) else draft for draft in drafts])


def texts(selection):
    return [item.text for item in selection.kept]


def test_only_the_notes_of_this_identity_are_seen(store):
    seen = [PROJECT, Shelf(*ME[:3]), Shelf(*ME)]
    unseen = [shelf._replace(**{part: "other"}) for shelf in seen for part in ("org", "project")]
    unseen += [Shelf(*ME)._replace(session="other"), Shelf(*ME)._replace(task="other"), Shelf(*ME[:2], "st")]
    for shelf in seen + unseen:
        add(store, f"deploy {shelf}", shelf=shelf)
    selection = Memory(store).recall(ME, "deploy")
    assert {choice.item.text for choice in selection.choices} == {f"deploy {shelf}" for shelf in seen}
    assert selection.passed_over == 0


def test_a_hundred_interleaved_sessions_see_none_of_each_other(store):
    memory = Memory(store)

    def session(number):
        identity = ME._replace(session=f"s{number}")
        add(store, f"deploy with flag {number}", shelf=Shelf(*identity[: 3 + number % 2]))
        return [texts(memory.recall(identity, "deploy with a flag")) for _ in range(3)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(session, range(100))) == [[[f"deploy with flag {n}"]] * 3 for n in range(100)]


@pytest.mark.parametrize(
    "identity", [None, *(ME._replace(**{part: ""}) for part in ME._fields), ME._replace(session=None)]
)
def test_an_unknown_identity_gets_nothing(store, identity):
    add(store, Draft("deploy", always=True))
    assert Memory(store).recall(identity, "deploy").section == ""


def test_each_item_says_why_it_was_kept_or_dropped(store):
    expected = {
        Draft("Write British English", always=True): "always",
        Draft("Login sessions expire hourly"): "relevant",
        Draft("login sessions  expire hourly", 0.9): "duplicate",
        Draft("Login sessions expire " + "." * 400): "token-budget",
        Draft("Login is in auth.py", 0.7): "relevant",
        Draft("Login may be flaky", 0.69): "confidence",
        Draft("The login page has a blue button, a logo and a footer"): "item-cap",
        Draft("The invoices are in the archive"): "unrelated",
    }
    add(store, *expected)
    selection = Memory(store, config.Memory(max_items=3, max_tokens=60)).recall(ME, "Fix the login session expiring")
    assert {c.item.text: c.rule for c in selection.choices} == {draft.text: rule for draft, rule in expected.items()}
    assert selection.choices[2].reason == "shares with the task: expiring, session, login"
    assert tokens(selection.section) <= 60
    assert (record_of(selection).notes, record_of(selection).dropped) == ((1, 2, 5), 5)


def test_the_section_is_stable_until_a_note_is_forgotten(store):
    first, _ = add(store, "deploy on Fridays", "deploy with\n# care")
    memory = Memory(store)
    assert memory.recall(ME, " ").section == ""
    section = memory.recall(ME, "deploy").section
    assert "- deploy with\n  # care\n" in section
    add(store, "deploy")
    assert memory.recall(ME, "something else").section == section
    forget_notes(store, "local", [first.id])
    assert memory.recall(ME, "deploy").section == section.replace("- deploy on Fridays\n", "")
    assert "Fridays" not in repr(memory.recall(ME, "deploy"))
    memory.release("local", "s")
    assert "deploy" in texts(memory.recall(ME, "deploy"))


LANGUAGES = {
    "Database migrations run through Alembic": "migrate the database",
    "parseConfig is in loader.py": "where do we parse the config?",
    "Die Datenbanken werden nachts gesichert": "Sichere die Datenbank",
    "Die Überprüfung läuft täglich": "uberprufung der Seite",
    "Las facturas se guardan en el almacén": "corrige la factura en el almacen",
    "Les utilisateurs sont dans l'annuaire": "ajoute un utilisateur dans le groupe",
    "Пароли пользователей меняются ежегодно": "исправь профиль пользователя",
    "数据库迁移必须先备份": "请帮我做数据库的迁移",
    "ログイン画面は認証サーバーを使います": "認証のバグを直します",
    "결제는 스트라이프로 처리합니다": "결제를 고쳐줘",
    "डेटाबेस का बैकअप रात में होता है": "बैकअप ठीक करो",
    "الفواتير محفوظة في الأرشيف": "أصلح فَواتير العملاء",
    "ฐานข้อมูลสำรองทุกคืน": "แก้ไขฐานข้อมูล",
}


def test_text_in_any_language_finds_its_note_and_no_other(store):
    add(store, *LANGUAGES)
    assert {task: texts(Memory(store).select(ME, task)) for task in LANGUAGES.values()} == {
        task: [note] for note, task in LANGUAGES.items()
    }


def test_the_best_note_is_found_among_many_that_share_its_words(store, monkeypatch):
    monkeypatch.setattr(index, "BLOCK_BITS", 64)
    add(store, "cache server retry")
    add(store, *[f"{pair} {n}" for n in range(100) for pair in ("cache server", "server retry", "retry cache")])
    add(store, *[Draft("cache server retry", 0.2)] * 100)
    selection = Memory(store).select(ME, "retry the cache server " + "and then " * 5000 + "stop")
    assert texts(selection)[0] == "cache server retry"
    assert len(selection.choices) + selection.passed_over == 401


def test_providers_meet_the_same_rules_and_cannot_stall_or_break_recall(store):
    never = threading.Event()

    class Good:
        def recall(self, identity, task, limit):
            return [Recalled(f"for {identity.session}"), Recalled("unsure", 0.1), Recalled("ghp_" + "a1" * 18)]

    class Stuck:
        def recall(self, identity, task, limit):
            never.wait(30)

    add(store, "deploy")
    memory = Memory(store, config.Memory(provider_timeout=0.3), {"good": Good(), "stuck": Stuck(), "bad": object()})
    selection = memory.recall(ME, "deploy")
    never.set()
    assert texts(selection) == ["deploy", "for s"]
    assert [choice.rule for choice in selection.choices[2:]] == ["confidence", "refused"]
    assert "ghp_" not in repr(selection)
    assert selection.remarks == (
        "provider stuck did not answer within 0.3 s",
        "provider bad failed with AttributeError",
    )
    with pytest.raises(InputError, match="not installed"):
        Memory(store, config.Memory(providers=("absent",)))
