"""What a shell knows at one point of a script. Where a script branches, the walk carries several of these."""

from typing import Self

import msgspec

from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.trace import origins

MAX_STATES = 32
PRIVATE = "<private>"
"""The variable in which a state lists those that may not be exported."""
Values = tuple[str, ...]


class State(msgspec.Struct, frozen=True):
    cwd: str
    variables: dict[str, Values] = {}
    """Those that the script has set. A plain variable has one value, and `@` holds the positional parameters."""

    def assign(self, name: str, *values: str) -> Self:
        return type(self)(self.cwd, {**self.variables, name: values})

    def keep_private(self, names: list[str]) -> Self:
        return self.assign(PRIVATE, *sorted({*self.variables.get(PRIVATE, ()), *names}))

    def inherited(self) -> list[Self]:
        """The states that a child shell may start in: `d=out; sh -c 'rm -r $d/*'` does not know `d`."""
        private = self.variables.get(PRIVATE)
        if not private:
            return [self]
        return [self, type(self)(self.cwd, {**self.variables, **dict.fromkeys(private, (UNKNOWN,)), PRIVATE: ()})]

    def moved(self, cwd: str) -> Self:
        return type(self)(cwd, {**self.variables, "OLDPWD": (self.cwd,), "PWD": (cwd,)})


def distinct(states: list[State]) -> list[State]:
    """Drops repeats. Past `MAX_STATES` they become one, in which whatever they disagree on is unknown."""
    if len(states) < 2:
        return states
    kept: list[State] = []
    for state in states:
        if state not in kept:
            kept.append(state)
        if len(kept) > MAX_STATES:
            return [_merged(states)]
    return kept


def _merged(states: list[State]) -> State:
    variables = {}
    for name in {name for state in states for name in state.variables}:
        options = {state.variables.get(name, (UNKNOWN,)) for state in states}
        variables[name] = options.pop() if len(options) == 1 else (origins("".join(map("".join, options))),)
    folders = {state.cwd for state in states}
    return State(folders.pop() if len(folders) == 1 else UNKNOWN, variables)
