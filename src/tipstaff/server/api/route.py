"""What a route is. It is built from a use case, so it cannot exist without a capability and typed records."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tipstaff.access.capabilities import Action
from tipstaff.access.facts import Caller
from tipstaff.accounts.guard import UseCase, described
from tipstaff.accounts.targets import id_fields
from tipstaff.governor.services import Services

PREFIX = "/api"


class Context(NamedTuple):
    services: Services
    caller: Caller


Handler = Callable[[Context, Any], Awaitable[Any]]


class Afterwards(NamedTuple):
    """A use case whose work must not hold up the store's writer, such as a long read."""

    case: UseCase[Any, Caller]
    handler: Handler


def afterwards(action: Action) -> Callable[[Handler], Afterwards]:
    """As `use_case`, for a coroutine that runs once its permission is on the ledger. It must not block the loop."""
    return lambda handler: Afterwards(UseCase(action, *described(handler), lambda turn, _: turn.caller), handler)


@dataclass(frozen=True, slots=True)
class Route:
    """The request's fields come from the path where it names them, and else from the body, or the query if none."""

    method: Literal["GET", "POST", "PUT", "DELETE"]
    path: str
    operation: UseCase[Any, Any] | Afterwards
    status: int = 200

    def __post_init__(self) -> None:
        if not isinstance(self.case, UseCase):
            raise TypeError(f"{self.path} needs a use case, which names its capability")
        request: type = self.case.request
        if unchecked := set(self.path_fields) - id_fields(request).keys():
            raise TypeError(f"{self.path}: the engine cannot check {sorted(unchecked)}, which is not typed as an id")

    @property
    def case(self) -> UseCase[Any, Any]:
        return self.operation.case if isinstance(self.operation, Afterwards) else self.operation

    @property
    def path_fields(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)

    @property
    def has_body(self) -> bool:
        return self.method in ("POST", "PUT")
