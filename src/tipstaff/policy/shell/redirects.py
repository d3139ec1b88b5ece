"""Redirections: the files that the shell itself opens for a command."""

from tipstaff.policy.shell.expand import Expander
from tipstaff.policy.shell.state import State
from tipstaff.policy.shell.syntax import Redirect
from tipstaff.policy.trace import ENVIRONMENT, FETCHED, STORED, Trace

Outputs = list[tuple[str, bool]]
"""Each file that takes a command's output, and whether that is appended."""

_SOCKETS = ("/dev/tcp/", "/dev/udp/")


def redirected(
    shell: Expander, stdin: str | None, redirects: list[Redirect], state: State, argv: tuple[str, ...] = ()
) -> tuple[str | None, Outputs]:
    """Records what is opened, and gives the command's input and outputs."""
    trace, outputs = shell.trace, []
    for redirect in redirects:
        operator = redirect.operator
        if operator.startswith("<<"):
            stdin = shell.text(redirect.word, state)
            continue
        for path in shell.fields([redirect.word], state):
            if operator[-1] == "&" and (path.isdecimal() or path == "-"):
                if operator == "<&" and any(opened.startswith(_SOCKETS) for opened in trace.contents):
                    stdin = FETCHED
                continue
            if "<" in operator:
                stdin = trace.contents.get(trace.touch("read", path, state.cwd, argv), STORED)
            if ">" in operator and path != "/dev/null":
                target = trace.touch("write", path, state.cwd, argv)
                if target.startswith(_SOCKETS):
                    stdin = stdin or FETCHED
                if redirect.descriptor in ("", "1"):
                    outputs.append((target, ">>" in operator))
    return stdin, outputs


def delivered(trace: Trace, output: str, outputs: Outputs) -> str:
    """Puts a command's output in its files, and gives what is left for the pipe."""
    for path, appended in outputs:
        if not path.startswith(_SOCKETS):
            trace.contents[path] = trace.contents.get(path, "") + output if appended else output
            trace.step(len(trace.contents[path]) // 10_000)
        elif ENVIRONMENT in output:
            trace.hazard("environment-sent", "")
    return "" if outputs else output
