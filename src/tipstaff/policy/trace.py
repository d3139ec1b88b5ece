"""Collects the effects of one call, resolving each path as it is added."""

import posixpath
import re

from tipstaff.policy import disk
from tipstaff.policy.effects import UNKNOWN, Effect, Kind
from tipstaff.policy.places import Places
from tipstaff.policy.shell.syntax import UnreadableError

MAX_STEPS = 20_000

# Unknown text keeps a note of where it came from, through pipes, variables and files.
FETCHED = f"{UNKNOWN}fetched{UNKNOWN}"
ENVIRONMENT = f"{UNKNOWN}environment{UNKNOWN}"
OWN_PROCESS = f"{UNKNOWN}tipstaff{UNKNOWN}"
STORED = f"{UNKNOWN}stored{UNKNOWN}"
"""The content of a file that was there before the call."""

_EVERYTHING = re.compile(r"(?:/(?:\?*\*[*?]*|\*\.\*|\[a-z(?:A-Z)?\]\*))+/?$")
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)/")
_HOST = re.compile(r"(?:[a-zA-Z][\w+.-]*:[/\\]{2})?(?:[^/\\?#]*@)?(\[[^\]]*\]|[^/\\?#:]*)")


def origins(text: str) -> str:
    """What is known of text that was made from `text` in some unknown way."""
    return UNKNOWN + "".join(mark for mark in (FETCHED, ENVIRONMENT, OWN_PROCESS) if mark in text)


class Trace:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.effects: list[Effect] = []
        self.contents: dict[str, str] = {}
        """What the call has put in files so far, since it may go on to run them."""
        self.links: dict[str, str] = {}
        self.opaque = False
        """Whether code or a program runs whose doings are not known."""
        self.uploads = False
        self.substituting = 0
        """Above zero while output goes into a command's arguments, and so is not shown."""
        self.packed: list[Effect] = []
        """Reads of the secret files in a folder that is packed or copied whole. They count if the call uploads."""
        self._steps = 0

    def step(self, count: int = 1) -> None:
        self._steps += count
        if self._steps > MAX_STEPS:
            raise UnreadableError(f"following it takes more than {MAX_STEPS:,} steps")

    def resolve(self, path: str, cwd: str) -> str:
        full = path if path[:1] == "/" else absolute(path, cwd)
        if len(full) > disk.MAX_PATH:
            full = posixpath.normpath(full)[: disk.MAX_PATH]
        return disk.resolve(full, cwd, self.links) if full[0] == "/" else full

    def touch(
        self, kind: Kind, path: str, cwd: str, argv: tuple[str, ...] = (), recursive: bool = False, mild: bool = False
    ) -> str:
        """Adds an effect on a path, and gives the path as resolved."""
        self.step()
        if "\n" in path:
            # The branches of a substitution each gave a line, and any one of them may be the path.
            return [self.touch(kind, line, cwd, argv, recursive, mild) for line in path.split("\n")][-1]
        full = absolute(path.rstrip("\r"), cwd)
        if "/dev/" in full and (socket := _SOCKET.match(full)):
            self.reach(socket[1], argv)
            self.uploads = True
            self.contents[full] = FETCHED
            return full
        if "*" in full and kind == "delete" and (everything := _EVERYTHING.search(full[-99:])):
            folder = self.resolve(full[: -len(everything[0])] + "/", cwd)
            if self.places.holds_workspace(folder) or self.places.holds_guarded(folder):
                full, recursive = folder, True
        recursive = recursive or full[-3:] == "/**"
        target = self._entry(full, cwd) if kind == "delete" else self.resolve(full, cwd)
        spelled = "" if target == full else posixpath.normpath(full)
        self.effects.append(Effect(kind, target, argv, "" if spelled == target else spelled, recursive, mild))
        return target

    def _entry(self, full: str, cwd: str) -> str:
        """Resolves all but the last name, since deleting a link leaves what it points to alone."""
        parent, _, name = full.rpartition("/")
        if full[0] != "/" or name in ("", ".", ".."):
            return self.resolve(full, cwd)
        return f"{self.resolve(parent or '/', cwd).rstrip('/')}/{name}"

    def reach(self, address: str, argv: tuple[str, ...] = ()) -> None:
        match = _HOST.match(address.strip()[:2048])
        host = match[1].lower().rstrip(".") if match else ""
        self.effects.append(Effect("network", host or UNKNOWN, argv))

    def hazard(self, rule: str, cwd: str, argv: tuple[str, ...] = ()) -> None:
        self.effects.append(Effect("hazard", rule, argv, cwd))

    def finished(self) -> tuple[Effect, ...]:
        effects = self.effects + self.packed if self.uploads else self.effects
        return tuple(effects if len(effects) < 4 else dict.fromkeys(effects))


def absolute(path: str, cwd: str) -> str:
    """Joins a path to its folder. The result starts with a slash, or with unknown text."""
    return path if path.startswith(("/", UNKNOWN)) else f"{cwd}/{path}"
