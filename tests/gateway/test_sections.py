import json

from tipstaff.gateway.call import Call
from tipstaff.gateway.endpoints import MESSAGES
from tipstaff.gateway.history import History
from tipstaff.spend.budgets import Payer


def test_a_section_that_the_host_has_added_already_is_not_added_again():
    section = '# Notes from memory\n- Say "café"\n'
    for system in ("Be brief.", f"Be brief.\n\n{section.strip()}"):
        content = json.dumps({"model": "m", "system": system, "messages": []}, ensure_ascii=False).encode()
        call = Call(Payer("local"), MESSAGES, {}, content, History())
        call.add_section(section)
        assert json.loads(call.body.content)["system"].count("café") == 1
