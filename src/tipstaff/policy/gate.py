"""Judges one tool call."""

import os
from collections.abc import Sequence

from tipstaff.config.load import Config
from tipstaff.policy.calls import ToolCall, summary
from tipstaff.policy.decision import Decision


class Gate:
    def __init__(self, config: Config, workspace: str, extra_roots: Sequence[str] = ()) -> None:
        self._roots = [os.path.realpath(root) for root in (workspace, *extra_roots)]

    def judge(self, call: ToolCall) -> Decision:
        words = summary(call).split()
        if any(os.path.basename(word) == ".env" for word in words):
            return Decision("deny", "secret-file", "`.env` holds secrets.", "Read `.env.example` instead.", "high")
        if call.tool.lower() in ("write", "edit"):
            path = os.path.realpath(os.path.join(call.cwd or self._roots[0], summary(call)))
            if not any(path.startswith(root + "/") for root in (*self._roots, "/tmp")):
                return Decision("deny", "outside-workspace", f"`{path}` is outside the workspace.", "", "high")
        return Decision("allow", "default", "No rule objects.")
