"""Follows a script without running it. Every command is judged, in every state that it could be reached in."""

from collections.abc import Sequence

from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.command import Command
from tipstaff.policy.programs.registry import invoke
from tipstaff.policy.shell import syntax as s
from tipstaff.policy.shell.builtins import BUILTINS, Ends, assigned, printf_to_variable
from tipstaff.policy.shell.expand import Expander
from tipstaff.policy.shell.loading import LOADERS, loading
from tipstaff.policy.shell.parser import parse
from tipstaff.policy.shell.redirects import delivered, redirected
from tipstaff.policy.shell.state import State, distinct
from tipstaff.policy.trace import FETCHED, Trace

MAX_DEPTH = 100


class Shell(Expander):
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.stdin: str | None = None
        """What the current command would read; None where nothing is piped to it."""
        self.stdout: list[str] = []
        self.functions: dict[str, s.Node] = {}
        self.aliases: dict[str, str] = {}
        self._uncalled: dict[str, State] = {}
        self._calling: list[str] = []
        self._depth = 0

    def follow(self, text: str, cwd: str) -> None:
        self.source(text, State(cwd))
        # A shell may outlive the call, so a function that is only defined now can be called later.
        while self._uncalled:
            name, state = self._uncalled.popitem()
            self._call(name, [UNKNOWN] * 9, state)

    def source(self, text: str, state: State) -> Ends:
        """Follows text as commands of this same shell."""
        if FETCHED in text:
            self.trace.hazard("download-run", state.cwd)
            return [state], [state]
        self.trace.step(len(text) // 1000)
        return self._each(parse(text), [state])

    def script(self, text: str, state: State, stdin: str | None) -> str:
        """Follows text as the commands of a child shell, and gives its output."""
        outer = self.stdin, self.stdout
        self.stdin, self.stdout = stdin, []
        self.source(text, state)
        output, (self.stdin, self.stdout) = "".join(self.stdout), outer
        return output

    def spawn(self, argv: Sequence[str], state: State, stdin: str | None) -> str:
        """Follows a command that another program runs, and gives its output."""
        return self._captured(s.Simple([], ["command", *argv], []), [state], stdin)[1]

    def substitute(self, part: s.Substitution, state: State) -> str:
        # What a `>(…)` reads is usually a copy of the pipe that its command is in.
        stdin = (self.stdin or UNKNOWN) if part.sign == ">" else self.stdin
        self.trace.substituting += 1
        output = self._captured(part.body, [state], stdin)[1]
        self.trace.substituting -= 1
        if part.sign == "$":
            return output.rstrip("\n")
        path = f"/dev/fd/{100 + len(self.trace.contents)}"
        self.trace.contents[path] = output
        return path

    def _captured(self, node: s.Node, states: list[State], stdin: str | None) -> tuple[Ends, str]:
        outer = self.stdin, self.stdout
        self.stdin, self.stdout = stdin, []
        ends = self._each(node, states)
        output, (self.stdin, self.stdout) = "".join(self.stdout), outer
        return ends, output

    def _each(self, node: s.Node, states: list[State]) -> Ends:
        """Walks a node from each state, and gives the states in which it ends well and badly."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise s.UnreadableError(f"it is nested more than {MAX_DEPTH} deep")
        if len(states) == 1:
            ends = self._walk(node, states[0])
        else:
            each = [self._walk(node, state) for state in states]
            ends = distinct([x for good, _ in each for x in good]), distinct([x for _, bad in each for x in bad])
        self._depth -= 1
        return ends

    def _maybe(self, node: s.Node, states: list[State], fallback: list[State]) -> Ends:
        """Walks a node that may not run. If no state reaches it, it is still judged, and changes nothing."""
        ends, output = self._captured(node, states or fallback, self.stdin)
        if states:
            self.stdout.append(output)
        return ends if states else ([], [])

    def _walk(self, node: s.Node, state: State) -> Ends:
        self.trace.step()
        same = [state]
        match node:
            case s.Simple():
                return self._simple(node, state)
            case s.Pipeline():
                stdin = self.stdin
                for stage in node.stages:
                    stdin = self._captured(stage, same, stdin)[1]
                self.stdout.append(stdin or "")
            case s.Chain():
                return self._chain(node, same)
            case s.Block():
                ends, reached = (same, same), same
                for item in node.items:
                    ends = self._each(item, reached)
                    reached = _either(ends) or reached
                return ends
            case s.Subshell():
                self._each(node.body, same)
            case s.Negation():
                good, bad = self._each(node.body, same)
                return bad, good
            case s.Redirected():
                stdin, outputs = redirected(self, self.stdin, node.redirects, state)
                ends, output = self._captured(node.body, same, stdin)
                self.stdout.append(delivered(self.trace, output, outputs))
                return ends
            case s.Branch():
                same = self._branch(node, same)
            case s.While():
                # Twice, so that the body also meets what its first pass changed.
                for _ in range(2):
                    good, bad = self._each(node.condition, same)
                    passes = [_either(self._maybe(node.body, [entered], same)) for entered in good or same]
                    same = distinct(same + bad + [end for ends_ in passes for end in ends_])
                    if all(other.cwd == state.cwd for other in same) and len(same) == 1:
                        break
            case s.For():
                for value in self.fields(node.words, state) or [UNKNOWN]:
                    same = _either(self._each(node.body, distinct([x.assign(node.name, value) for x in same]))) or same
            case s.Function():
                self.functions[node.name], self._uncalled[node.name] = node.body, state
            case s.Test():
                for word in node.words:
                    self.text(word, state)
        return same, same

    def _chain(self, node: s.Chain, start: list[State]) -> Ends:
        good, bad = self._each(node.first, start)
        for operator, item in node.rest:
            if operator == "&&":
                start = good or start
                good, failed = self._maybe(item, good, start)
                bad = distinct(bad + failed)
            else:
                recovered, bad = self._maybe(item, bad, start)
                good = distinct(good + recovered)
        return good, bad

    def _branch(self, node: s.Branch, start: list[State]) -> list[State]:
        ends, pending = [], start
        for condition, body in node.arms:
            good, pending = self._each(condition, pending or start)
            ends += _either(self._maybe(body, good, start))
        return distinct(ends + _either(self._maybe(node.otherwise, pending, start)))

    def _simple(self, node: s.Simple, state: State) -> Ends:
        mark = len(self.trace.effects)
        argv = self.fields(node.words, state)
        if argv and argv[0] in LOADERS:
            argv, state = loading(self.trace, mark, argv, state)
        inner = state
        for assignment in node.assignments:
            inner = assigned(self, assignment, inner)
        if not argv and node.assignments:
            inner = inner.keep_private([a.name for a in node.assignments if a.name not in state.variables])
        if not node.redirects:
            return self.execute(argv, state, inner)
        outer = self.stdin, self.stdout
        self.stdin, outputs = redirected(self, self.stdin, node.redirects, state, tuple(argv))
        self.stdout = [] if argv else [self.stdin or ""]
        ends = self.execute(argv, state, inner)
        output, (self.stdin, self.stdout) = "".join(self.stdout), outer
        self.stdout.append(delivered(self.trace, output, outputs))
        return ends

    def execute(self, argv: list[str], state: State, inner: State) -> Ends:
        """Follows one command. `inner` is `state` with the assignments that stand before the command."""
        if not argv:
            return [inner], []
        name = argv[0]
        if name in self.functions and name not in self._calling:
            return self._call(name, argv[1:], inner)
        if self._calling[-1:] == [name] and self.stdin is not None and len(argv) == 1:
            self.trace.hazard("system-change", state.cwd, ("fork bomb",))
        if builtin := BUILTINS.get(name):
            return builtin(self, argv, inner)
        if name == "printf" and argv[1:2] == ["-v"] and argv[2:]:
            return printf_to_variable(self, argv, inner)
        if name in self.aliases:
            self.source(f'{self.aliases.pop(name)} "$@"', inner.assign("@", *argv[1:]))
        self.stdout.append(invoke(Command(self, self.trace, tuple(argv), inner, self.stdin)))
        same = [state]
        return same, same

    def _call(self, name: str, args: list[str], state: State) -> Ends:
        self._uncalled.pop(name, None)
        self._calling.append(name)
        ends = _either(self._each(self.functions[name], [state.assign("@", *args)])) or [state]
        self._calling.pop()
        ends = [end.assign("@", *state.variables.get("@", (UNKNOWN,))) for end in ends]
        return ends, ends


def _either(ends: Ends) -> list[State]:
    good, bad = ends
    return good if good is bad else distinct(good + bad)
