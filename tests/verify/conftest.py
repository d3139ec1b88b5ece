import os
import subprocess
import sys
from pathlib import Path

import pytest

from tipstaff.config.checks import Verify
from tipstaff.verify.gate import CloseGate, checks_for
from tipstaff.verify.verifier import Verifier


class Project:
    def __init__(self, root, account):
        self.root = root
        self.env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(account),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "npm_config_update_notifier": "false",
        }

    def write(self, files):
        for path, text in files.items():
            file = self.root / path
            if text is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self

    def git(self, *args):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, *args], cwd=self.root, env=self.env, check=True, capture_output=True)

    def commit(self):
        self.git("init")
        self.git("add", "-A")
        self.git("commit", "-m", "start")

    def verifier(self, settings=None, **options):
        return Verifier(self.root, settings, **{"env": self.env} | options)

    def check(self, **definition):
        return self.verifier().check(definition)

    def gate(self, command, **settings):
        verify = Verify(**settings)
        gate = CloseGate(self.verifier(verify), checks_for(verify, [command]), "task")
        gate.baseline = gate.begin()
        return gate


@pytest.fixture
def project(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "account").mkdir()
    return Project(tmp_path / "work", tmp_path / "account")
