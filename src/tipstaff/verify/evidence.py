"""A check's result, bound to its task, its attempt, its definition and the work, and sealed by the verifier."""

import hashlib
import hmac
import json
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tipstaff.config.checks import Check
from tipstaff.verify.results import Result, Status


class Evidence(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    task: str
    attempt: int
    name: str
    type: str
    check: str
    """The hash of the check's definition."""
    subject: str
    """The hash of what was checked: one file for a file check, and otherwise all the work under the root."""
    result: Result
    by_products: tuple[str, ...] = ()
    """Files that the checks wrote, which `subject` leaves out."""
    seal: str = ""

    @property
    def status(self) -> Status:
        return self.result.status

    @property
    def reason(self) -> str:
        return self.result.reason

    @property
    def passed(self) -> bool:
        return self.result.passed


class Refusal(NamedTuple):
    rule: str
    reason: str
    remedy: str


def definition_hash(check: Check) -> str:
    return hashlib.sha256(_canonical(check)).hexdigest()


def sealed(evidence: Evidence, key: bytes) -> Evidence:
    mac = hmac.digest(key, b"tipstaff evidence\0" + _canonical(replace(evidence, seal="")), "sha256")
    return replace(evidence, seal=mac.hex())


def mismatch(evidence: Evidence, key: bytes, check: Check, task: str, attempt: int) -> Refusal | None:
    """Why `evidence` is no proof that `check` passed in this attempt, whatever the work now holds."""
    again = "Run the checks again."
    if not hmac.compare_digest(sealed(evidence, key).seal.encode(), evidence.seal.encode(errors="replace")):
        return Refusal("evidence.forged", "this verifier did not write the evidence, or it has been altered", again)
    if (evidence.task, evidence.attempt) != (task, attempt):
        return Refusal("evidence.other-task", "the evidence belongs to another task or attempt", again)
    if evidence.check != definition_hash(check):
        return Refusal("evidence.other-check", "the evidence is for a check with another definition", again)
    if not evidence.passed:
        return Refusal("evidence.not-passed", f"{evidence.name}: {evidence.reason}", f"Fix the work. {again}")
    return None


def _canonical(value: object) -> bytes:
    """File names need not be valid Unicode, which only this encoder allows for."""

    def fields(item: object) -> object:
        return (
            [item.__struct_config__.tag, msgspec.structs.asdict(item)]
            if isinstance(item, msgspec.Struct)
            else str(item)
        )

    return json.dumps(value, sort_keys=True, default=fields).encode()
