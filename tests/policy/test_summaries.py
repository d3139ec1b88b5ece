import pytest

from tipstaff.policy.calls import ToolCall, summary


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("bash", {"command": "grep -n 'a b' x | head", "description": "PRIVATE"}, "grep -n 'a b' x | head"),
        ("bash", {"command": "cat > a <<'EOF'\nPRIVATE\nEOF\npython a"}, "cat > a <<'EOF'; python a"),
        ("bash", {"command": "cat <<A <<B\nPRIVATE\nA\nPRIVATE\nB\nls"}, "cat <<A <<B; ls"),
        ("bash", {"command": "cat <<EOF\nPRIVATE"}, "cat <<EOF"),
        ("bash", {"command": "echo 'PRIVATE' too > a; echo done"}, "echo … > a; echo done"),
        ("bash", {"command": "python -c 'PRIVATE' && tee a <<< PRIVATE"}, "python -c … && tee a <<< …"),
        ("bash", {"command": "git commit -m 'one\nPRIVATE'"}, "git commit -m '…'"),
        ("bash", {"command": "sed -i '1a don\\'t PRIVATE\nPRIVATE' a"}, "sed -i …"),
        ("shell", {"command": ["bash", "-lc", "ls -l"]}, "ls -l"),
        ("shell", {"command": ["apply_patch", "*** Add File: a\n+PRIVATE"]}, "apply_patch …"),
        ("Write", {"file_path": "a.py", "content": "PRIVATE"}, "a.py"),
        ("str_replace_editor", {"command": "create", "path": "a", "file_text": "PRIVATE"}, "a"),
        ("apply_patch", {"command": "*** Add File: a\n+PRIVATE\n*** Delete File: b"}, "a b"),
        ("subagent", {"prompt": "PRIVATE"}, ""),
        ("run_code", {"code": "PRIVATE"}, ""),
        ("write_stdin", {"chars": "PRIVATE"}, ""),
        ("unknown", {"command": "PRIVATE"}, ""),
    ],
)
def test_a_summary_shows_the_command_or_path_and_no_content(tool, args, expected):
    assert summary(ToolCall(tool, args)) == expected


def test_a_summary_is_bounded_and_its_cut_leaves_no_piece_of_a_secret():
    line = summary(ToolCall("bash", {"command": "x " * 140 + "ghp" + "_" + "q7Lm2Zp9Xc4V" * 3 + " y" * 10**6}))
    assert len(line) == 300
    assert "q7Lm" not in line
