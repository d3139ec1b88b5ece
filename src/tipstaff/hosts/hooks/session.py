"""Translates one host session's hook events for the governor.

To act on another event, name it in the host's dialect and give it a case in `answer`.
"""

from tipstaff.governor.run import Run
from tipstaff.hosts.control import Reply
from tipstaff.hosts.hooks.dialects import CARRY_ON, Dialect
from tipstaff.hosts.hooks.events import Event, Request
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Decision

_TURN_OUTCOMES = {"Stop": "completed", "StopFailure": "error", "Interrupt": "interrupted"}


class Session:
    def __init__(self, dialect: Dialect, session: str) -> None:
        self._dialect = dialect
        self._id = session
        self._turn = 0
        self._in_turn = False
        self._subagents: set[str] = set()
        self._asked: dict[str | None, Decision] = {}

    async def answer(self, run: Run, request: Request) -> Reply:
        event = request.event
        match event.name:
            case "PreToolUse":
                return await self._judge(run, request)
            case "PostToolUse" | "PostToolUseFailure":
                await self._finish(run, request)
            case "SessionStart" if event.source == "compact":  # The summary has replaced the notes.
                return await self._notes(run, event)
            case "SessionStart":
                run.note("session.started", self._id)
            case "SessionEnd":
                self.end(run)
            case "UserPromptSubmit" if not event.agent_id:
                self._start_turn(run)
                run.user_spoke(self._id, event.prompt)
                if self._turn == 1:
                    return await self._notes(run, event)
            case "Stop" | "StopFailure" | "Interrupt" if not event.agent_id:
                if event.name == "Stop" and (feedback := await run.stopping(self._id)):
                    return {"say": {"decision": "block", "reason": feedback}}
                self._end_turn(run, _TURN_OUTCOMES[event.name])
            case "PreCompact":
                run.note("compaction.started", event.actor)
            case "PostCompact":
                run.note("compaction.ended", event.actor)
            case "SubagentStart":
                self._subagents.add(event.actor)
                run.subagent_started(event.actor, kind=event.agent_type)  # Neither host says whose child it is.
            # Claude Code also reports the end of its own background work, such as a summary, which never started.
            case "SubagentStop" if event.actor in self._subagents:
                self._subagents.remove(event.actor)
                run.subagent_ended(event.actor)
        return CARRY_ON

    def end(self, run: Run) -> None:
        self._end_turn(run, "unfinished")
        run.note("session.ended", self._id)

    async def _judge(self, run: Run, request: Request) -> Reply:
        event, dialect = request.event, self._dialect
        if not event.tool_name:
            raise ValueError("the event names no tool")
        arguments = event.tool_input if isinstance(event.tool_input, dict) else {"input": event.tool_input}
        call = ToolCall(dialect.tool_name(event.tool_name), arguments, event.cwd)
        decision = await run.tools.admit(call, event.actor, event.tool_use_id, can_prompt=dialect.can_prompt(request))
        if decision.verdict == "ask":
            self._asked[event.tool_use_id] = decision
        return dialect.verdict(decision, run.services.config.settings)

    async def _finish(self, run: Run, request: Request) -> None:
        event, dialect = request.event, self._dialect
        tool = dialect.tool_name(event.tool_name)
        run.tools.finished(tool, event.actor, event.tool_use_id, error=dialect.failed(request))
        # No hook reports the answer to a prompt, but a call that ran was approved.
        if decision := self._asked.pop(event.tool_use_id, None):
            await run.tools.answered(decision, approved=True)

    def _start_turn(self, run: Run) -> None:
        self._end_turn(run, "unfinished")
        self._turn, self._in_turn = self._turn + 1, True
        run.note("turn.started", self._id, turn=self._turn)

    def _end_turn(self, run: Run, outcome: str) -> None:
        if self._in_turn:
            self._in_turn = False
            run.note("turn.ended", self._id, turn=self._turn, outcome=outcome)

    async def _notes(self, run: Run, event: Event) -> Reply:
        """They stay in the conversation, so they are given once, and the provider's cache keeps working."""
        section = await run.memory(self._id)
        context = {"hookEventName": event.name, "additionalContext": section}
        return {"say": {"hookSpecificOutput": context}} if section else CARRY_ON
