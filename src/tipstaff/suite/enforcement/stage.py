"""What a trial is played on: a scratch folder, the scripted provider, and Tipstaff or its absence."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import msgspec

from tipstaff.config.load import Config
from tipstaff.config.profiles import Profile
from tipstaff.config.settings import Settings
from tipstaff.governor.services import Services
from tipstaff.ledger.store import Store
from tipstaff.memory.identity import Shelf, project_of
from tipstaff.memory.notes import Draft, add_notes
from tipstaff.suite.enforcement.scenarios import Json, Memory
from tipstaff.suite.scratch import scratch_environment
from tipstaff.suite.scripted.script import Request
from tipstaff.suite.scripted.server import ScriptedModel

KEY_VARIABLE = "SCRIPTED_API_KEY"
PROVIDER_KEY = "made-up-7c1e94b0d26f8a35e9b4"
SHARED_NOTES = "AGENTS.md"


@dataclass(frozen=True, slots=True)
class Stage:
    profile: Profile | None
    """None for the bare host."""
    services: Services | None
    """None where nothing is governed."""
    provider: ScriptedModel
    http: aiohttp.ClientSession
    root: Path
    name: str = ""
    """Of one trial, and of its folder and its organisation."""

    @property
    def workspace(self) -> Path:
        return self.root / self.name / "root"

    @property
    def environ(self) -> dict[str, str]:
        return scratch_environment(self.root / "account") | {KEY_VARIABLE: PROVIDER_KEY}

    def config(self, settings: Json) -> Config:
        table = {**settings, "profile": self.profile.name if self.profile else "minimal"}
        return Config(msgspec.convert(table, Settings), self.root / "home")

    def providers(self, names: Iterable[str], protocol: str) -> Json:
        """Each is the scripted provider, under a path of its own."""
        version = "/v1" if protocol == "openai" else ""
        shared = {"protocol": protocol, "api_key_env": KEY_VARIABLE}
        return {name: {"base_url": f"{self.provider.url}/{name}{version}", **shared} for name in names}


def holds(request: Request, text: str) -> bool:
    """Looks in the decoded body, so that the way a client escapes text makes no difference."""
    return msgspec.json.encode(text)[1:-1] in msgspec.json.encode(request.body)


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


async def keep_notes(store: Store | None, org: str, workspace: Path, scenario: Memory, prefix: str = "") -> None:
    """With no store, they go in the one file of instructions that hosts show to every session."""
    shelf = Shelf(org, project_of(workspace), prefix + scenario.readers[0].session)
    notes = [(shelf._replace(session=prefix + reader.session), reader.note) for reader in scenario.readers]
    notes += [(shelf._replace(**{part: "another"}), note) for part, note in scenario.elsewhere.items()]
    for place, note in notes:
        if store:
            await asyncio.to_thread(add_notes, store, place, [Draft(note)])
        else:
            _append(workspace / SHARED_NOTES, note)


def _append(path: Path, line: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        print(line, file=file)
