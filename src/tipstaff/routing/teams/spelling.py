"""Catches a skill or permission that the task and the roster spell differently, and so would never match."""

import unicodedata
from collections.abc import Iterable

from tipstaff.routing.teams.reading import PlanError
from tipstaff.routing.teams.records import Agent, Task
from tipstaff.routing.teams.scores import skill_of


class Vocabulary:
    """The roster's skills and permissions."""

    def __init__(self, agents: Iterable[Agent]) -> None:
        self.skills: set[str] = set()
        permissions: set[str] = set()
        for agent in agents:
            self.skills.update(agent.skills)
            permissions |= agent.permissions
        self._spellings: dict[tuple[str, str], list[str]] = {}
        for kind, names in (("skill", self.skills), ("permission", permissions)):
            for name in sorted(names):
                self._spellings.setdefault((kind, _folded(name)), []).append(name)

    def check(self, task: Task) -> None:
        self._check("permission", task.permissions, "task.permissions")
        for index, step in enumerate(task.steps):
            self._check("skill", [skill_of(step)], f"task.steps[{index}].skill")
            self._check("permission", step.permissions, f"task.steps[{index}].permissions")

    def _check(self, kind: str, names: Iterable[str], path: str) -> None:
        for name in names:
            for other in self._spellings.get((kind, _folded(name)), ()):
                if other != name:
                    raise PlanError(f"`{path}` has {name!r}, but an agent has the {kind} {other!r}: spell them alike")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip().rstrip(".")
