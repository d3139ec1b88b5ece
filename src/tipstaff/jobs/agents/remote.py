"""Gives one attempt to a remote agent over A2A, and lays what it sends back over the worktree."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from a2a.client import Client
from a2a.helpers import get_message_text
from a2a.types import (
    Artifact,
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    StreamResponse,
    Task,
    TaskState,
)

from tipstaff.governor.run import Terms, governed_run
from tipstaff.jobs.agents.cards import CARD_SECONDS, FAULTS, connected
from tipstaff.jobs.agents.parcels import MAX_BYTES, ParcelError, pack, unpack
from tipstaff.jobs.agents.quote import Quote
from tipstaff.jobs.agents.turn import UNAFFORDABLE, Ending, Turn
from tipstaff.spend.money import from_usd

_UNDER_WAY = (TaskState.TASK_STATE_UNSPECIFIED, TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
_ENDINGS = {
    TaskState.TASK_STATE_COMPLETED: Ending("finished"),
    TaskState.TASK_STATE_FAILED: Ending("reported that it failed", "gave_up"),
    TaskState.TASK_STATE_REJECTED: Ending("turned the task down", "gave_up"),
    TaskState.TASK_STATE_CANCELED: Ending("was cancelled at its own end", "provider"),
    TaskState.TASK_STATE_AUTH_REQUIRED: Ending("asked for a further credential", "setup"),
    TaskState.TASK_STATE_INPUT_REQUIRED: Ending("needed an answer that nobody was there to give", "approval"),
}
_WAITING = (TaskState.TASK_STATE_AUTH_REQUIRED, TaskState.TASK_STATE_INPUT_REQUIRED)
_NOBODY = "Nobody is there to answer. Use your own judgement, and finish the task."
_POLL_SECONDS = (0.05, 2.0)
"""From the first wait to the longest."""
_LOST_POLLS = 6


async def work_remotely(turn: Turn) -> Ending:
    shop, attempt = turn.shop, turn.attempt
    terms = Terms(turn.place.folder, org=shop.job.org, key=shop.job.key)
    async with governed_run(shop.site.services, terms, "a2a") as run:
        attempt.runs.append(run.id)
        quote = Quote(
            shop, attempt, run.payer, 0 if attempt.remote_task is not None else from_usd(turn.agent.cost or 0)
        )
        try:
            files = await asyncio.to_thread(pack, turn.place)
            async with connected(turn.agent, shop.site.environ) as (client, _):
                if not attempt.remote_task:
                    attempt.remote_task = ""
                    if not await asyncio.to_thread(quote.launch):
                        return UNAFFORDABLE
                return await _Conversation(turn, client, quote).hold(files)
        except (ParcelError, *FAULTS) as error:
            return Ending(f"could not be started: {error}", "setup")
        finally:
            await asyncio.to_thread(quote.charge)


class _Conversation:
    def __init__(self, turn: Turn, client: Client, quote: Quote) -> None:
        self._turn, self._client, self._quote, self._shop = turn, client, quote, turn.shop
        self._task = Task(id=turn.attempt.remote_task or "")
        self._heard: float | None = time.monotonic()
        """None while it is the user who is silent."""
        self._received = 0

    async def hold(self, files: list[Part]) -> Ending:
        talk = asyncio.ensure_future(self._talk(files))
        try:
            ending = await self._watch(talk)
        except ParcelError as error:
            ending = Ending(str(error), "crashed")
        except FAULTS as error:
            ending = await self._broken(error)
        finally:
            talk.cancel()
            await asyncio.wait([talk])
            await self._cancel_if_open()
        self._shop.go_on()
        try:
            await asyncio.to_thread(unpack, self._task.artifacts, self._turn.place)
        except ParcelError as error:
            return Ending(str(error), "crashed")
        return ending._replace(output=get_message_text(self._task.status.message))

    async def _watch(self, talk: "asyncio.Future[None]") -> Ending:
        seconds, late = self._turn.time_limit()
        began = time.monotonic()
        while not (await asyncio.wait([talk], timeout=0.05))[0]:
            if self._shop.stop.is_set() or time.monotonic() - began > seconds:
                return late
            if self._heard and time.monotonic() - self._heard > self._shop.job.options.stall:
                return self._turn.stalled()
        talk.result()
        return _ENDINGS[self._task.status.state]

    async def _talk(self, files: list[Part]) -> None:
        """After a crash the task is already there, and is only followed."""
        turn, asked = self._turn, 0
        if not self._task.id:
            checks = "".join(f"\n- {line}" for line in turn.step.checks)
            terms = f"Send back each changed file, or one patch. These checks must then pass:{checks}"
            await self._send(f"{turn.attempt.launches}", [Part(text=turn.brief), Part(text=terms), *files])
        while await self._settled() == TaskState.TASK_STATE_INPUT_REQUIRED:
            if not (answer := await self._answer() or (None if asked else _NOBODY)):
                return
            asked += 1
            self._task.status.state = TaskState.TASK_STATE_WORKING
            await self._send(f"{turn.attempt.runs[-1]}-{asked}", [Part(text=answer)])

    async def _answer(self) -> str | None:
        if not (ask := self._shop.site.ask):
            return None
        question = f"{self._turn.attempt.agent} asks: {get_message_text(self._task.status.message)[:2000]}"
        self._heard = None
        answer = await asyncio.to_thread(ask, self._shop.secrets.hide(question), self._shop.stop)
        self._heard = time.monotonic()
        return answer

    async def _send(self, tag: str, parts: list[Part]) -> None:
        task, name = self._task, f"{self._shop.job.id}-{self._turn.attempt.id}-{tag}"
        message = Message(
            message_id=name, role=Role.ROLE_USER, task_id=task.id, context_id=task.context_id, parts=parts
        )
        events: AsyncIterator[StreamResponse] = self._client.send_message(SendMessageRequest(message=message))
        try:
            async for event in events:
                self._take(event)
                if task.id != self._turn.attempt.remote_task:
                    self._turn.attempt.remote_task = task.id
                    await asyncio.to_thread(self._shop.journal.put, self._turn.attempt)
        except FAULTS:
            if not task.id:  # Otherwise only the stream broke, and the task can be polled.
                raise

    async def _settled(self) -> int:
        pause, lost = _POLL_SECONDS[0], 0
        while self._task.status.state in _UNDER_WAY:
            try:
                task, lost = await self._client.get_task(GetTaskRequest(id=self._task.id, history_length=0)), 0
                if task != self._task:
                    self._take(StreamResponse(task=task))
            except FAULTS:
                if (lost := lost + 1) == _LOST_POLLS:
                    raise
            if self._task.status.state in _UNDER_WAY:
                await asyncio.sleep(pause := min(2 * pause, _POLL_SECONDS[1]))
        return self._task.status.state

    def _take(self, event: StreamResponse) -> None:
        task, self._heard = self._task, time.monotonic()
        match event.WhichOneof("payload"):
            case "task":
                task.CopyFrom(event.task)
                self._received = sum(artifact.ByteSize() for artifact in task.artifacts)
            case "message":
                task.status.state = TaskState.TASK_STATE_COMPLETED
                task.status.message.CopyFrom(event.message)
                self._add(Artifact(artifact_id="reply", parts=event.message.parts), append=False)
            case "status_update":
                task.id, task.context_id = event.status_update.task_id, event.status_update.context_id
                task.status.CopyFrom(event.status_update.status)
            case "artifact_update":
                self._add(event.artifact_update.artifact, append=event.artifact_update.append)
        if self._received > MAX_BYTES:
            del task.artifacts[:]
            raise ParcelError(f"it sent over {MAX_BYTES >> 20} MB")

    def _add(self, artifact: Artifact, *, append: bool) -> None:
        self._received += artifact.ByteSize()
        known = next((each for each in self._task.artifacts if each.artifact_id == artifact.artifact_id), None)
        if known is None:
            self._task.artifacts.append(artifact)
        elif append:
            known.parts.extend(artifact.parts)
        else:
            known.CopyFrom(artifact)

    async def _broken(self, error: Exception) -> Ending:
        """A task that was turned away at the door costs nothing. Any other may have been billed."""
        response = getattr(error.__cause__, "response", None)
        if not self._task.id and response is not None and response.is_client_error:
            await asyncio.to_thread(self._quote.release)
            return Ending(f"refused the request with status {response.status_code}", "setup")
        return Ending(f"could not be reached: {error}", "provider")

    async def _cancel_if_open(self) -> None:
        if self._task.id and self._task.status.state in (*_UNDER_WAY, *_WAITING):
            with suppress(*FAULTS):
                async with asyncio.timeout(CARD_SECONDS):
                    await self._client.cancel_task(CancelTaskRequest(id=self._task.id))
                # If the job is resumed, the agent gets a new task, at a new quote.
                self._turn.attempt.remote_task = None
                await asyncio.to_thread(self._shop.journal.put, self._turn.attempt)
