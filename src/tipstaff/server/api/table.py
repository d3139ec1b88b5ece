"""Every route under `/api`. To add one, write a use case and give it a line here."""

from tipstaff.accounts.resources import catalogue, evidence, investigations, rulings
from tipstaff.server.api import approvals, budgets, keys, ledger, members, sessions
from tipstaff.server.api.route import Route

ROUTES = (
    Route("GET", "/whoami", sessions.whoami),
    Route("POST", "/session", sessions.log_in, 201),
    Route("DELETE", "/session", sessions.log_out),
    Route("POST", "/invitation/accept", members.accept, 201),
    Route("GET", "/ledger", ledger.records),
    Route("GET", "/spend", ledger.spend),
    Route("GET", "/keys", keys.listing),
    Route("POST", "/keys", keys.create, 201),
    Route("DELETE", "/keys/{id}", keys.revoke),
    Route("GET", "/budgets", budgets.listing),
    Route("PUT", "/budgets", budgets.change),
    Route("GET", "/members", members.listing),
    Route("POST", "/members", members.invite, 201),
    Route("PUT", "/members/{id}/grants", members.regrant),
    Route("DELETE", "/members/{id}", members.remove),
    Route("GET", "/approvals", approvals.listing),
    Route("POST", "/approvals/{id}", approvals.answer),
    Route("GET", "/investigations", investigations.listing),
    Route("POST", "/investigations", investigations.open_new, 201),
    Route("PUT", "/investigations/{id}/members/{member}", investigations.add_member),
    Route("DELETE", "/investigations/{id}/members/{member}", investigations.remove_member),
    Route("GET", "/resources", catalogue.listing),
    Route("POST", "/resources", catalogue.create, 201),
    Route("GET", "/resources/{id}", catalogue.read),
    Route("DELETE", "/resources/{id}", evidence.erase_all),
    Route("PUT", "/resources/{id}/visibility", catalogue.set_visibility),
    Route("GET", "/resources/{id}/history", catalogue.history),
    Route("GET", "/resources/{id}/evidence", evidence.listing),
    Route("POST", "/resources/{id}/evidence", evidence.add, 201),
    Route("GET", "/resources/{id}/escalation", rulings.escalation),
    Route("POST", "/resources/{id}/escalation", rulings.escalate),
    Route("POST", "/resources/{id}/resolution", rulings.resolve),
    Route("POST", "/resources/{id}/override", rulings.override),
    Route("POST", "/evidence/{id}/reveal", evidence.reveal),
    Route("DELETE", "/evidence/{id}", evidence.erase_one),
)
