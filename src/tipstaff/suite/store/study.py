"""Times whole commands, each in a new process, on a large store and on an empty one."""

import json
import math
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from tipstaff.config.errors import StoreError
from tipstaff.config.home import SETTINGS_FILE, make_private
from tipstaff.config.load import load_config
from tipstaff.ledger.audit import count_records
from tipstaff.ledger.copying import copy_store, opened_pair
from tipstaff.ledger.opening import connect
from tipstaff.ledger.store import Store
from tipstaff.suite.store.history import ORGS, write_history

TARGET_MS = 200
COMMANDS = (
    "spend",
    "spend --json",
    "spend --by org --json",
    "spend --by key --json",
    "spend --by day --json",
    f"spend --org {ORGS[0]} --since 2025-12-01 --json",
    "spend --by key --since 2025-02-01 --json",
    "spend --run last --json",
    "log -n 20",
    "log --run last",
    "log --run {run} --kind tool",
    "log --kind model.refused",
    "log --kind budget.warning",
    "log --kind model -n 100",
    "log --since 2025-06-01T10:00 --until 2025-06-01T12:00",
    "log --since 2025-02-01 -n 20",
    "log --until 2025-02-01 -n 20",
    f"log --org {ORGS[0]} --kind tool.decided --since 2025-12-31T20:00",
)
_RSS_A_MB = 1 << (20 if sys.platform == "darwin" else 10)


class Timing(msgspec.Struct):
    ms: float
    """The median."""
    best_ms: float
    cpu_ms: float
    """The median of the command's own process, which a busy machine disturbs less."""
    lines: int


class Result(msgspec.Struct):
    records: int
    load_seconds: float
    empty: Timing
    """`log` on an empty store of the same kind, which is all start-up."""
    commands: dict[str, Timing]
    verify_seconds: float
    verify_mb: float


class _Ran(NamedTuple):
    seconds: float
    lines: int
    usage: resource.struct_rusage


def run_study(
    folder: Path, records: int, rounds: int, url: str | None, progress: Callable[[int], object]
) -> dict[str, Result]:
    with ExitStack() as stack:
        # First, so that a database that cannot be used is reported before minutes of writing.
        homes = [stack.enter_context(_on_postgres(folder / name, url)) for name in ("full", "bare")] if url else []
        began = time.perf_counter()
        write_history(folder / "sqlite", records, progress)
        results = {"SQLite": measure(folder / "sqlite", folder / "empty", rounds, time.perf_counter() - began)}
        if homes:
            began = time.perf_counter()
            with opened_pair(folder / "sqlite", load_config(home=homes[0])) as (old, new):
                tables = copy_store(old, new, progress)
                with new.database.writing() as sql:  # As autovacuum would, within a minute.
                    sql.execute(f"ANALYZE {', '.join(tables)}")
            results["PostgreSQL"] = measure(homes[0], homes[1], rounds, time.perf_counter() - began)
    return results


def measure(home: Path, empty: Path, rounds: int, load_seconds: float) -> Result:
    with Store.open(load_config(home=home)) as store:
        records, ((run,),) = count_records(store), store.read("SELECT MIN(id) FROM runs WHERE org = ?", ORGS[:1])
    _run(empty, "log")
    cases = [(empty, "log"), *((home, command.format(run=run)) for command in COMMANDS)]
    each_round = [[_run(*case) for case in cases] for _ in range(rounds)]
    floor, *timings = map(_timing, zip(*each_round, strict=True))
    verified = _run(home, "log verify")
    commands = dict(zip(COMMANDS, timings, strict=True))
    return Result(records, load_seconds, floor, commands, verified.seconds, verified.usage.ru_maxrss / _RSS_A_MB)


def _timing(runs: tuple[_Ran, ...]) -> Timing:
    times = [ran.seconds * 1000 for ran in runs]
    cpu = statistics.median(ran.usage.ru_utime + ran.usage.ru_stime for ran in runs)
    return Timing(statistics.median(times), min(times), cpu * 1000, runs[0].lines)


def _run(home: Path, command: str) -> _Ran:
    argv, env = [sys.executable, "-m", "tipstaff", *command.split()], os.environ | {"TIPSTAFF_HOME": str(home)}
    began = time.perf_counter()
    with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE) as process:
        lines = sum(1 for _ in process.stdout or ())
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise StoreError(f"`tipstaff {command}` failed")
    return _Ran(time.perf_counter() - began, lines, usage)


@contextmanager
def _on_postgres(home: Path, url: str) -> Iterator[Path]:
    """A home whose store is a schema of its own, so that whatever else the database holds is left alone."""
    schema = f"tipstaff_bench_{os.urandom(4).hex()}"
    url += f"{'&' if '?' in url else '?'}options=-csearch_path%3D{schema}"
    (make_private(home) / SETTINGS_FILE).write_text(f"store = {json.dumps(url)}\n")
    connect(load_config(home=home)).close()  # Names a malformed URL or a missing extra.
    from tipstaff.ledger.postgres.link import Server

    with closing(Server(url).connect()) as link:
        link.run(f"CREATE SCHEMA {schema}".encode(), math.inf)
        try:
            yield home
        finally:
            link.run(f"DROP SCHEMA {schema} CASCADE".encode(), math.inf)
