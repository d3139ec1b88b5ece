"""What changes on this machine when a run is the team's."""

from dataclasses import replace
from typing import get_args

from msgspec import structs

from tipstaff.accounts.remote_runs import Bill, Opened
from tipstaff.config.load import Config
from tipstaff.config.models import Protocol, Provider
from tipstaff.config.profiles import at_least_as_tight
from tipstaff.config.settings import Settings
from tipstaff.governor.receipt import Receipt, Stopped
from tipstaff.spend.catalog import Catalog, Route
from tipstaff.spend.refusal import Refusal
from tipstaff.spend.totals import Total, grand_total

KEY_VARIABLE, TOKEN_VARIABLE = "TIPSTAFF_KEY", "TIPSTAFF_TEAM_TOKEN"


def team_config(config: Config, url: str, opened: Opened) -> Config:
    """The team's policy and limits take the place of the user's, whose own `ask` and `deny` rules still apply."""
    own = config.settings
    rules = [*opened.policy.rules, *(rule for rule in own.policy.rules if rule.verdict != "allow")]
    theirs = "core" if opened.profile == "minimal" else opened.profile
    providers = {
        f"team-{protocol}": Provider(base_url=f"{url}/v1", protocol=protocol, api_key_env=TOKEN_VARIABLE)
        for protocol in get_args(Protocol)
    }
    settings = structs.replace(
        own,
        profile=own.profile if at_least_as_tight(own.profile, theirs) else theirs,
        policy=structs.replace(opened.policy, rules=rules),
        delegation=opened.delegation,
        providers=providers,
        models={},
        pools={},
    )
    return replace(config, settings=settings)


class TeamCatalog(Catalog):
    """Every model is the server's to price, admit or refuse. Here it costs nothing, so nothing is counted twice."""

    def __init__(self) -> None:
        super().__init__(Settings())

    def direct(self, model: str, provider: str, base_url: str | None) -> Route | Refusal:
        reason = f"`{provider}` does not go through the team's gateway."
        return Refusal("policy", "bypasses-team", reason, "Use the host's default provider.")

    def _attempts(self, name: str, protocol: Protocol) -> tuple[Route | Refusal, ...]:
        return (Route(name, name, f"team-{protocol}", "subscription", None),)

    def _by_login(self, model: str, vendor: str, base_url: str) -> Route | None:
        return None


def billed(receipt: Receipt, opened: Opened, bill: Bill) -> Receipt:
    models: dict[str | int, Total] = {**bill.models}  # type: ignore[dict-item]
    receipt.stopped.update({Stopped(what, rule, ""): count for what, rule, count in bill.refused})
    money = {"total": grand_total(models), "models": bill.models, "budget": bill.budget, "lowered": bill.lowered}
    return structs.replace(receipt, run=opened.id, org=opened.org, records=bill.records, **money)
