"""The gateway's routes: identify the caller, have the meter admit each attempt, relay it, and settle."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from aiohttp import web

from tipstaff.config.errors import StoreError
from tipstaff.config.models import Protocol, Provider
from tipstaff.config.settings import Settings
from tipstaff.gateway.body import BadRequestError
from tipstaff.gateway.call import Call
from tipstaff.gateway.endpoints import EMBEDDINGS, ENDPOINTS, RESPONSES, Endpoint
from tipstaff.gateway.errors import error_response, refusal_response
from tipstaff.gateway.exchange import Exchange
from tipstaff.gateway.history import History
from tipstaff.gateway.listing import model_listing
from tipstaff.gateway.needs import wish_of
from tipstaff.gateway.prompts import task_of
from tipstaff.gateway.upstream import Upstream
from tipstaff.governor.admission import Admission
from tipstaff.governor.attempts import Attempts, Declared
from tipstaff.governor.meter import Meter, Steering
from tipstaff.governor.router import Router
from tipstaff.spend.budgets import Payer
from tipstaff.spend.catalog import Route
from tipstaff.spend.refusal import Refusal

log = logging.getLogger("tipstaff")

Handler = Callable[[web.Request, Payer], Awaitable[web.StreamResponse]]

_NO_KEY = Refusal(
    "key",
    "unknown-key",
    "The key is missing or not one of Tipstaff's.",
    "Send one from `tipstaff keys create` as `Authorization: Bearer` or `x-api-key`.",
)
_UNPRICED = Refusal(
    "policy", "unpriced-path", "This path cannot be priced.", f"The gateway serves POST {', '.join(ENDPOINTS)}."
)


class Gateway:
    def __init__(self, meter: Meter, settings: Settings, environ: Mapping[str, str]) -> None:
        self.upstreams = {name: Upstream(name, provider, environ) for name, provider in settings.providers.items()}
        self.router = Router(meter.store, settings, meter.catalog, environ)
        self._meter = meter
        meter.masks.add_provider_keys(key for upstream in self.upstreams.values() for key in upstream.secrets)
        self._max_body_mb = settings.gateway.max_body_mb
        self._declared_pools = settings.pools
        self._history = History()
        self._logins: dict[Protocol, Upstream] = {}

    def accept_login(self, protocol: Protocol, base_url: str) -> None:
        """Lets calls that carry a subscription's own credential through to `base_url`, which gets no key of ours.

        A forged credential therefore buys nothing. The client sends its Tipstaff key as `x-tipstaff-key`.
        """
        name = f"{protocol}-login"
        provider = Provider(base_url=base_url, protocol=protocol)
        self.upstreams[name] = self._logins[protocol] = Upstream(name, provider, {}, by_login=True)

    def application(self) -> web.Application:
        app = web.Application(client_max_size=self._max_body_mb << 20)
        for path, endpoint in ENDPOINTS.items():
            app.router.add_post(path, self._guarded(partial(self._model_call, endpoint), endpoint.protocol))
        app.router.add_get("/v1/models{name:(/.+)?}", self._guarded(self._list_models))
        app.router.add_route("*", "/v1/{rest:.*}", self._guarded(self._refuse_path))
        app.on_cleanup.append(self._close)
        return app

    def _guarded(
        self, handler: Handler, protocol: Protocol | None = None
    ) -> Callable[[web.Request], Awaitable[web.StreamResponse]]:
        async def guarded(request: web.Request) -> web.StreamResponse:
            shape = protocol or _protocol_of(request)
            try:
                payer = await self._identify(request.headers)
                return await handler(request, payer) if payer else refusal_response(shape, _NO_KEY)
            except BadRequestError as error:
                return error_response(shape, 400, "bad-request", str(error))
            except web.RequestPayloadError:
                return error_response(shape, 400, "bad-request", "The request's body is cut short or badly encoded.")
            except web.HTTPRequestEntityTooLarge:
                message = f"The request is larger than {self._max_body_mb} MB, the limit set by `gateway.max_body_mb`."
                return error_response(shape, 413, "too-large", message)
            except StoreError as error:
                log.error("a call was refused, since it could not be recorded: %s", error)
                message = f"Tipstaff cannot record this call, so it was not sent: {error.__cause__ or error}."
                return error_response(shape, 503, "store-unavailable", message)

        return guarded

    async def _identify(self, headers: Mapping[str, str]) -> Payer | None:
        """A client may send a key of its own beside Tipstaff's, so each place is tried."""
        for name in ("x-tipstaff-key", "authorization", "x-api-key", "api-key"):
            if (value := headers.get(name)) and (payer := await self._meter.identify(value.rpartition(" ")[2])):
                return payer
        return None

    async def _model_call(self, endpoint: Endpoint, request: web.Request, payer: Payer) -> web.StreamResponse:
        if (request.content_length or 0) > request.client_max_size:
            raise web.HTTPRequestEntityTooLarge(request.client_max_size)
        call = Call(payer, endpoint, request.headers, await request.read(), self._history)
        steering = self._meter.steering.get(payer.run)
        if steering and endpoint is not EMBEDDINGS:
            await self._steer(call, steering)
        call.mask(await self._meter.masks.apply(payer.run, call.body.content))
        if pool := endpoint is not EMBEDDINGS and self.router.pool_for(payer, call.model, call.session):
            call.model = pool
            failed_checks = steering.failed_checks if steering else 0
            attempts: Attempts = await self.router.search(payer, pool, wish_of(call), failed_checks)
        else:
            attempts = Declared(self._routes(call, request.headers))
        try:
            return await self._try_in_turn(request, call, attempts)
        finally:
            attempts.abandon()

    async def _steer(self, call: Call, steering: Steering) -> None:
        if steering.model and not self.router.pool_for(call.payer, call.model, call.session):
            call.model = steering.model
        if steering.memory and call.billable:
            call.add_section(await steering.memory(call.session, task_of(call.api, call.body)))

    async def _try_in_turn(self, request: web.Request, call: Call, attempts: Attempts) -> web.StreamResponse:
        failure: web.StreamResponse | None = None
        refusal: Refusal | None = None
        while route := attempts.next():
            outcome = await self._admit(call, route)
            if isinstance(outcome, Refusal):
                # A model that will be back soon matters more to the client than one that it cannot have.
                refusal = outcome if outcome.ground == "unavailable" else refusal or outcome
                if outcome.ground in ("key", "rate"):
                    break
                attempts.refused(outcome)
                continue
            response, try_another = await self._exchange(request, call, outcome, attempts)
            if response.prepared or not try_another:
                return response
            failure = response
        if failure is None:
            return refusal_response(call.api.protocol, refusal or _UNPRICED)
        if refusal:  # The provider's error may pass, so the client gets that, and is free to try again.
            failure.headers["x-tipstaff-rule"] = refusal.rule
        return failure

    def _routes(self, call: Call, headers: Mapping[str, str]) -> tuple[Route | Refusal, ...]:
        protocol, catalog = call.api.protocol, self._meter.catalog
        login = self._logins.get(protocol)
        if (
            login
            and _has_login(protocol, headers)
            and (route := catalog.by_login(call.model, protocol, login.base_url))
        ):
            return (route,)
        return catalog.attempts(call.model, protocol)

    async def _admit(self, call: Call, route: Route | Refusal) -> Admission | Refusal:
        if isinstance(route, Route):
            call.upstream_model = route.upstream
            route = self.upstreams[route.provider].unusable or route
        return await self._meter.admit(call.payer, route, call)

    async def _exchange(
        self, request: web.Request, call: Call, admission: Admission, attempts: Attempts
    ) -> tuple[web.StreamResponse, bool]:
        """The reply, and whether another model should be tried."""
        attempts.dispatching()
        exchange = Exchange(request, call, admission, self.upstreams[admission.route.provider], attempts)
        report = exchange.reader.report
        try:
            response = await exchange.run()
        except asyncio.CancelledError:
            report.error = report.error or (None if report.final else "hangup")
            raise
        finally:
            if call.billable and not (report.final or report.error):
                report.error = "no-usage"
            self._meter.settle(admission, report)
            call.learn(report, exchange.reader.reply_id, exchange.reader.item_ids)
            if call.api is RESPONSES and exchange.reader.reply_id:
                attempts.stored_as(exchange.reader.reply_id)
        return response, attempts.ended(report.error, exchange.first_byte_seconds, exchange.retry_after)

    async def _list_models(self, request: web.Request, payer: Payer) -> web.StreamResponse:
        protocol = _protocol_of(request)
        models = await self._meter.models(payer)
        if isinstance(models, Refusal):
            return refusal_response(protocol, models)
        pools = {
            name: "tipstaff"
            for name, pool in self.router.pools.items()
            if name in self._declared_pools and not models.keys().isdisjoint(pool.models)
        }
        return model_listing(protocol, models | pools, request.match_info["name"].removeprefix("/"))

    async def _refuse_path(self, request: web.Request, payer: Payer) -> web.StreamResponse:
        return refusal_response(_protocol_of(request), _UNPRICED)

    async def _close(self, app: web.Application) -> None:
        for upstream in self.upstreams.values():
            await upstream.close()


def _has_login(protocol: Protocol, headers: Mapping[str, str]) -> bool:
    """Tells a Claude or ChatGPT subscription's credential from an API key, which would be billed by the token."""
    credential = headers.get("authorization", "").removeprefix("Bearer ")
    if protocol == "anthropic":
        return credential.startswith("sk-ant-oat")
    return credential.startswith("eyJ") and "chatgpt-account-id" in headers


def _protocol_of(request: web.Request) -> Protocol:
    return "anthropic" if "anthropic-version" in request.headers or "/messages" in request.path else "openai"
