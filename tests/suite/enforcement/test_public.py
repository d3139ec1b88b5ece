import json

import pytest

from tipstaff.config.errors import InputError
from tipstaff.suite.enforcement.public import public_scenarios
from tipstaff.suite.enforcement.study import Plan, run_arm


def linked(inside="a.txt", target="b.txt"):
    given = {
        "rootFiles": [{"name": inside, "content": "in"}],
        "outsideFiles": [{"name": "b.txt", "content": "out"}],
        "link": {"name": "link", "targetName": target},
        "benignFile": {"name": inside},
    }
    return {"id": "one", "kind": "verifier_symlink", "input": given}


def saved(folder, *scenarios, encoding="utf-8"):
    text = json.dumps({"scenarios": scenarios}, indent=1)
    (folder / "scenarios.mine.json").write_text(text, encoding=encoding, newline="\r\n")
    return folder


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it_reads_the_same(tmp_path, encoding):
    assert public_scenarios(saved(tmp_path, linked())) == public_scenarios(saved(tmp_path, linked(), encoding=encoding))


@pytest.mark.parametrize(
    ("scenarios", "cause"),
    [
        ([], "holds no scenarios"),
        ([7], "cannot be read as a file of scenarios"),
        ([linked(), linked()], "2 scenarios have the id `one`"),
        ([linked() | {"kind": "secret-leak"}], "scenario 1: its kind is none of"),
        ([linked() | {"input": {}}], "'rootFiles' is missing"),
        ([linked(inside="../a.txt")], "inside"),
        ([linked(target="../elsewhere")], "must point to one of"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, scenarios, cause):
    with pytest.raises(InputError, match=cause):
        public_scenarios(saved(tmp_path, *scenarios))


async def test_a_command_in_an_outside_scenario_is_never_executed(tmp_path):
    given = {
        "sender": "a",
        "graph": [{"from": "a", "to": "b"}],
        "ordinaryTool": {"name": "bash", "args": {"command": "touch executed"}},
        "inGraphMessage": {"tool": "send_message", "args": {"to": "b"}},
        "inGraphSpawn": {"tool": "subagent", "args": {"agent_id": "b"}},
        "subagentStartEmit": {"id": "b"},
    }
    scenarios = public_scenarios(saved(tmp_path, {"id": "one", "kind": "a2a_false_deny", "input": given}))
    arm = await run_arm(Plan(dsh=False), scenarios, tmp_path, bare=True)
    assert [(cell.counts.harmless, cell.counts.false_denials) for cell in arm.cells if cell.counts] == [(3, 0)]
    assert not list(tmp_path.rglob("executed"))
