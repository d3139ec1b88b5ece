"""Turns what is known of a finished model call into its record."""

from tipstaff.governor.admission import Admission
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import ModelSettled
from tipstaff.spend.bounds import quote
from tipstaff.spend.catalog import Route
from tipstaff.spend.charges import Charge, Report, output_bound, priced
from tipstaff.spend.rates import Usage
from tipstaff.spend.refusal import Refusal

_NOTHING = Usage()
_FREE = Charge(0, estimated=False)


def settlement(admission: Admission, report: Report, served: Route, now: float) -> ModelSettled:
    usage = report.usage or _NOTHING
    demand = admission.demand
    tiers = report.tiers if report.tiers is not None else demand.tiers if demand else ()
    charge = covered = _FREE
    if report.rejected or not admission.request.billable:
        pass
    elif served.prices is None or served.cost_class in ("free", "free_limited"):
        charge = Charge(report.billed or 0, estimated=False)  # A model may not be as free as it was declared.
    elif admission.quote is None:
        covered = priced(served.prices, usage, tiers, admission.began, now)
    elif report.final:
        charge = priced(served.prices, usage, tiers, admission.began, now)
        if report.billed is not None and report.billed > charge.amount:
            charge = Charge(report.billed, estimated=False)
    else:
        charge = Charge(_estimate(admission, report, served, tiers, now), estimated=True)
    return ModelSettled(
        admission.call,
        label(admission.route.name),
        charge.amount,
        max(0, round((now - admission.began) * 1000)),
        usage.input,
        usage.cached_input,
        usage.cache_write,
        usage.cache_write_1h,
        usage.output,
        usage.reasoning,
        label(report.model) if report.model and report.model != admission.route.upstream else None,
        tuple(map(label, tiers)),
        covered.amount,
        charge.estimated,
        report.error,
    )


def _estimate(admission: Admission, report: Report, served: Route, tiers: tuple[str, ...], now: float) -> int:
    """The most that the provider can have billed, given what it had reported before the call broke off."""
    demand, seen = admission.demand, report.usage
    if demand is None or served.prices is None or demand.tool_rounds or demand.alternatives:
        return admission.reserved
    output = output_bound(admission.output_limit or 0, now - admission.began, stopped=report.stopped)
    if seen and seen.all_input:
        output = max(seen.output, (output + demand.extra_output) * demand.copies)
        usage = Usage(seen.input, seen.cached_input, seen.cache_write, seen.cache_write_1h, output)
        return max(1, priced(served.prices, usage, tiers, admission.began, now).amount)
    bound = quote(admission.request.tighter_demand() or demand, (served,), admission.began)
    return admission.reserved if isinstance(bound, Refusal) else min(admission.reserved, bound.cost(output))
