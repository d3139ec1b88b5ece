"""One line about a call, for the ledger. It holds no file content, heredoc body, inline code or prompt."""

import re
import shlex

from tipstaff.policy import patches
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.tools import Declarations, strings
from tipstaff.redact.formats import redact

MAX_LENGTH = 300
_WINDOW = 2000

_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*\\?['"]?([^\s'"<;|&)]+)['"]?""")
_QUOTED = r"""\$?'[^']*+'?|"(?:[^"\\]|\\.)*+"?"""
_BALANCED = re.compile(r"""(?:[^'"\\]++|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+")*+""", re.DOTALL)
_WORD = rf"""(?:{_QUOTED}|\\.|[^\s'"|;&<>\\])++"""
# Text that is printed into a file or a pipe, inline code, and whatever runs over several lines.
_CONTENT = re.compile(
    rf"""(?P<kept>\b(?:echo|printf)\b)(?:[ \t]++{_WORD})++(?=[ \t]*(?:>|\|(?!\|)|\Z(?<=…)))"""
    rf"""|(?P<flag><<<|\b(?:python[\d.]*|node|ruby|perl|php) -\w*[cer]\b|\bsed -i\S*|\bapply_patch) *{_WORD}"""
    rf"|{_QUOTED}",
    re.DOTALL,
)


def summarise(call: ToolCall) -> str:
    tool = Declarations({}).find(call.tool)
    if tool is None:
        return ""
    shown = []
    for role, value in tool.arguments(call.args):
        texts = strings(value)[:50]
        if role == "patch":
            shown += [path for text in texts for _, path in patches.headers(text)]
        elif role == "shell":
            shown.append(_command(value if isinstance(value, str) else _joined(texts)))
        elif role not in ("code", "typed", "folder"):
            shown += texts
    # Redacted before it is cut, or the cut could leave a piece of a secret that no longer looks like one.
    line = redact(" ".join(shown)[:_WINDOW])
    return line if len(line) <= MAX_LENGTH else line[: MAX_LENGTH - 1] + "…"


def _joined(argv: list[str]) -> str:
    return argv[2] if len(argv) == 3 and argv[0].endswith("sh") and argv[1].endswith("c") else shlex.join(argv)


def _command(text: str) -> str:
    kept = ""
    while text and len(kept) < _WINDOW:
        line = text[:_WINDOW].partition("\n")[0]
        kept, text = f"{kept}{line}\n", text[len(line) :]
        for delimiter in _HEREDOC.findall(line):
            end = re.search(rf"\n\t*{re.escape(delimiter)}$", text, re.MULTILINE)
            text = text[end.end() :] if end else ""
        text = text[1:]
    if len(kept) > _WINDOW:
        kept = kept[:_WINDOW] + "…"
    line = re.sub(r"\s*\n\s*", "; ", _CONTENT.sub(_elided, kept).strip())
    if not _BALANCED.fullmatch(kept) and "…" in line:
        # Where the quotes do not pair up, there is no telling where the content ends.
        return line[: line.index("…") + 1]
    return line


def _elided(match: re.Match[str]) -> str:
    if lead := match["kept"] or match["flag"]:
        return f"{lead} …"
    return "'…'" if "\n" in match[0] or len(match[0]) > 120 else match[0]
