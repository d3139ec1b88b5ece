def test_add_list_select_forget(user, tmp_path):
    shared = user.json("memory", "add", "Deploy with", "make ship")
    private = user.json("memory", "add", "Deploy to staging", "--session", "s1")
    assert (shared["text"], shared["scope"], private["scope"]) == ("Deploy with make ship", "project", "session")
    assert user.json("memory", "list") == [shared, private]
    assert user.json("memory", "list", "--project", tmp_path) == []
    assert "staging" not in user.json("memory", "select", "deploy it")["section"]
    assert "shares with the task: deploy" in user("memory", "select", "deploy it", "--session", "s1").stdout

    assert user.json("memory", "forget", shared["id"]) == {"forgotten": [shared["id"]]}
    assert b"make ship" not in user.stored_bytes()
    assert user("memory", "forget", shared["id"]).returncode == user("memory", "forget").returncode == 2
    assert user.json("memory", "forget", "--all", "--session", "s1") == {"forgotten": [private["id"]]}
    assert user("log", "verify").returncode == 0


def test_a_secret_is_refused_without_being_repeated(user):
    done = user("memory", "add", "push with ghp_" + "a1" * 18)
    assert (done.returncode, done.stderr) == (
        2,
        "tipstaff: the note holds a secret (github-token), so it was not kept\n",
    )
