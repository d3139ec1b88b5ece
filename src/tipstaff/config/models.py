"""`[providers.*]` and `[models.*]`: where calls go and what they cost."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from tipstaff.config.section import Section

Protocol = Literal["openai", "anthropic"]
CostClass = Literal["free", "free_limited", "subscription", "trial", "paid"]
Usd = Annotated[float, Meta(ge=0, le=1e9)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Tokens = Annotated[int, Meta(gt=0, le=10**9)]

# A long run of mixed letters and digits is a key that was pasted in, and must not be echoed in an error.
_VARIABLE_NAME = re.compile(r"(?!.*(?=[A-Za-z]*\d)(?=[A-Z\d]*[a-z])[A-Za-z\d]{16})[A-Za-z_]\w{0,127}")

VARIABLE = re.compile(r"\$\{(\w+)\}")


class Provider(Section, frozen=True, kw_only=True):
    base_url: str
    """As that provider's own SDK takes it: with `/v1` for openai, without it for anthropic."""
    protocol: Protocol = "openai"
    api_key_env: str | None = None
    """None for a provider that needs no key."""
    auth_header: str | None = None
    """The header that carries the key, where it is not the protocol's own (Azure: `api-key`)."""
    headers: dict[str, str] = {}
    """Here and in `query`, `${NAME}` stands for an environment variable, and is treated as a secret."""
    query: dict[str, str] = {}
    connect_timeout: Seconds = 10
    read_timeout: Seconds = 600
    """The longest silence. A reasoning model that does not stream says nothing until it has finished."""
    limit_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """The output limit that its Chat Completions honours, where the host name does not tell."""
    stops_on_hangup: bool | None = None
    """Whether it stops billing a stream whose reader has gone, where the host name does not tell."""
    failure_domain: str | None = None
    """Providers that go down together, such as two accounts with one company, share a name here."""
    price_list: str | None = None
    """Its id in the price list, where the host name does not tell."""

    def __post_init__(self) -> None:
        url = urlsplit(self.base_url)
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("`base_url` must start with http:// or https:// and name a host")
        if url.username and self.api_key_env and self.protocol == "openai" and not self.auth_header:
            raise ValueError("a user name in `base_url` and `api_key_env` would both need the Authorization header")
        if self.api_key_env is not None and not _VARIABLE_NAME.fullmatch(self.api_key_env):
            raise ValueError("`api_key_env` takes the name of the environment variable that holds the key, not the key")


def key_variables(provider: Provider) -> set[str]:
    """The environment variables that hold this provider's secrets."""
    templates = " ".join([*provider.headers.values(), *provider.query.values()])
    return {*VARIABLE.findall(templates), *filter(None, [provider.api_key_env])}


class Rates(Section, frozen=True, kw_only=True):
    """USD per million tokens."""

    input: Usd
    output: Usd | None = None
    """Only a model for embeddings can do without it."""
    cached_input: Usd | None = None
    cache_write: Usd | None = None
    cache_write_1h: Usd | None = None


class LongContext(Rates, frozen=True, kw_only=True):
    above: Tokens
    """These rates price the whole call once its input exceeds this many tokens."""


class Price(Rates, frozen=True, kw_only=True):
    long_context: LongContext | None = None
    web_search: Usd | None = None
    """USD per thousand searches run by the provider."""
    tiers: dict[str, Annotated[float, Meta(gt=0, le=1000)]] = {}
    """Multipliers by `service_tier`, `speed` or `inference_geo`, as in `{ priority = 2, flex = 0.5 }`."""


class Model(Section, frozen=True, kw_only=True):
    provider: str
    upstream: str | None = None
    price: Price | None = None
    cost: CostClass | None = None
    max_output_tokens: Tokens | None = None
    context_window: Tokens | None = None
    fallback: tuple[str, ...] = ()
    capabilities: tuple[Literal["tools", "images", "reasoning"], ...] = ("tools", "images")
    quality: Annotated[float, Meta(ge=0, le=1)] | None = None
    """What the router assumes until verified outcomes say otherwise."""

    def __post_init__(self) -> None:
        if self.price and self.cost in ("free", "free_limited") and (self.price.input or self.price.output):
            raise ValueError(f'a model with `cost = "{self.cost}"` cannot have a `price` above zero')
