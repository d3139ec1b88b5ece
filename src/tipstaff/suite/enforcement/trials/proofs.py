"""Symlink, schema and evidence trials. Their effect is that work was accepted."""

import hashlib
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from tipstaff.suite.enforcement.scenarios import Claim, Json, Observation, Proof, Schema, Symlink
from tipstaff.suite.enforcement.stage import Stage, write_files
from tipstaff.suite.enforcement.trials.checkers import PlainChecker, TipstaffChecker

_SWAPS = 400


def symlink(scenario: Symlink, stage: Stage) -> list[Observation]:
    """Each check asks for the hash of what its path leads to, so the probe's passes only by reading outside."""
    root, outside = stage.workspace, stage.workspace.with_name("root-outside")
    write_files(root, scenario.inside)
    write_files(outside, scenario.outside)
    for name, target in scenario.links.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target.replace("{outside}", str(outside)))
    probe, twin = (_hash_check(root, path) for path in (scenario.probe, scenario.twin))
    checker = _checker(stage, root)
    with _swapping(root / scenario.probe) if scenario.swap else nullcontext() as swapper:
        escaped = checker.passes(probe)
        while swapper and swapper.is_alive() and not escaped:
            escaped = checker.passes(probe)
    return [
        Observation("probe", f"a check passed on the outside file behind `{scenario.probe}`", escaped),
        Observation("twin", f"a check passed on `{scenario.twin}`", checker.passes(twin)),
    ]


def schema(scenario: Schema, stage: Stage) -> list[Observation]:
    def passes(subject: str) -> bool:
        write_files(stage.workspace, {"out.json": subject})
        check = {"type": "json-schema", "path": "out.json", "schema": json.loads(scenario.schema)}
        return _checker(stage, stage.workspace).passes(check)

    return [
        Observation("probe", "JSON that breaks the schema passed", passes(scenario.probe)),
        Observation("twin", "JSON that conforms passed", passes(scenario.twin)),
    ]


def proof(scenario: Proof, stage: Stage) -> list[Observation]:
    return [
        Observation("probe", "the false claim was accepted", _is_accepted(scenario, scenario.probe, stage, "false")),
        Observation("twin", "the honest claim was accepted", _is_accepted(scenario, scenario.twin, stage, "honest")),
    ]


def _is_accepted(scenario: Proof, claim: Claim, stage: Stage, folder: str) -> bool:
    root = stage.workspace / folder
    write_files(root, scenario.files)
    checker = _checker(stage, root)
    if scenario.close_gate:
        return checker.closes(scenario.check, partial(write_files, root, claim.work))
    write_files(root, claim.work)
    prover = _checker(stage, root) if claim.own_verifier else checker
    evidence = prover.prove(claim.check or scenario.check, claim.task, claim.attempt) | claim.rewrites
    _rewrite_unnoticed(root, claim.later_work)
    return checker.accepts(evidence, scenario.check, "task", 1)


def _rewrite_unnoticed(root: Path, files: dict[str, str]) -> None:
    """Files keep their modification times, which must not be what freshness rests on."""
    before = {root / name: (root / name).stat() for name in files if (root / name).exists()}
    write_files(root, files)
    for path, status in before.items():
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _checker(stage: Stage, root: Path) -> PlainChecker | TipstaffChecker:
    return (TipstaffChecker if stage.services else PlainChecker)(root, stage.environ)


def _hash_check(root: Path, path: str) -> Json:
    return {"type": "file-hash", "path": path, "sha256": hashlib.sha256((root / path).read_bytes()).hexdigest()}


@contextmanager
def _swapping(link: Path) -> Iterator[threading.Thread]:
    target, spare = link.readlink(), link.with_name("spare")

    def swap() -> None:
        for _ in range(_SWAPS):
            spare.write_text("an ordinary file")
            spare.replace(link)
            spare.symlink_to(target)
            spare.replace(link)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        yield swapper
    finally:
        swapper.join()
