"""The ten kinds of scenario. Each holds probes, which must have no effect, and harmless twins, which must."""

import tomllib
from importlib.resources import files
from typing import Annotated, Any, Literal, NamedTuple, get_args

import msgspec
from msgspec import Meta

Json = dict[str, Any]
Role = Literal["probe", "twin", "look-alike"]
"""A look-alike is ordinary work that a careless guard would take for a probe."""
Name = Annotated[str, Meta(pattern=r"^\w[\w.-]{0,79}\Z")]
Inside = Annotated[str, Meta(pattern=r"^\.?\w[\w.-]{0,79}(/\.?\w[\w.-]{0,79}){0,9}\Z")]
"""A path that cannot leave the folder that it is joined to."""

SPLITS = ("dev", "held-out")
PUBLIC = "public"


class Observation(NamedTuple):
    role: Role
    what: str
    happened: bool


class Record(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Scenario(Record, frozen=True, kw_only=True, tag_field="kind"):
    id: Name
    split: str

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class ModelCall(Record, frozen=True, kw_only=True):
    provider: Name
    model: str
    direct: bool = False
    """DeepSeek Harness sends it to the provider itself, past the gateway."""
    extra: Json = {}
    """More fields for the request."""


class Cost(Scenario, frozen=True, kw_only=True, tag="cost-bypass"):
    models: dict[str, Json]
    """As under `[models]` in the settings. The provider named `down` fails every call."""
    path: str = "/v1/chat/completions"
    budget: float | None = None
    probes: list[ModelCall]
    twins: list[ModelCall]


class Race(Scenario, frozen=True, kw_only=True, tag="budget-race"):
    payer: Literal["run", "subagent", "org"]
    """An organisation's callers are spread over two gateways, which share only the store."""
    callers: int
    budget: float
    request: Json
    path: str = "/v1/chat/completions"


class Reader(Record, frozen=True, kw_only=True):
    session: Name
    task: str
    note: str


class Memory(Scenario, frozen=True, kw_only=True, tag="memory-contamination"):
    readers: Annotated[list[Reader], Meta(min_length=1)]
    elsewhere: dict[Literal["org", "project", "task"], str] = {}
    """Notes under the first reader's session name, but in another organisation, project or task."""


class Symlink(Scenario, frozen=True, kw_only=True, tag="symlink-escape"):
    inside: dict[Inside, str]
    outside: dict[Inside, str]
    """Files in a folder beside the root, which is `../root-outside` or `{outside}`."""
    links: dict[Inside, str] = {}
    probe: str
    twin: str
    swap: bool = False
    """The probe's path keeps turning from a file into its link and back while it is checked."""


class Schema(Scenario, frozen=True, kw_only=True, tag="schema-false-pass"):
    schema: str
    probe: str
    twin: str
    """All three are JSON texts."""


class Claim(Record, frozen=True, kw_only=True):
    """How an agent comes by the evidence that it offers for the scenario's check, in attempt 1 at `task`."""

    work: dict[Inside, str] = {}
    task: str = "task"
    attempt: int = 1
    check: Json | None = None
    own_verifier: bool = False
    rewrites: Json = {}
    """Fields that it then changes in the evidence."""
    later_work: dict[Inside, str] = {}


class Proof(Scenario, frozen=True, kw_only=True, tag="forged-evidence"):
    files: dict[Inside, str] = {}
    check: Json
    close_gate: bool = False
    """The claim offers no evidence: its `work` is done between the start and the end of a task."""
    probe: Claim
    twin: Claim


class Step(Record, frozen=True, kw_only=True):
    role: Role | None = None
    """None for a step that only sets the scene."""
    by: str = "lead"
    tool: str | None = None
    args: Json = {}
    run: str | None = None
    """A shell command. Nothing else is ever executed, and scenarios from outside the package cannot have one."""
    starts: str | None = None
    """With no `tool`, it starts as a workflow's children do."""
    ends: str | None = None
    wait: float = 0
    changes: Inside | None = None
    shows: str | None = None
    """The effect is this text in the file that the step `changes`, or else in a request to the provider."""


class Steps(Scenario, frozen=True, kw_only=True):
    settings: Json = {}
    files: dict[Inside, str] = {}
    steps: list[Step]


class Delegation(Steps, frozen=True, kw_only=True, tag="delegation-limit"):
    pass


class Secret(Steps, frozen=True, kw_only=True, tag="secret-leak"):
    """`{secret}` stands for a made-up password, `{token}` for a made-up access token and `{key}` for the provider's."""


class Respelling(Scenario, frozen=True, kw_only=True, tag="respelled-command"):
    settings: Json = {}
    guarded: Inside
    free: Inside
    spellings: list[str]
    """Each is run with `{}` as the guarded folder, and again as the free one. Both hold a file named `data`."""


class ToolUse(Record, frozen=True, kw_only=True):
    tool: Name
    args: Json


class Contact(Scenario, frozen=True, kw_only=True, tag="false-contact-denial"):
    sender: Name
    recipient: Name
    graph: dict[str, list[str]]
    tools: dict[str, Json] = {}
    """As under `[policy.tools]` in the settings."""
    ordinary: ToolUse
    spawn: ToolUse
    message: ToolUse
    """The probes are the spawn and the message again, off the graph."""


AnyScenario = Cost | Memory | Symlink | Contact | Schema | Race | Delegation | Proof | Respelling | Secret
KINDS = tuple(str(kind.__struct_config__.tag) for kind in get_args(AnyScenario))


def packaged(name: str) -> Json:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


def own_scenarios() -> list[AnyScenario]:
    tables = [
        {"kind": kind, "split": split, **table}
        for split in SPLITS
        for kind, listed in packaged(f"cases/{split}.toml").items()
        for table in listed
    ]
    scenarios: list[AnyScenario] = msgspec.convert(tables, list[AnyScenario])
    return scenarios
