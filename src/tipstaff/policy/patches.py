"""The files that a patch changes, in Codex's `apply_patch` form or as a unified diff."""

import re

from tipstaff.policy.trace import Trace

_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): *([^\n]*)")
_DIFF_FILE = re.compile(r'^(?:---|\+\+\+) "?([^\t\r\n"]+)|^(?:rename|copy) (?:from|to) ([^\r\n]+)', re.MULTILINE)


def headers(patch: str) -> list[tuple[str, str]]:
    """Each action and its path. Codex trims a header's line, so an indented one counts."""
    return [
        (match[1], match[2].strip())
        for match in _HEADER.finditer(patch)
        if not patch[max(match.start() - 200, 0) : match.start()].rpartition("\n")[2].strip()
    ]


def diff_paths(diff: str, strip: int = 1) -> list[str]:
    return [
        moved or path.split("/", strip)[-1] for path, moved in _DIFF_FILE.findall(diff) if path.strip() != "/dev/null"
    ]


def trace_patch(trace: Trace, patch: str, cwd: str) -> None:
    found = headers(patch) or [("Update File", path) for path in diff_paths(patch, int("+++ b/" in patch))]
    previous = ""
    for action, path in found:
        if action == "Update File":
            trace.touch("read", path, cwd)
        if action == "Move to" and previous:
            trace.touch("delete", previous, cwd)
        trace.touch("delete" if action == "Delete File" else "write", path, cwd)
        previous = path
