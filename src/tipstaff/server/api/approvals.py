"""The tool calls that wait for a person."""

import asyncio
from typing import Literal

import msgspec

from tipstaff.access.capabilities import Action
from tipstaff.accounts.approvals import Question, record_answer, waiting
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.shapes import ApprovalId, Page, Paged, Request, page_of_list
from tipstaff.server.api.route import Context, afterwards


class NewAnswer(Request, kw_only=True):
    id: ApprovalId
    answer: Literal["once", "run", "always", "refused"]


class Answered(msgspec.Struct):
    id: str
    answer: str


@afterwards(Action("approvals.list", "read_approvals"))
async def listing(context: Context, query: Paged) -> Page[Question]:
    """List the tool calls that wait for approval."""
    return page_of_list(await asyncio.to_thread(waiting, context.services.store, context.caller.org), query)


@use_case(Action("approvals.answer", "approve"))
def answer(turn: Turn, new: NewAnswer) -> Answered:
    """Answer a waiting call."""
    ((body,),) = turn.book.sql.execute("SELECT body FROM questions WHERE id = ?", (new.id,))
    record_answer(msgspec.json.decode(body, type=Question), new.answer, turn.book)
    return Answered(new.id, new.answer)
