"""Describes a call for the router: what a model must be able to do, and which conversation the call belongs to."""

from tipstaff.gateway import effort
from tipstaff.gateway.call import Call
from tipstaff.gateway.demand import IMAGE_TOKENS
from tipstaff.gateway.prompts import opening_of
from tipstaff.governor.search import Wish
from tipstaff.routing.models.candidates import Need

# An estimate this time, not a bound: bytes would rule out models that the call fits three times over.
_BYTES_A_TOKEN, _TOKENS_AN_IMAGE = 3.5, 1500


def wish_of(call: Call) -> Wish:
    demand, protocol = call.demand(), call.api.protocol
    text = demand.input_tokens - demand.images * IMAGE_TOKENS[protocol]
    has_tools = any(len(call.body.fields.get(name, b"")) > len(b"null") for name in ("tools", "functions"))
    capabilities = frozenset(name for name, needed in (("tools", has_tools), ("images", demand.images)) if needed)
    need = Need(protocol, capabilities, int(text / _BYTES_A_TOKEN) + demand.images * _TOKENS_AN_IMAGE)
    rises = effort.can_rise(call.api, call.body)
    previous = call.body.get("previous_response_id", str)
    if session := call.session or previous:
        return Wish(need, session, effort_can_rise=rises, continues=previous)
    # With no session header, a conversation is known by how it opens, and its first turn has no cache to lose.
    opening, answer = opening_of(call.api, call.body)
    if answer is None:
        return Wish(need, str(hash(opening)), opens=True, effort_can_rise=rises)
    return Wish(need, str(hash((opening, answer))), effort_can_rise=rises, began_as=str(hash(opening)))
