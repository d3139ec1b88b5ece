"""One command, and the ways in which its program's description can say what it does."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, Self

import msgspec

from tipstaff.policy import disk, globs
from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.options import Options, Spec
from tipstaff.policy.shell.state import State
from tipstaff.policy.trace import ENVIRONMENT, FETCHED, STORED, Trace, absolute

_LISTS = Spec("files0-from|files-from<")


class Runner(Protocol):
    def script(self, text: str, state: State, stdin: str | None) -> str: ...

    def spawn(self, argv: Sequence[str], state: State, stdin: str | None) -> str: ...


class Command(msgspec.Struct):
    shell: Runner
    trace: Trace
    argv: tuple[str, ...]
    state: State
    stdin: str | None
    wraps: bool = False
    """Set by a program that does nothing but run another."""

    @property
    def name(self) -> str:
        return self.argv[0]

    @property
    def args(self) -> tuple[str, ...]:
        return self.argv[1:]

    def options(self, spec: Spec, args: Sequence[str] | None = None) -> Options:
        """Parses the arguments, and records what the flags' own values do."""
        options = spec.parse(self.argv[1:] if args is None else args)
        for role, value in options.roles:
            if role == "~":
                self.move(value)
        for role, value in options.roles:
            if role == "<":
                self.read([value])
            elif role == ">":
                self.write([value])
            elif role == "@":
                self.trace.touch("load", value, self.state.cwd, self.argv)
            elif role == "!":
                self.script(value)
        return options

    def move(self, folder: str) -> None:
        self.state = self.state.moved(self.resolve(folder))

    def resolve(self, path: str) -> str:
        return self.trace.resolve(path, self.state.cwd)

    def read(self, paths: Iterable[str], recursive: bool = False, search: bool = False) -> str:
        """Records reads, and gives what the files hold as far as that is known."""
        trace, texts = self.trace, []
        for path in paths:
            if path in ("-", "/dev/stdin", "/dev/fd/0"):
                texts.append(self.stdin or "")
            elif path.endswith("/**"):
                # This is how `find` reports everything under a folder.
                trace.touch("read", path[:-2], self.state.cwd, self.argv, True, search)
                texts.append(STORED if search else self.read(self.secrets_in(path[:-2])) + STORED)
            elif path:
                target = trace.touch("read", path, self.state.cwd, self.argv, recursive, search)
                texts.append(trace.contents.get(target, STORED))
        return "".join(texts)

    def pack(self, paths: Sequence[str], excluded: Sequence[str] = ()) -> str:
        """Reads folders whole. The secret files in them count as read if the same call uploads anything."""
        text = self.read(paths, recursive=True)
        mark = len(self.trace.effects)
        self.read(secret for path in paths for secret in self.secrets_in(path, excluded))
        self.trace.packed += self.trace.effects[mark:]
        del self.trace.effects[mark:]
        return text

    def secrets_in(self, folder: str, excluded: Sequence[str] = ()) -> list[str]:
        """The secret files at the top of a folder."""
        folder = self.resolve(folder)
        names = disk.entries(folder)
        self.trace.step(len(names) // 20)
        return [
            f"{folder}/{name}"
            for name in names
            if self.trace.places.is_secret(f"{folder}/{name}")
            and not any(globs.name_matches(name, pattern.rpartition("/")[2]) for pattern in excluded)
        ]

    def write(self, paths: Iterable[str], content: str = UNKNOWN, recursive: bool = False, mild: bool = False) -> None:
        for path in paths:
            if path and path != "-":
                target = self.trace.touch("write", path, self.state.cwd, self.argv, recursive, mild)
                if not mild:
                    self.trace.contents[target] = content

    def edit(self, paths: Sequence[str]) -> None:
        for path in paths:
            self.write([path], self.read([path], search=True))

    def delete(self, paths: Iterable[str], recursive: bool = False) -> None:
        for path in paths:
            if path:
                self.trace.touch("delete", path, self.state.cwd, self.argv, recursive)

    def reach(self, address: str = UNKNOWN) -> str:
        """Records a connection, and gives what comes back from it."""
        self.trace.reach(address, self.argv)
        return FETCHED

    def send(self, text: str = "") -> None:
        """Records that data of the command's own choosing leaves the machine."""
        self.trace.uploads = True
        if ENVIRONMENT in text + (self.stdin or "") or any(ENVIRONMENT in word for word in self.argv):
            self.hazard("environment-sent")

    def hazard(self, rule: str) -> None:
        self.trace.hazard(rule, self.state.cwd, self.argv)

    def script(self, text: str, args: Sequence[str] | None = None) -> str:
        """Follows text that the program hands to a shell."""
        state = self.state if args is None else self.state.assign("@", *args)
        return self.shell.script(text, state, self.stdin)

    def run(self, argv: Sequence[str]) -> str:
        """Follows a command that the program runs."""
        return self.shell.spawn(argv, self.state, self.stdin) if argv else ""

    def within(self, folder: str) -> Self:
        return msgspec.structs.replace(self, state=self.state.moved(self.resolve(folder)))

    def absolute(self, path: str) -> str:
        return absolute(path, self.state.cwd)


Program = Callable[[Command], str | None]
"""Records a command's effects. Gives its output, or None if that is made from its input in some unknown way."""


def named(names: str, program: Program) -> dict[str, Program]:
    return dict.fromkeys(names.split(), program)


def quiet(command: Command) -> None:
    """A program that opens none of the files it is given, or only looks at their names and sizes."""
    command.options(_LISTS)
