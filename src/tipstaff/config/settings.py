"""The whole of `tipstaff.toml`."""

from typing import Self

from tipstaff.config.agents import Agent, Name, Solve
from tipstaff.config.approvals import Approvals
from tipstaff.config.budgets import Budget, Gateway
from tipstaff.config.checks import Verify
from tipstaff.config.delegation import Delegation
from tipstaff.config.errors import nearest
from tipstaff.config.hosts import Hosts
from tipstaff.config.ledger import Ledger
from tipstaff.config.memory import Memory
from tipstaff.config.models import Model, Provider
from tipstaff.config.policy import Policy
from tipstaff.config.profiles import ProfileName, at_least_as_tight
from tipstaff.config.reliabilities import Reliabilities
from tipstaff.config.routing import Pool, Routing
from tipstaff.config.sandbox import Sandbox
from tipstaff.config.section import Section
from tipstaff.config.server import Server
from tipstaff.config.store import check_url
from tipstaff.config.trust import Trust


class Settings(Section, frozen=True, kw_only=True):
    profile: ProfileName = "standard"
    store: str | None = None
    """A PostgreSQL URL. Without one, the store is a SQLite file in Tipstaff's home."""
    providers: dict[str, Provider] = {}
    models: dict[str, Model] = {}
    pools: dict[str, Pool] = {}
    routing: Routing = Routing()
    budget: Budget = Budget()
    gateway: Gateway = Gateway()
    server: Server = Server()
    ledger: Ledger = Ledger()
    policy: Policy = Policy()
    delegation: Delegation = Delegation()
    verify: Verify = Verify()
    approvals: Approvals = Approvals()
    sandbox: Sandbox = Sandbox()
    memory: Memory = Memory()
    trust: Trust = Trust()
    reliabilities: Reliabilities = Reliabilities()
    hosts: Hosts = Hosts()
    agents: dict[Name, Agent] = {}
    solve: Solve = Solve()

    def __post_init__(self) -> None:
        if self.store is not None:
            check_url(self.store)
        for name, model in self.models.items():
            if model.provider not in self.providers:
                hint = nearest(model.provider, self.providers)
                raise ValueError(f"`models.{name}.provider` names the undeclared provider `{model.provider}`{hint}")
            for fallback in model.fallback:
                if fallback not in self.models:
                    hint = nearest(fallback, self.models)
                    raise ValueError(f"`models.{name}.fallback` names the undeclared model `{fallback}`{hint}")
        for name, pool in self.pools.items():
            if name in self.models:
                raise ValueError(f"`pools.{name}` has the name of a model")
            for member in (member for member in pool.models if member not in self.models):
                raise ValueError(f"`pools.{name}` names the undeclared model `{member}`{nearest(member, self.models)}")

    def tightens(self, key: str, base: Self) -> bool:
        return key == "profile" and at_least_as_tight(self.profile, base.profile)
