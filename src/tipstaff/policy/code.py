"""Finds the paths and commands that inline Python, JavaScript, Ruby, Perl or PHP names outright.

The code is reduced to a skeleton in which each string literal is a numbered slot. Joined literals and simple variables
are folded into single slots, and then the call around each slot says what is done with it. A path that is computed
in any other way is not seen.
"""

import posixpath
import re
import shlex

from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command
from tipstaff.policy.shell.words import unescape

_ACTS = re.compile(
    r"open|read|Read|write|Write|remove|Remove|rm|unlink|delete|copy|cp|move|mv|rename|replace|truncate|chmod|mkdir"
    r"|system|exec|spawn|subprocess|eval|file|File|Path|connect|http|dotenv|tipstaff|`"
)
_LITERAL = re.compile(
    r'''"""((?:[^"\\]++|\\.|"(?!""))*+)(?:"""|\Z)|\'\'\'((?:[^'\\]++|\\.|'(?!''))*+)(?:\'\'\'|\Z)'''
    r"""|"((?:[^"\\\n]++|\\.)*+)"?|'((?:[^'\\\n]++|\\.)*+)'?|`((?:[^`\\]++|\\.)*+)`?|#[ !][^\n]*|// [^\n]*""",
    re.DOTALL,
)
_SLOT = r"§(\d+)§"
_S = r"§\d+§"
_HOME = re.compile(
    r"(?:pathlib\.)?Path\.home\(\)|(?:os|require\(§\d+§\))\.homedir\(\)|process\.env\.HOME|Dir\.home|\$ENV\{HOME\}"
)
_HERE = re.compile(r"os\.getcwd\(\)|(?:pathlib\.)?Path\.cwd\(\)|process\.cwd\(\)|Dir\.pwd")
_VARIABLE = re.compile(rf"(?:os\.environ(?:\.get)?|(?:os\.)?getenv|ENV)[\[(]{_SLOT}[\])]")
_JOIN = re.compile(
    rf"(?:os\.path\.(?:join|expanduser|abspath|realpath)|(?:path|File)\.(?:join|resolve|expand_path)"
    rf"|(?:pathlib\.)?Path|(?<!\w)str|(?<![\w)\]]))\( *({_S}(?: *, *{_S})*+) *\)(?:\.(?:expanduser|resolve)\(\))?"
)
_CONCATENATION = re.compile(rf"{_S}(?: *[+/.]? *{_S})++")
_BINDING = re.compile(rf"(?<![\w.$])(\$?[A-Za-z_]\w*+) *= *({_S})(?= *(?:[;\n]|$))")
_CALL = re.compile(rf"(?<![\w.])([\w.]++)[( ][ \[]*+({_S}(?:[, \[\]]++{_S})*+)|({_S})\.(\w+)\( *({_S})?")
_RUNS_DOWNLOAD = re.compile(r"(?<![\w.])(?:exec|eval)\b[ (][^\n;]{0,80}(?:urlopen|requests\.get|httpx\.get|fetch)\(")

_DELETES = re.compile(
    r"(?:.*\.)?(?:rmtree|removedirs|rm(?:dir)?(?:Sync)?|unlink(?:Sync)?|rm_(?:rf?|f)|remove(?:_\w+|Sync)|rimraf)"
    r"|(?:os|Deno|fs)\.remove|File\.delete"
)
_WRITES = re.compile(
    r"(?:.*\.)?(?:(?:write|append)(?:Text)?File(?:Sync)?|createWriteStream|write_(?:text|bytes)|file_put_contents"
    r"|truncate(?:Sync)?|chmod(?:Sync)?|touch|makedirs|mkdir(?:Sync)?|to_csv)|(?:File|IO|Bun)\.write"
)
_COPIES = re.compile(r"(?:.*\.)?(?:copy(?:2|file|tree|File|FileSync)?|cp(?:Sync|_r)?|symlink(?:Sync)?)")
_MOVES = re.compile(r"(?:.*\.)?(?:move|mv|rename(?:Sync)?)|os\.replace")
_RUNS = re.compile(
    r"(?:.*\.)?(?:system|popen|Popen|exec(?:File)?Sync|spawn(?:Sync)?|shell_exec|passthru|check_(?:call|output)"
    r"|getoutput|execvp)|subprocess\.(?:run|call)|(?:child_process|cp)?\.exec"
)
_READS = re.compile(r"(?i)(?:.*\.)?(?:\w*open|\w*read\w*|file\w*|load\w*|connect|Database|dotenv_values|input|get_key)")
_SHOWS_NOTHING = re.compile(
    r"(?i)(?:.*\.)?(?:load_dotenv|read_env|loadEnvFile|config|exists\w*|is_?(?:file|dir)|l?stat\w*|print\w*|log|puts|"
    r"write|append|add|push|(?:ends|starts)with|includes|replace|assert\w*|in|not|and|or|if|split|strip|listdir)"
)


class _Skeleton:
    def __init__(self, code: str, variables: dict[str, str], cwd: str, perl: bool) -> None:
        self.values: list[str] = []
        self.backticked: list[str] = []
        text = _LITERAL.sub(self._literal, code.replace("§", ""))
        text = re.sub(r"(?<!\w)[rbfu]{1,2}(?=§\d+§)(?<!\d§[rbfu])", "", text)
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
        found = (self.values[int(number)] for number in re.findall(_SLOT, slots))
        return [self._home + value[1:] if value[:2] in ("~", "~/") else value for value in found]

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
        """Puts its value in the place of each variable that is set to a literal."""
        bound = dict(_BINDING.findall(text))
        if not bound:
            return text
        return re.sub(r"(?<![\w.$§])\$?[A-Za-z_]\w*+(?! *=[^=]|\()", lambda m: bound.get(m[0], m[0]), text)


def trace_code(command: Command, code: str) -> None:
    command.trace.opaque = True
    if not _ACTS.search(code):
        return
    command.trace.step(len(code) // 100)
    skeleton = _Skeleton(code, command.trace.places.variables, command.state.cwd, command.name == "perl")
    if _RUNS_DOWNLOAD.search(skeleton.text):
        command.hazard("download-run")
    if re.search(r"(?:from|import) tipstaff\.cli", skeleton.text):
        command.hazard("tipstaff-admin")
    if command.name in ("perl", "ruby", "php"):
        for script in skeleton.backticked:
            command.script(script)
    explained: set[str] = set()
    for function, slots, receiver, method, argument in _CALL.findall(skeleton.text):
        strings = skeleton.strings(slots or receiver + argument)
        if _call(command, function or method, strings) or _SHOWS_NOTHING.fullmatch(function or method):
            explained.update(strings)
    _mentions(command, skeleton, explained)


def _mentions(command: Command, skeleton: _Skeleton, explained: set[str]) -> None:
    """In code that opens files, a protected path counts as read unless the call around it says otherwise."""
    opens = re.search(r"(?i)open|read|copy|connect|file", skeleton.text) is not None
    places = command.trace.places
    for value in dict.fromkeys(skeleton.strings(re.sub(rf"env_file *= *{_S}|(?:[=!]=|\bin) *{_S}", "", skeleton.text))):
        if re.match(r"https?://", value) and re.search(r"urlopen|requests|httpx|fetch|http", skeleton.text):
            command.reach(value)
        elif opens and value not in explained and len(value) < 300 and not re.search(r"\s", value):
            path = command.absolute(value)
            if places.is_store(path) or (places.is_secret(path) and not re.fullmatch(r"\*?\.(?:key|pem)", value)):
                command.read([value])


def _call(command: Command, function: str, strings: list[str]) -> bool:
    """Records what a call does with its literal arguments, and says whether that is known."""
    path, *rest = strings
    if _RUNS.fullmatch(function):
        command.script(shlex.join(strings) if rest and " " not in path else path)
        return True
    if "\n" in path or UNKNOWN in path:
        return False
    if function.endswith("open"):
        _open(command, path, rest)
    elif _DELETES.fullmatch(function):
        command.delete([path], recursive=True)
    elif _WRITES.fullmatch(function):
        command.write([path], mild="dir" in function)
    elif _COPIES.fullmatch(function):
        command.pack([path])
        command.write(rest[:1])
    elif _MOVES.fullmatch(function) and rest:
        command.run(["mv", "--", path, rest[0]])
    elif function.endswith("chdir"):
        command.move(path)
    elif _READS.fullmatch(function) and not _SHOWS_NOTHING.fullmatch(function):
        command.read([path])
    else:
        return False
    return True


def _open(command: Command, path: str, rest: list[str]) -> None:
    mode = rest[0] if rest else ""
    if path.startswith(("<", ">")):
        # Perl puts the mode first, on its own or joined to the name.
        mode, path = path[0], path.lstrip("<> ") or mode
    if re.fullmatch(r"[bt]?[wax>][bt+]*|r[bt]?\+b?", mode):
        command.write([path])
    elif "://" not in path:
        command.read([path])
