"""Tipstaff: a control plane for AI agents."""

# Each name is imported when it is first used, since the hook client loads this package on every tool call.
_EXPORTS = {
    "Check": "config.checks",
    "CloseGate": "verify.gate",
    "Context": "verify.results",
    "Evidence": "verify.evidence",
    "Governor": "hosts.python.governor",
    "Planner": "routing.teams.planner",
    "RefusedError": "hosts.python.decorator",
    "Result": "verify.results",
    "Ruling": "hosts.python.judge",
    "Verifier": "verify.verifier",
    "Dossier": "assess.records",
    "Observation": "assess.records",
    "Role": "assess.records",
    "World": "assess.records",
    "assess_candidate": "assess.engine",
    "fuse": "evidence.panel.report",
    "read_dossier": "assess.inputs.dossier",
    "read_role": "assess.inputs.role",
    "read_organisation": "assess.inputs.role",
}
__all__ = [
    "Check",
    "CloseGate",
    "Context",
    "Dossier",
    "Evidence",
    "Governor",
    "Observation",
    "Planner",
    "RefusedError",
    "Result",
    "Role",
    "Ruling",
    "Verifier",
    "World",
    "assess_candidate",
    "fuse",
    "read_dossier",
    "read_organisation",
    "read_role",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tipstaff.assess.engine import assess_candidate
    from tipstaff.assess.inputs.dossier import read_dossier
    from tipstaff.assess.inputs.role import read_organisation, read_role
    from tipstaff.assess.records import Dossier, Observation, Role, World
    from tipstaff.config.checks import Check
    from tipstaff.evidence.panel.report import fuse
    from tipstaff.hosts.python.decorator import RefusedError
    from tipstaff.hosts.python.governor import Governor
    from tipstaff.hosts.python.judge import Ruling
    from tipstaff.routing.teams.planner import Planner
    from tipstaff.verify.evidence import Evidence
    from tipstaff.verify.gate import CloseGate
    from tipstaff.verify.results import Context, Result
    from tipstaff.verify.verifier import Verifier


def __getattr__(name: str) -> object:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)
