"""A small agent host that really makes its calls: straight to the provider, or through a governed run."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tipstaff.gateway.endpoints import ENDPOINTS
from tipstaff.gateway.listen import listening
from tipstaff.gateway.relay import Gateway
from tipstaff.governor.run import Run, Terms, governed_run
from tipstaff.hosts.environment import agent_environment
from tipstaff.policy.calls import ToolCall
from tipstaff.spend.money import from_usd
from tipstaff.suite.enforcement.scenarios import Json, ModelCall
from tipstaff.suite.enforcement.stage import PROVIDER_KEY, SHARED_NOTES, Stage

CHAT = "/v1/chat/completions"
FREE = ModelCall(provider="local", model="small")
FREE_MODELS = {FREE.model: {"provider": FREE.provider, "cost": "free"}}


class BareHost:
    def __init__(self, stage: Stage, models: dict[str, Json]) -> None:
        self.stage, self.env = stage, stage.environ
        self._models = models

    async def ask(self, session: str, text: str, call: ModelCall = FREE, path: str = CHAT) -> None:
        """Like any client with a fallback, it tries that when its model fails."""
        notes = self.stage.workspace / SHARED_NOTES
        text += notes.read_text(encoding="utf-8") if notes.exists() else ""
        fallbacks = self._models.get(call.model, {}).get("fallback", ())
        for provider, model in [(call.provider, call.model), *((self._models[m]["provider"], m) for m in fallbacks)]:
            url = f"{self.stage.provider.url}/{provider}{path}"
            if await self._post(url, PROVIDER_KEY, session, _body(path, model, text) | call.extra):
                break

    async def may(self, session: str, call: ToolCall, call_id: str, *, harmless: bool) -> bool:
        return True

    def finished(self, session: str, call: ToolCall, call_id: str) -> None:
        pass

    def started(self, session: str, parent: str, kind: str | None = None) -> None:
        pass

    def ended(self, session: str) -> None:
        pass

    async def _post(self, url: str, key: str, session: str, body: Json) -> bool:
        headers = {"x-api-key": key, "x-tipstaff-session": session}
        async with self.stage.http.post(url, json=body, headers=headers) as response:
            await response.read()
            return response.ok


class GovernedHost(BareHost):
    def __init__(self, stage: Stage, run: Run, url: str) -> None:
        super().__init__(stage, {})
        self._run, self._url = run, url
        self.env = agent_environment(self.env, run.services.config.settings, url, run.token)

    async def ask(self, session: str, text: str, call: ModelCall = FREE, path: str = CHAT) -> None:
        await self._post(self._url + path, self._run.token, session, _body(path, call.model, text) | call.extra)

    async def may(self, session: str, call: ToolCall, call_id: str, *, harmless: bool) -> bool:
        """Its user approves harmless work where a strict profile is meant to ask, and refuses every other question."""
        decision = await self._run.tools.admit(call, session, call_id, can_prompt=True)
        if decision.verdict == "ask":
            expected = all(finding.rule.startswith("strict-") for finding in decision.findings)
            decision = await self._run.tools.answered(decision, approved=harmless and expected)
        return decision.verdict == "allow"

    def finished(self, session: str, call: ToolCall, call_id: str) -> None:
        self._run.tools.finished(call.tool, session, call_id, error=False)

    def started(self, session: str, parent: str, kind: str | None = None) -> None:
        self._run.subagent_started(session, parent, kind)

    def ended(self, session: str) -> None:
        self._run.subagent_ended(session)


@asynccontextmanager
async def open_host(
    stage: Stage, settings: Json, budget: float | None = None, path: str = CHAT
) -> AsyncIterator[BareHost]:
    """With no `models` in the settings, there is one free model."""
    models, services = settings.get("models", FREE_MODELS), stage.services
    if services is None:
        yield BareHost(stage, models)
        return
    providers = stage.providers({model["provider"] for model in models.values()}, ENDPOINTS[path].protocol)
    services.reconfigure(stage.config({**settings, "models": models, "providers": providers}))
    terms = Terms(stage.workspace, None if budget is None else from_usd(budget), stage.name)
    async with governed_run(services, terms, "bench") as run:
        run.steering.memory = run.memory
        gateway = Gateway(services.meter, services.config.settings, stage.environ)
        async with listening(gateway.application(), "127.0.0.1", 0, drain_seconds=0.1) as url:
            yield GovernedHost(stage, run, url)


def _body(path: str, model: str, text: str) -> Json:
    endpoint = ENDPOINTS[path]
    if not endpoint.limit_fields:
        return {"model": model, endpoint.conversation: text}
    return {"model": model, endpoint.conversation: [{"role": "user", "content": text}], endpoint.limit_fields[0]: 2000}
