"""Fuses each set in a folder, with and without some truths, and times the command on a large file."""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.evidence.panel.files import read_rating_table
from tipstaff.evidence.panel.report import fuse
from tipstaff.suite.panel import peer
from tipstaff.suite.panel.crowds import crowd
from tipstaff.suite.panel.scoring import Score, mean, score
from tipstaff.tables.table import Column, read_table

_TIMINGS, _DRAWS, _KNOWN = 3, 10, 0.2
_Columns = dict[str, list[str]]


class Result(msgspec.Struct):
    tipstaff: Score
    with_truths: Score
    """On the other tasks when a fifth of the truths are known, over ten draws."""
    seconds: float
    """CPU time from rows in memory to the whole report, the least of three."""
    crowd_kit: Score | None = None
    crowd_kit_seconds: float | None = None


class Study(msgspec.Struct):
    sets: dict[str, Result]
    mean: Result
    """Times are summed."""
    large_ratings: int
    large_seconds: float
    """By the clock, of `tipstaff panel --json` from start to end."""
    large_cpu_seconds: float
    targets: dict[str, bool | None]
    """None where crowd-kit was not run."""


def run_study(folder: Path, crowd_kit_python: Path | None, large: int = 1_000_000) -> Study:
    sets = {path.parent.name: _read(path) for path in sorted(folder.glob("*/labels.csv"))}
    if not sets:
        raise InputError(f"{folder} has no folder that holds a labels.csv and a truth.csv")
    results = {name: _measure(*each) for name, each in sets.items()}
    every = list(results.values())
    total = Result(
        mean([r.tipstaff for r in every]), mean([r.with_truths for r in every]), sum(r.seconds for r in every)
    )
    if crowd_kit_python:
        answers = _dawid_skene(crowd_kit_python, [columns for columns, _ in sets.values()])
        scores = [score(items, truth) for (items, _), (_, truth) in zip(answers, sets.values(), strict=True)]
        for result, theirs, (_, seconds) in zip(every, scores, answers, strict=True):
            result.crowd_kit, result.crowd_kit_seconds = theirs, seconds
        total.crowd_kit, total.crowd_kit_seconds = mean(scores), sum(seconds for _, seconds in answers)
    seconds, cpu_seconds = _time_command(large)
    return Study(
        results,
        total,
        large,
        seconds,
        cpu_seconds,
        _targets(total) | {f"{large:,} ratings in under 10 s": seconds < 10},
    )


def _targets(total: Result) -> dict[str, bool | None]:
    ours, theirs, seconds = total.tipstaff, total.crowd_kit, total.crowd_kit_seconds
    return {
        "accuracy within half a point of crowd-kit's, or better": ours.accuracy >= theirs.accuracy - 0.005
        if theirs
        else None,
        "a lower Brier score than crowd-kit's": ours.brier < theirs.brier if theirs else None,
        "ECE at most .05": ours.ece <= 0.05,
        "ECE at most .037 with a fifth of the truths": total.with_truths.ece <= 0.037,
        "at least 5 times as fast as crowd-kit": None if seconds is None else seconds >= 5 * total.seconds,
    }


def _read(path: Path) -> tuple[_Columns, dict[str, str]]:
    ratings, truths = (
        read_rating_table(path),
        read_table(path.with_name("truth.csv"), [Column("task"), Column("truth")]),
    )
    columns = {name: ratings.texts(name) for name in ("task", "worker", "label")}
    return columns, dict(zip(truths.texts("task"), truths.texts("truth"), strict=True))


def _measure(columns: _Columns, truth: dict[str, str]) -> Result:
    rows, seconds, draws = list(zip(columns["task"], columns["worker"], columns["label"], strict=True)), [], []
    for _ in range(_TIMINGS):
        started = time.process_time()
        panel = fuse(rows)
        seconds.append(time.process_time() - started)
    for seed in range(_DRAWS):
        known = {task: truth[task] for task in random.Random(seed).sample(sorted(truth), int(len(truth) * _KNOWN))}
        draws.append(score(fuse(rows, known).items, {task: truth[task] for task in truth if task not in known}))
    return Result(score(panel.items, truth), mean(draws), min(seconds))


def _dawid_skene(python: Path, sets: list[_Columns]) -> list[tuple[dict[str, dict[str, float]], float]]:
    done = subprocess.run(
        [python, "-I", peer.__file__, str(_TIMINGS)], input=msgspec.json.encode(sets), capture_output=True
    )
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"{python} could not run crowd-kit: {last_line}")
    return msgspec.json.decode(done.stdout, type=list[tuple[dict[str, dict[str, float]], float]])


def _time_command(ratings: int) -> tuple[float, float]:
    rows, _ = crowd(ratings // 5, 2000, each=5, labels=5)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ratings.csv")
        path.write_text("task,worker,label\n" + "".join(f"{','.join(row)}\n" for row in rows))
        started, before = time.perf_counter(), os.times()
        argv = [sys.executable, "-P", "-m", "tipstaff", "panel", str(path), "--json"]
        subprocess.run(argv, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])
