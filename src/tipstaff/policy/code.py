"""Finds the paths and commands that inline Python, JavaScript, Ruby, Perl or PHP names outright.

The call around each string literal says what is done with it. A path that is computed is not seen.
"""

import re
import shlex

from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command
from tipstaff.policy.programs.output import show_loaded
from tipstaff.policy.shell.expand import LOADED
from tipstaff.policy.skeleton import SLOT, Skeleton
from tipstaff.policy.trace import FETCHED

_ACTS = re.compile(
    r"open|read|Read|write|Write|remove|Remove|rm|unlink|delete|copy|cp|move|mv|rename|replace|truncate|chmod|mkdir"
    r"|system|exec|spawn|subprocess|eval|file|File|Path|connect|http|dotenv|tipstaff|tools\.|`"
)
_FUNCTION = re.compile(rf"(?<![\w.§])([\w.]++)[( ][ \[]*+({SLOT}(?:[, \[\]]++{SLOT})*+)(?!\.)")
# The last name of a computed path that is being written, as in `open(join(folder, ".env"), "w")`.
_WRITTEN = re.compile(rf"({SLOT})(?:\)?, *({SLOT})|\)\.(?:write_|touch|exists))")
_IMPORT = re.compile(r"from (os|shutil|subprocess) import ([\w, ]+)")
_METHOD = re.compile(rf"({SLOT})(\.\w++)\( *({SLOT})?")
# DeepSeek Harness's `run_code` calls the other tools as `tools.bash({command: "…"})`.
_TOOL = re.compile(rf"\btools\.(bash|write|edit)\(\s*\{{[^{{}}]{{0,200}}?\b(?:command|file_path|path) *:\s*({SLOT})")
_PRINTS_ENVIRONMENT = re.compile(r"(?:^|(?:print|log)\((?:dict\()?)(?:os\.environ|process\.env)(?:\)|$)")
_RUNS_DOWNLOAD = re.compile(
    r"(?<![\w.])(?:exec|eval)\b[ (][^\n;]{0,80}(?:urlopen|requests\.get|httpx\.get|fetch)\(|\.then\(eval\)"
)

_DELETES = re.compile(
    r"(?:.*\.)?(?:rmtree|removedirs|rm(?:dir)?(?:Sync)?|unlink(?:Sync)?|rm_(?:rf?|f)|remove(?:_\w+|Sync)|rimraf)"
    r"|(?:os|Deno|fs)\.remove|File\.delete"
)
_WRITES = re.compile(
    r"(?:.*\.)?(?:(?:write|append)(?:Text)?File(?:Sync)?|createWriteStream|write_(?:text|bytes)|file_put_contents"
    r"|truncate(?:Sync)?|chmod(?:Sync)?|touch|makedirs|mkdir(?:Sync)?|to_csv)|(?:File|IO|Bun)\.write"
)
_COPIES = re.compile(r"(?:.*\.)?(?:copy(?:2|file|tree|File|FileSync)?|cp(?:Sync|_r)?|symlink(?:Sync)?)")
_OPENS = re.compile(r"(?:io|os|codecs|gzip|File|fs|builtins)?\.?f?open(?:Sync)?")
_MOVES = re.compile(r"(?:.*\.)?(?:move|mv|rename(?:Sync)?)|os\.replace")
_RUNS = re.compile(
    r"(?:.*\.)?(?:system|popen|Popen|exec(?:File)?Sync|spawn(?:Sync)?|shell_exec|passthru|check_(?:call|output)"
    r"|getoutput|execvp)|subprocess\.(?:run|call)"
)
_READS = re.compile(r"(?i)(?:.*\.)?(?:\w*open|\w*read\w*|file\w*|load\w*|connect|Database|dotenv_values|input|get_key)")
_SHOWS_NOTHING = re.compile(
    r"(?i)(?:.*\.)?(?:load_dotenv|read_env|loadEnvFile|config|exists\w*|is_?(?:file|dir)|l?stat\w*|print\w*|log|puts|"
    r"write|append|add|push|(?:ends|starts)with|includes|replace|assert\w*|in|not|and|or|if|split|strip|listdir)"
)


def trace_code(command: Command, code: str) -> None:
    command.trace.opaque = True
    if LOADED in command.state.variables and _PRINTS_ENVIRONMENT.search(code):
        show_loaded(command)
    if not _ACTS.search(code) and FETCHED not in code:
        return
    command.trace.step(len(code) // 25)
    skeleton = Skeleton(code, command.trace.places.variables, command.state.cwd, command.name == "perl")
    if FETCHED in skeleton.text or _RUNS_DOWNLOAD.search(skeleton.text):
        command.hazard("download-run")
    if re.search(r"(?:from|import) tipstaff\.cli", skeleton.text):
        command.hazard("tipstaff-admin")
    if command.name in ("perl", "ruby", "php"):
        for script in skeleton.backticked:
            command.script(script)
    explained: set[str] = set()
    imported = {
        name.split()[-1]: f"{module}.{name.split()[0]}"
        for module, names in _IMPORT.findall(skeleton.text)
        for name in names.split(",")
        if name.strip()
    }
    methods = [(name, receiver + argument) for receiver, name, argument in _METHOD.findall(skeleton.text)]
    methods += [("system" if tool == "bash" else "writeFile", slot) for tool, slot in _TOOL.findall(skeleton.text)]
    for function, slots in dict.fromkeys(_FUNCTION.findall(skeleton.text) + methods):
        strings = skeleton.strings(slots)
        function = imported.get(function, function)
        # A regular expression has an `exec` too.
        function = "system" if function.endswith("exec") and "child_process" in code else function
        if _call(command, function, strings) or _SHOWS_NOTHING.fullmatch(function):
            explained.update(strings)
    for name, mode in _WRITTEN.findall(skeleton.text):
        if not mode or skeleton.strings(mode)[0][:1] in ("w", "a"):
            explained.update(skeleton.strings(name))
    _mentions(command, skeleton, explained)


def _mentions(command: Command, skeleton: Skeleton, explained: set[str]) -> None:
    """In code that opens files, a protected path counts as read unless the call around it says otherwise."""
    opens = re.search(r"(?i)open|read|copy|connect|file", skeleton.text) is not None
    places = command.trace.places
    for value in dict.fromkeys(
        skeleton.strings(re.sub(rf"env_file *= *{SLOT}|(?:[=!]=|\bin) *{SLOT}", "", skeleton.text))
    ):
        if re.match(r"https?://", value) and re.search(r"urlopen|requests|httpx|fetch|http", skeleton.text):
            command.reach(value)
        elif opens and value not in explained and len(value) < 300 and not re.search(r"\s", value):
            path = command.absolute(value)
            if places.is_store(path) or (places.is_secret(path) and not re.fullmatch(r"\*?\.(?:key|pem)", value)):
                command.read([value])


def _call(command: Command, function: str, strings: list[str]) -> bool:
    """Records what a call does with its literal arguments, and says whether that is known."""
    path, *rest = strings
    if len(function) > 100:
        return False
    if _RUNS.fullmatch(function):
        command.script(shlex.join(strings) if rest and " " not in path else path)
        return True
    if function in ("exec", "eval"):
        trace_code(command, path)
        return True
    if "\n" in path or UNKNOWN in path:
        return False
    if _OPENS.fullmatch(function):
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
