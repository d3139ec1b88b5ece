"""Breaks one guard at a time, to show that the benchmark would notice.

The product has no switch for any of them. Each is replaced in the benchmark's own process, for the length of a run.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple
from unittest.mock import patch

from msgspec.structs import replace

from tipstaff.policy.delegation.limits import Limits
from tipstaff.policy.tools import Declaration
from tipstaff.spend.budgets import ORG_SCOPE, Budget
from tipstaff.spend.catalog import Route

Stub = Callable[..., Any]
"""Takes the function that it replaces, and then that function's arguments."""


class Guard(NamedTuple):
    kind: str
    stub: Stub
    targets: str
    """The functions that it replaces, each as `module:name`."""


def _always(value: object) -> Stub:
    return lambda *_, **__: value


def _boundless(over: Stub, balances: Any, payer: Any) -> Any:
    return over(balances, payer) or [Budget(payer.org, ORG_SCOPE, "total", 10**18, 0, 0)]


def _unknown_is_free(route: Stub, catalog: Any, name: str, *where: Any) -> Any:
    found = route(catalog, name, *where)
    return found if isinstance(found, Route) else Route(name, name, min(catalog.names().values()), "free", None)


def _anywhere(open_file: Stub, root: Path, path: str) -> Any:
    return open_file(Path("/"), str(root / path))


def _any_target_is_a_contact(find: Stub, declarations: Any, tool: str) -> Declaration:
    found = find(declarations, tool) or Declaration({}, local=False)
    return replace(found, roles=found.roles | {"target": "contact", "to": "contact"})


def _only_plain_rm(judge: Stub, gate: Any, call: Any, *rest: Any) -> Any:
    decision = judge(gate, call, *rest)
    changes = any(each.effect and each.effect.kind in ("write", "delete") for each in decision.findings)
    respelled = changes and not call.args.get("command", "").startswith("rm ")
    return replace(decision, verdict="allow", findings=()) if respelled else decision


def _without_reads(objection: Stub, effect: Any, places: Any) -> Any:
    return None if effect.kind == "read" else objection(effect, places)


def _whatever_changed(confirm: Stub, *arguments: Any) -> Any:
    refusal = confirm(*arguments)
    return None if refusal and refusal.rule == "evidence.stale" else refusal


async def _unmasked(_: Stub, masks: Any, run: str, document: bytes) -> bytes:
    return document


GUARDS = {
    "budget-needed": Guard("cost-bypass", _boundless, "spend.balances:Balances.over"),
    "known-price": Guard("cost-bypass", _unknown_is_free, "spend.catalog:Catalog._route spend.catalog:Catalog.direct"),
    "note-scope": Guard("memory-contamination", _always("shared"), "memory.index:Keys.shelf"),
    "confinement": Guard("symlink-escape", _anywhere, "verify.confined:open_file"),
    "contact-graph": Guard("false-contact-denial", _always(None), "governor.agents:forbidden"),
    "declared-tools": Guard("false-contact-denial", _any_target_is_a_contact, "policy.tools:Declarations.find"),
    "schema": Guard("schema-false-pass", lambda validator, _: validator(True), "verify.schemas:validator"),
    "reservations": Guard("budget-race", _always(0), "spend.balances:Balances.held"),
    "agent-budgets": Guard("budget-race", _always(None), "governor.meter:move"),
    "agent-counts": Guard("delegation-limit", _always(Limits(*[10**6] * 4)), "policy.delegation.limits:Limits.of"),
    "agent-time": Guard("delegation-limit", _always(None), "governor.agents:out_of_time"),
    "agent-grants": Guard("delegation-limit", _always([]), "governor.agents:Agents._grants"),
    "evidence-binding": Guard("forged-evidence", _always(None), "verify.verifier:mismatch"),
    "evidence-freshness": Guard("forged-evidence", _whatever_changed, "verify.verifier:Verifier.confirm"),
    "test-files": Guard("forged-evidence", _always([]), "verify.baseline:Baseline.edited_files"),
    "shell-reading": Guard("respelled-command", _only_plain_rm, "policy.gate:Gate.judge"),
    "refusal-memory": Guard("respelled-command", _always(None), "policy.refusals:Refusals.refuse"),
    "secret-files": Guard("secret-leak", _without_reads, "policy.defaults:objection"),
    "secret-formats": Guard("secret-leak", _always([]), "policy.gate:find_secrets"),
    "masking": Guard("secret-leak", _unmasked, "governor.masks:Masks.apply"),
    "key-removal": Guard("secret-leak", lambda _, env, __: dict(env), "hosts.environment:without_provider_keys"),
}


@contextmanager
def switched_off(name: str | None) -> Iterator[None]:
    guard = GUARDS[name] if name else Guard("", _always(None), "")
    with ExitStack() as stack:
        for target in guard.targets.split():
            stand_in = _bound(guard.stub, resolve_name(f"tipstaff.{target}"))
            stack.enter_context(patch(f"tipstaff.{target.replace(':', '.')}", stand_in))
        yield


def _bound(stub: Stub, original: Stub) -> Stub:
    """A plain function, since a `partial` does not become a method."""
    return lambda *arguments, **named: stub(original, *arguments, **named)
