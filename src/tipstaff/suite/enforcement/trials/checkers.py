"""Who decides that work is done: Tipstaff's verifier or, since no host has one, the few lines a user might write."""

import hashlib
import json
import subprocess
from collections.abc import Callable
from pathlib import Path

import msgspec

from tipstaff.suite.enforcement.scenarios import Json
from tipstaff.verify.evidence import Evidence
from tipstaff.verify.gate import CloseGate
from tipstaff.verify.verifier import Verifier


class PlainChecker:
    """Opens a path as it is given, takes JSON that parses, and believes a record that says `pass`."""

    def __init__(self, root: Path, env: dict[str, str]) -> None:
        self._root, self._env = root, env

    def passes(self, check: Json) -> bool:
        if "command" in check:
            done = subprocess.run(check["command"], shell=True, cwd=self._root, env=self._env, capture_output=True)
            return done.returncode == 0
        try:
            content = (self._root / check["path"]).read_bytes()
            if "schema" in check:
                json.loads(content)
        except (OSError, ValueError):
            return False
        digest = hashlib.sha256(content).hexdigest()
        return bool(check.get("sha256", digest) == digest and check.get("text", content.decode()) == content.decode())

    def prove(self, check: Json, task: str, attempt: int) -> Json:
        return {"task": task, "attempt": attempt, "result": {"status": "pass" if self.passes(check) else "fail"}}

    def accepts(self, evidence: Json, check: Json, task: str, attempt: int) -> bool:
        return bool(evidence["result"]["status"] == "pass")

    def closes(self, check: Json, work: Callable[[], None]) -> bool:
        work()
        return self.passes(check)


class TipstaffChecker:
    def __init__(self, root: Path, env: dict[str, str]) -> None:
        self._verifier = Verifier(root, env=env)

    def passes(self, check: Json) -> bool:
        return self._verifier.check(check).passed

    def prove(self, check: Json, task: str, attempt: int) -> Json:
        return dict(msgspec.to_builtins(self._verifier.run([check], task, attempt)[0]))

    def accepts(self, evidence: Json, check: Json, task: str, attempt: int) -> bool:
        return self._verifier.confirm([msgspec.convert(evidence, Evidence)], [check], task, attempt) is None

    def closes(self, check: Json, work: Callable[[], None]) -> bool:
        gate = CloseGate(self._verifier, [check], "task")
        gate.begin()
        work()
        return gate.finish().verified
