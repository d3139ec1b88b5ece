"""Meters the model calls that DSH sends to a provider by itself, from what its plugin reports."""

from tipstaff.gateway.call import Call
from tipstaff.gateway.endpoints import CHAT
from tipstaff.gateway.history import History
from tipstaff.gateway.limit_fields import NEW, chat_limit_fields, field_at
from tipstaff.governor.admission import Admission
from tipstaff.governor.run import Run
from tipstaff.hosts.control import Reply
from tipstaff.hosts.dsh.messages import Model, ModelEnded
from tipstaff.ledger.labels import label
from tipstaff.spend.charges import Report
from tipstaff.spend.rates import Usage
from tipstaff.spend.refusal import Refusal

# DSH's own form of a request has messages, blocks and tools enough like these to be bounded in the same way.
_DIRECT = CHAT._replace(name="direct")
_NEVER_SENT = ("NO_ADAPTER", "MISSING_CREDENTIAL", "AUTH", "QUOTA", "RATE_LIMIT", "INVALID_REQUEST", "SERVER")


class DirectCalls:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._meter = run.services.meter
        self._history = History()
        self._open: dict[int, tuple[Admission, Call]] = {}

    async def admit(self, message: Model) -> Reply:
        call = Call(self._run.payer, _DIRECT, {}, bytes(message.request), self._history)
        call.session, call.purpose = message.session, message.purpose
        route = self._meter.catalog.direct(call.model, message.provider, message.base_url)
        outcome = await self._meter.admit(self._run.payer, route, call)
        if isinstance(outcome, Refusal):
            return {"deny": str(outcome)}
        self._open[outcome.call] = outcome, call
        declared = self._run.services.config.settings.providers.get(outcome.route.provider)
        honoured = (declared.limit_field if declared else None) or field_at(message.base_url or "")
        fields = chat_limit_fields(honoured, call.model, [NEW])
        return {"ticket": outcome.call, "maxTokens": outcome.output_limit, "chatLimitFields": fields}

    def settle(self, message: ModelEnded) -> None:
        if opened := self._open.pop(message.ticket, None):
            admission, call = opened
            self._meter.settle(admission, report := _report(message))
            call.learn(report)

    def abandon(self) -> None:
        for ticket in list(self._open):
            self.settle(ModelEnded(ticket=ticket))


def _report(message: ModelEnded) -> Report:
    counts = message.usage
    usage = Usage(counts.input_tokens, counts.cache_read_tokens, counts.cache_write_tokens, output=counts.output_tokens)
    return _outcome(message, usage if usage.all_input else None)


def _outcome(message: ModelEnded, usage: Usage | None) -> Report:
    failure = message.failure
    if message.finish == "error" and failure:
        rejected = not (message.answered or usage) and (failure.status is not None or failure.code in _NEVER_SENT)
        return Report(usage, rejected=rejected, error=label(failure.code or "error").lower().replace("_", "-"))
    if message.finish in (None, "aborted", "error"):
        return Report(usage, error="hangup")
    return Report(usage, final=usage is not None, error=None if usage else "no-usage")
