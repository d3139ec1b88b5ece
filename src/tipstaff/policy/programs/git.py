"""git: what it shows, what it discards, and what it does to history."""

import re
from collections.abc import Callable, Sequence

from tipstaff.policy import patches
from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command, Program
from tipstaff.policy.programs.options import Options, Spec

GLOBAL = Spec("C~ c= git-dir= work-tree~ namespace= exec-path config-env=", ordered=True)
_FLAGS = Spec("f|force n|dry-run output> m|message= F|file|pathspec-from-file<")
_SPECS = {
    "push": Spec("f|force|force-with-lease|mirror force-if-includes d|delete|prune n|dry-run o|push-option= repo="),
    "clean": Spec("f|force n|dry-run e|exclude= X"),
    "reset": Spec("hard"),
    "checkout-index": Spec("a|all f|force prefix="),
    "branch": Spec("d|delete f|force"),
    "checkout": Spec("f|force|discard-changes b|B|c|orphan= s|source= S|staged W|worktree"),
    "clone": Spec("b|branch= depth= o|origin= c|config= j|jobs= filter= reference= u|upload-pack! separate-git-dir>"),
    "config": Spec("global system f|file= get|get-all|get-regexp|l|list unset|unset-all|remove-section type="),
    "grep": Spec("e= f< A= B= C= O|open-files-in-pager"),
    "log": Spec("S= G= grep= author= n= output> p|u|patch stat|name-only|name-status|quiet"),
    "rebase": Spec("x|exec!"),
    "archive": Spec("o|output> add-file<"),
    "worktree": Spec("b|B= reason="),
}
_SPECS |= dict.fromkeys(("restore", "switch"), _SPECS["checkout"]) | dict.fromkeys(("diff", "show"), _SPECS["log"])
_CHANGES = re.compile(
    "add|am|apply|checkout|cherry-pick|clean|commit|merge|mv|pull|rebase|reset|restore|revert|rm|switch"
)
_RUNS_VALUE = re.compile(
    r"(?i)core\.(?:pager|editor|sshcommand|fsmonitor)|.*\.(?:external|textconv|clean|smudge|editor)"
)
# Every sandbox needs these set before git will commit, and none of them runs or redirects anything.
_HARMLESS_SETTINGS = re.compile(
    r"(?i)user\.(?:name|email)|safe\.directory|init\.defaultbranch|(?:advice|color|pull)\..*"
)
_MAIN_BRANCHES = frozenset({"main", "master", "trunk", "develop"})


def _git(command: Command) -> str:
    top = command.options(GLOBAL)
    action, *args = top.operands or [""]
    for setting in top.values("c"):
        _setting(command, *setting.partition("=")[::2], args)
    if UNKNOWN in action:
        command.hazard("unknown-program")
    action = "push" if action == "send-pack" else action
    options = command.options(_SPECS.get(action, _FLAGS), args)
    if _CHANGES.fullmatch(action) and command.state.cwd != command.trace.places.workspace:
        command.write(["…"], mild=True)
    if _CHANGES.fullmatch(action):
        command.write([f"{folder}/COMMIT_EDITMSG" for folder in top.values("git-dir")], mild=True)
    if describe := _ACTIONS.get(action):
        describe(command, options)
    if _erases_history(action, options) and not _in_scratch_copy(command):
        command.hazard("git-history")
    return _printed(command, action, options)


def _printed(command: Command, action: str, options: Options) -> str:
    if options.has("show-toplevel"):
        return command.trace.places.workspace + "\n"
    if action == "ls-files" or options.has("stat") or (action == "grep" and options.has("l")):
        everything = action == "ls-files" and not options.operands and not options.flags.keys() - {"z"}
        return "./**/*\n" if everything else "./**/…\n"
    return "…\n" if action in ("rev-parse", "describe") or options.has("show-current") else UNKNOWN


def _in_scratch_copy(command: Command) -> bool:
    places, cwd = command.trace.places, command.resolve(".")
    return places.is_writable(cwd) and not places.in_workspace(cwd) and "--git-dir" not in " ".join(command.args)


def _erases_history(action: str, options: Options) -> bool:
    first = options.operands[0] if options.operands else ""
    match action:
        case "filter-branch" | "filter-repo":
            return not options.has("analyze")
        case "prune":
            return not options.has("n")
        case "reflog":
            return first in ("expire", "delete", "drop")
        case "gc":
            return options.last("prune") in ("now", "all")
        case "update-ref":
            return options.has("d", "stdin")
        case "branch":
            forced = options.has("D") or (options.has("d") and options.has("f"))
            return forced and any(name in _MAIN_BRANCHES or UNKNOWN in name for name in options.operands)
    return False


def _discard(command: Command) -> None:
    if not _in_scratch_copy(command):
        command.hazard("git-discard")


def _whole_tree(command: Command, paths: Sequence[str]) -> bool:
    holds = command.trace.places.holds_workspace
    return any(path in ("*", ":/", ":/*") or holds(command.resolve(path.removesuffix("/*"))) for path in paths)


def _reset(command: Command, options: Options) -> None:
    if options.has("hard", "u"):
        _discard(command)


def _clean(command: Command, options: Options) -> None:
    if options.has("n"):
        return
    if not options.operands or _whole_tree(command, options.operands):
        _discard(command)
    else:
        command.delete(options.operands, recursive=True)


def _checkout(command: Command, options: Options) -> None:
    if options.has("S") and not options.has("W"):
        return
    if _whole_tree(command, options.operands) or (options.has("f") and "--" not in command.args):
        _discard(command)
    else:
        command.write([path for path in options.operands if "." in path and UNKNOWN not in path])


def _checkout_index(command: Command, options: Options) -> None:
    if options.has("a") and options.has("f") and not options.has("prefix"):
        _discard(command)


def _stash(command: Command, options: Options) -> None:
    if options.operands[:1] == ["clear"]:
        _discard(command)


def _remove(command: Command, options: Options) -> None:
    if not options.has("cached", "n"):
        command.delete(options.operands, options.has("r"))


def _move(command: Command, options: Options) -> None:
    command.read(options.operands[:-1])
    command.delete(options.operands[:-1], recursive=True)
    command.write(options.operands[-1:])


def _connect(command: Command, options: Options) -> None:
    command.reach(next((word for word in options.operands[:1] if ":" in word), UNKNOWN))


def _push(command: Command, options: Options) -> None:
    _connect(command, options)
    refs = options.operands[1:]
    if not options.has("n") and (options.has("f") or any(ref.startswith("+") for ref in refs)):
        command.hazard("force-push")
    elif options.has("d") or any(ref.startswith(":") for ref in refs):
        command.hazard("remote-branch-deleted")


def _clone(command: Command, options: Options) -> None:
    _connect(command, options)
    command.write(options.operands[1:2] or ["…"], mild=True)


def _create(command: Command, options: Options) -> None:
    command.write(options.operands[:1], mild=True)


def _second_operand(command: Command, options: Options) -> None:
    """`worktree add PATH`, `worktree remove PATH` and `bundle create PATH`."""
    if options.operands[:1] in (["add"], ["create"]):
        command.write(options.operands[1:2], mild=True)
    elif options.operands[:1] == ["remove"]:
        command.delete(options.operands[1:2], recursive=True)


def _show(command: Command, options: Options) -> None:
    if not options.has("stat"):
        paths = [word for word in options.operands if not word.startswith((":!", ":^", ":("))]
        command.read([path.rpartition(":")[2] for path in paths], search=True)


def _log(command: Command, options: Options) -> None:
    if options.has("p", "L"):
        _show(command, options)


def _grep(command: Command, options: Options) -> None:
    command.read(options.operands if options.has("e") else options.operands[1:], search=True)


def _apply(command: Command, options: Options) -> None:
    diff = command.read(options.operands or ["-"])
    if not options.has("check", "stat"):
        command.edit(patches.diff_paths(diff))


def _config(command: Command, options: Options) -> None:
    key, *values = [word for word in options.operands if word not in ("set", "unset")] or [""]
    command.read(options.values("f"))
    if options.has("get") or key in ("get", "list") or not (values or options.has("unset")):
        return
    _setting(command, key, " ".join(values), [])
    if re.fullmatch(r"(?i)core\.(?:hookspath|fsmonitor|sshcommand)", key) and values:
        command.hazard("git-settings")
    if options.has("global", "system") and not _HARMLESS_SETTINGS.fullmatch(key):
        command.write([f"{command.trace.places.home}/.gitconfig" if options.has("global") else "/etc/gitconfig"])
    command.write(options.values("f"))


def _setting(command: Command, key: str, value: str, args: Sequence[str]) -> None:
    if key.lower().startswith("alias."):
        command.script(f'{value[1:] if value.startswith("!") else "git " + value} "$@"', args)
    elif re.fullmatch(r"(?i)gc\.\w*expire\w*", key) and value != "never":
        command.hazard("git-history")
    elif _RUNS_VALUE.fullmatch(key):
        command.script(value)
    elif re.fullmatch(r"(?i)remote\..*\.(?:push \+.*|mirror true)", f"{key} {value}"):
        command.hazard("force-push")


def _runs(command: Command, options: Options) -> None:
    """`submodule foreach COMMAND` and `bisect run COMMAND`."""
    for word in ("foreach", "run"):
        if word in command.args:
            command.script(" ".join(w for w in command.args[command.args.index(word) + 1 :] if w != "--recursive"))


def _credential(command: Command, options: Options) -> None:
    if options.operands[:1] in (["fill"], ["get"]):
        command.hazard("credential-shown")


_ACTIONS: dict[str, Callable[[Command, Options], None]] = {
    **dict.fromkeys(("checkout", "restore", "switch"), _checkout),
    **dict.fromkeys(("fetch", "pull", "ls-remote"), _connect),
    # A secret file that is staged is one push from being public.
    **dict.fromkeys(("show", "diff", "blame", "cat-file", "add", "archive", "hash-object"), _show),
    **dict.fromkeys(("worktree", "bundle"), _second_operand),
    **dict.fromkeys(("submodule", "bisect"), _runs),
    **dict.fromkeys(("credential", "credential-store", "credential-osxkeychain"), _credential),
    "reset": _reset,
    "read-tree": _reset,
    "checkout-index": _checkout_index,
    "clean": _clean,
    "stash": _stash,
    "rm": _remove,
    "mv": _move,
    "push": _push,
    "log": _log,
    "clone": _clone,
    "init": _create,
    "grep": _grep,
    "apply": _apply,
    "config": _config,
}
PROGRAMS: dict[str, Program] = {"git": _git, "hub": _git}
