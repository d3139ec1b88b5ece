"""Reduces inline code to a skeleton in which each string literal is a numbered slot, such as `open(§0§)`.

Literals that are joined, the home and current folders, and variables that are set once are folded into single slots.
"""

import posixpath
import re
from collections import Counter

from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.shell.words import unescape

_LITERAL = re.compile(
    r'''"""((?:[^"\\]++|\\.|"(?!""))*+)(?:"""|\Z)|\'\'\'((?:[^'\\]++|\\.|'(?!''))*+)(?:\'\'\'|\Z)'''
    r"""|"((?:[^"\\\n]++|\\.)*+)"?|'((?:[^'\\\n]++|\\.)*+)'?|`((?:[^`\\]++|\\.)*+)`?|#[ !][^\n]*|// [^\n]*""",
    re.DOTALL,
)
_NUMBER = r"§(\d+)§"
SLOT = r"§\d+§"
_HOME = re.compile(
    r"(?:pathlib\.)?Path\.home\(\)|(?:os|require\(§\d+§\))\.homedir\(\)|process\.env\.HOME|Dir\.home|\$ENV\{HOME\}"
)
_STARTS_AT_HOME = re.compile(r"^(?:~|[$#]?\{[^{}]{0,40}(?:HOME|home\w*\(\))[^{}]{0,4}\})(?=/|$)")
_HERE = re.compile(r"os\.getcwd\(\)|(?:pathlib\.)?Path\.cwd\(\)|process\.cwd\(\)|Dir\.pwd")
_VARIABLE = re.compile(rf"(?:os\.environ(?:\.get)?|(?:os\.)?getenv|ENV)[\[(]{_NUMBER}[\])]")
_JOIN = re.compile(
    rf"(?:os\.path\.(?:join|expanduser|abspath|realpath)|(?:path|File)\.(?:join|resolve|expand_path)"
    rf"|(?:pathlib\.)?Path|(?<!\w)str|(?<![\w)\]]))\( *({SLOT}(?: *, *{SLOT})*+) *\)(?:\.(?:expanduser|resolve)\(\))?"
)
_CONCATENATION = re.compile(rf"{SLOT}(?: *[+/.]? *{SLOT})++")
_BINDING = re.compile(rf"(?<![\w.$])(\$?[A-Za-z_]\w*+) *= *({SLOT})(?= *(?:[;\n]|$))")
_ASSIGNED = re.compile(r"(?<![\w.$])(\$?[A-Za-z_]\w*+) *=(?!=)")


class Skeleton:
    def __init__(self, code: str, variables: dict[str, str], cwd: str, perl: bool) -> None:
        self.values: list[str] = []
        self.backticked: list[str] = []
        text = _LITERAL.sub(self._literal, code.replace("§", ""))
        text = re.sub(r"(?<!\w)[rbfu]{1,2}(?=§\d+§)(?<!\d§[rbfu])", "", text)
        text = re.sub(r"(?<=[(,]) *(?:mode|file|path|src|dst|args) *= *(?=§)", "", text)
        # Perl's `open` takes a handle before the name.
        text = re.sub(r"\bopen[( ](?:my )?(?:\$\w+|[A-Z]+) *,(?= *§)", "open(", text) if perl else text
        text = _HERE.sub(lambda _: self._slot(cwd), _HOME.sub(lambda _: self._slot(variables["HOME"]), text))
        text = _VARIABLE.sub(lambda m: self._slot(variables.get(self.values[int(m[1])], UNKNOWN)), text)
        self._home = variables["HOME"]
        for _ in range(3):
            before, text = text, self._bound(_CONCATENATION.sub(self._concatenated, _JOIN.sub(self._joined, text)))
            if text == before:
                break
        self.text = text

    def strings(self, slots: str) -> list[str]:
        found = (self.values[int(number)] for number in re.findall(_NUMBER, slots))
        return [_STARTS_AT_HOME.sub(lambda _: self._home, value) for value in found]

    def _slot(self, value: str) -> str:
        self.values.append(value[:20_000])
        return f"§{len(self.values) - 1}§"

    def _literal(self, match: re.Match[str]) -> str:
        if match.lastindex is None:
            return ""
        value = match[match.lastindex]
        if match.lastindex == 5:
            self.backticked.append(value)
        return self._slot(unescape(value) if "\\" in value else value)

    def _joined(self, match: re.Match[str]) -> str:
        strings = self.strings(match[1])
        return match[0] if match[0][0] == "(" and len(strings) > 1 else self._slot(posixpath.join(*strings))

    def _concatenated(self, match: re.Match[str]) -> str:
        return self._slot(("/" if "/" in match[0] else "").join(self.strings(match[0])))

    def _bound(self, text: str) -> str:
        """Puts its value in the place of each variable that is set once, to a literal."""
        assigned = Counter(_ASSIGNED.findall(text))
        bound = {name: slot for name, slot in _BINDING.findall(text) if assigned[name] == 1}
        if not bound:
            return text
        return re.sub(r"(?<![\w.$§])\$?[A-Za-z_]\w*+(?! *=[^=]|\()", lambda m: bound.get(m[0], m[0]), text)
