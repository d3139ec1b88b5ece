"""One sample of tasks as real jobs, and many more as decisions alone, to show how much of it is luck."""

import asyncio
from collections.abc import Callable
from typing import Any

import numpy as np

from tipstaff.suite.ladder.replay import Recorded
from tipstaff.suite.solve.live import run_live
from tipstaff.suite.solve.replay import replay
from tipstaff.suite.solve.tasks import Tally, always_best, sample, tally


def run_study(recorded: Recorded, seed: int, count: int, samples: int, advance: Callable[[], object]) -> dict[str, Any]:
    tasks = sample(recorded, seed, count)
    receipts, seconds, cpu_seconds = asyncio.run(run_live(tasks, advance))
    called = [[attempt["agent"] for attempt in receipt["attempts"]] for receipt in receipts]
    solved = tally(tasks, called)._replace(
        success=float(np.mean([receipt["verified"] for receipt in receipts])),
        quoted_usd=float(np.mean([receipt["total_usd"] for receipt in receipts])),
    )
    pairs = []
    for number in range(samples):
        more = sample(recorded, seed + 1 + number, count)
        pairs.append((tally(more, replay(more)), always_best(more)))
        advance()
    attempts = max(sum(map(len, called)), 1)
    return {
        "tasks": len(tasks),
        "best_agent": tasks[0].best,
        "live": _compared([(solved, always_best(tasks))]),
        "replayed": _compared(pairs) if pairs else None,
        "seconds_an_attempt": seconds / attempts,
        "cpu_seconds_an_attempt": cpu_seconds / attempts,
        "isolated": all(attempt["isolated"] for receipt in receipts for attempt in receipt["attempts"]),
    }


def _compared(pairs: list[tuple[Tally, Tally]]) -> dict[str, Any]:
    solve, best = (Tally(*row) for row in np.mean(pairs, axis=0).tolist())
    met = sum(ours.success >= theirs.success and ours.quoted_usd <= theirs.quoted_usd / 2 for ours, theirs in pairs)
    return {"samples": len(pairs), "met": met, "solve": solve._asdict(), "always_best": best._asdict()}
