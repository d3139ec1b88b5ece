"""Times the selection of notes, all of which one identity can see, and checks that it finds the right one."""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from tipstaff.ledger.store import LOCAL, Store
from tipstaff.memory.identity import Identity, Shelf
from tipstaff.memory.notes import Draft, add_notes
from tipstaff.memory.recall import Memory

TARGET_MS = 10
_IDENTITY = Identity(LOCAL, "/bench", "session", "task")
_VOCABULARY = 30_000
_TASK_WORDS = {"short task": 12, "long task": 600}


class Timing(NamedTuple):
    name: str
    median_ms: float
    p95_ms: float
    median_cpu_ms: float

    @property
    def met(self) -> bool:
        return self.median_ms < TARGET_MS


class Study(NamedTuple):
    timings: list[Timing]
    found: float
    """Of tasks made of five words of one note and five others, the share for which that note was kept."""


class _Language:
    """Made-up words, whose frequencies follow Zipf's law as those of real ones do."""

    def __init__(self) -> None:
        self.chance = random.Random(0)
        self.words = [
            "".join(self.chance.choices("bcdfghklmnprtvaiou", k=self.chance.randint(4, 9))) for _ in range(_VOCABULARY)
        ]
        self._weights = list(accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))

    def text(self, length: int) -> str:
        return " ".join(self.chance.choices(self.words, cum_weights=self._weights, k=length))


def measure(notes: int, rounds: int) -> Study:
    language = _Language()
    chance = language.chance
    drafts = [Draft(language.text(chance.randint(8, 40)), chance.choice([0.5, 0.8, 1, 1])) for _ in range(notes)]
    tasks = {name: [language.text(length) for _ in range(rounds)] for name, length in _TASK_WORDS.items()}
    tasks["task of common words only"] = [" ".join(chance.sample(language.words[:60], 24)) for _ in range(rounds)]
    with tempfile.TemporaryDirectory(prefix="tipstaff-bench-") as home, Store.open(Path(home)) as store:
        add_notes(store, Shelf(*_IDENTITY[:2]), drafts)
        memory = Memory(store)
        samples = {name: [_select(memory, task) for task in texts] for name, texts in tasks.items()}
        for name in _TASK_WORDS:
            samples[f"{name}, first in a new process"] = [
                _in_new_process(home, task) for task in tasks[name][: 1 + rounds // 10]
            ]
        wanted = chance.choices([draft.text for draft in drafts if draft.confidence == 1], k=rounds)
        asked = [" ".join([*chance.sample(text.split(), 5), language.text(5)]) for text in wanted]
        found = sum(text in memory.select(_IDENTITY, task).section for text, task in zip(wanted, asked, strict=True))
    return Study([_summary(name, times) for name, times in samples.items()], found / rounds)


def _select(memory: Memory, task: str) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    _ = memory.select(_IDENTITY, task).section
    return (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000


def _in_new_process(home: str, task: str) -> tuple[float, float]:
    """Timed from when the store is open, as `run` has it open already."""
    wall, cpu = json.loads(subprocess.check_output([sys.executable, "-P", "-m", __spec__.name, home, task]))
    return wall, cpu


def _summary(name: str, times: list[tuple[float, float]]) -> Timing:
    walls = sorted(wall for wall, _ in times)
    return Timing(
        name, statistics.median(walls), walls[int(0.95 * len(walls))], statistics.median(cpu for _, cpu in times)
    )


if __name__ == "__main__":
    with Store.open(Path(sys.argv[1])) as opened:
        print(json.dumps(_select(Memory(opened), sys.argv[2])))
