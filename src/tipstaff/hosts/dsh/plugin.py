"""Answers one instance of the plugin, by translating each message for the governor."""

import logging

from tipstaff.governor.run import Run
from tipstaff.governor.search import Wish
from tipstaff.governor.tools import explained
from tipstaff.hosts.control import Reply
from tipstaff.hosts.dsh import messages
from tipstaff.hosts.dsh.direct import DirectCalls
from tipstaff.hosts.host import Launch
from tipstaff.hosts.python.own import standing
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Decision
from tipstaff.routing.models.candidates import Need

log = logging.getLogger("tipstaff")

_KINDS = {
    "session/created": "session.started",
    "session/disposed": "session.ended",
    **{
        f"{subject}/{phase}": f"{subject}.{phase}ed"
        for subject in ("turn", "step", "compaction", "workflow")
        for phase in ("start", "end")
    },
}


class Plugin:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._direct = DirectCalls(launch.run) if launch.run else None
        self._asked: dict[tuple[str | None, str | None], Decision] = {}
        self._parents: dict[str | None, str | None] = {}
        """Of each open session."""

    async def answer(self, line: bytes) -> Reply:
        message, run, direct = messages.decode(line), self._launch.run, self._direct
        if run is None or direct is None or isinstance(message, messages.Hello):
            services = self._launch.config.profile.services
            log.info("DeepSeek Harness has loaded Tipstaff; services: %s", ", ".join(services) or "none")
            return {"services": services}
        match message:
            case messages.Route(base_url=url):
                # A call that reaches the gateway may not say whose it is, so its agent's standing is checked here.
                if refusal := await run.refuse_agent(message.session, message.model):
                    return {"deny": str(refusal)}
                return {"metered": self._is_gateway(url)}
            case messages.Request():
                return {"model": await self._choose_model(run, message)}
            case messages.Prompt():
                return {"section": await run.memory(message.session)}
            case messages.Model():
                return await direct.admit(message)
            case messages.ModelEnded():
                direct.settle(message)
            case messages.Tool():
                return await self._judge(run, message)
            case messages.Answer():
                asked = self._asked.pop((message.session, message.call_id))
                return _verdict(await run.tools.answered(asked, approved=message.approved))
            case messages.ToolEnded():
                run.tools.finished(message.name, message.session, message.call_id, error=message.error)
            case messages.UserSpoke():
                run.user_spoke(message.session, message.text)
            case messages.Stopping():
                return {"steer": await run.stopping(message.session)}
            case messages.Receipt():
                return await standing(run)
            case messages.Event():
                self._note(run, message)
        return {}

    def close(self) -> None:
        if self._direct:
            self._direct.abandon()
        if run := self._launch.run:  # DSH exits without disposing of its last sessions.
            for session in self._parents:
                run.note("session.ended", session)

    def _is_gateway(self, base_url: str | None) -> bool:
        return (base_url or "").rstrip("/").removesuffix("/v1") == self._launch.gateway_url

    async def _choose_model(self, run: Run, request: messages.Request) -> str:
        """DSH is told the real model, for its log. The gateway still fails over within the pool."""
        gateway, wanted = self._launch.gateway, run.steering.model or request.model
        if gateway is None or not self._is_gateway(request.base_url):
            return request.model
        if wanted not in gateway.router.pools or not request.session:
            return wanted
        wish = Wish(Need("anthropic", frozenset(["tools"])), request.session)
        # Failed checks are left to the gateway, which can see whether the request's effort can still rise.
        search = await gateway.router.search(run.payer, wanted, wish)
        search.next()
        search.abandon()
        search.commit(offered=True)
        return search.chosen.stay.model if search.chosen else wanted

    async def _judge(self, run: Run, tool: messages.Tool) -> Reply:
        arguments = tool.arguments if isinstance(tool.arguments, dict) else {"input": tool.arguments}
        call = ToolCall(tool.name, arguments, tool.cwd, tool.reasoned)
        decision = await run.tools.admit(call, tool.session, tool.call_id, can_prompt=tool.can_prompt, also=tool.also)
        if decision.verdict == "ask":
            self._asked[tool.session, tool.call_id] = decision
        return _verdict(decision)

    def _note(self, run: Run, event: messages.Event) -> None:
        session = event.session
        match event.type:
            case "subagent/start" if session:
                return run.subagent_started(session, self._parents.get(session))
            case "subagent/end" if session:
                return run.subagent_ended(session, event.outcome)
            case "session/created":
                self._parents[session] = event.parent
            case "session/disposed":
                self._parents.pop(session, None)
                run.agents.ended(session)
        fields = {name: getattr(event, name) for name in ("parent", "subject", "turn", "step", "outcome")}
        return run.note(_KINDS[event.type], session, **fields)


def _verdict(decision: Decision) -> Reply:
    fields = {name: getattr(decision, name) for name in ("verdict", "rule", "reason", "remedy")}
    return fields | {decision.verdict: explained(decision) if decision.verdict != "allow" else True}
