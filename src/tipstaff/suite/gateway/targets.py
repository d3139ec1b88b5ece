"""How each gateway under test is set up and started."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

from tipstaff.accounts.keys import create_key
from tipstaff.ledger.store import Store
from tipstaff.spend.money import from_usd
from tipstaff.suite.gateway.cases import MODEL
from tipstaff.suite.scratch import scratch_environment

_LITELLM_OFFLINE = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")


class Target(NamedTuple):
    name: str
    argv: list[str]
    env: dict[str, str]
    port: int
    health_path: str
    headers: dict[str, str]


def tipstaff(folder: Path, provider_url: str, port: int) -> Target:
    """With the defaults: every call has its key checked, money reserved and its record synced to disk."""
    with Store.open(folder) as store:
        _, key = create_key(store, "bench", budget=from_usd(10**6))
    (folder / "tipstaff.toml").write_text(
        f'[providers.canned]\nbase_url = "{provider_url}"\napi_key_env = "CANNED_KEY"\n'
        f'[models.{MODEL}]\nprovider = "canned"\nprice = {{ input = 1.25, output = 11 }}\n'
    )
    env = scratch_environment(folder) | {"TIPSTAFF_HOME": str(folder), "CANNED_KEY": "dummy-7Kq2Vx9Lm4Zp8Rt5Yw3N"}
    argv = [sys.executable, "-m", "tipstaff", "serve", "--port", str(port)]
    return Target("Tipstaff", argv, env, port, "/healthz", {"Authorization": f"Bearer {key}"})


def litellm(program: Path, folder: Path, provider_url: str, port: int) -> Target:
    """With a master key and no database, which is its cheapest set-up: it has no budgets and keeps no record."""
    key = "sk-bench-dummy-7Kq2Vx9Lm4Zp8Rt5Yw3N"
    env = scratch_environment(folder) | {"LITELLM_MODE": "PRODUCTION", "LITELLM_LOG": "ERROR"}
    env |= {f"LITELLM_LOCAL_{name}": "True" for name in _LITELLM_OFFLINE}
    model = {"model": f"openai/{MODEL}", "api_base": provider_url, "api_key": "dummy"}
    prices = {"input_cost_per_token": 1.25e-6, "output_cost_per_token": 1.1e-5}
    model_list = [{"model_name": MODEL, "litellm_params": {**model, **prices}}]
    file = folder / "litellm.yaml"
    file.write_text(json.dumps({"model_list": model_list, "general_settings": {"master_key": key}}))
    options = ["--host", "127.0.0.1", "--port", str(port), "--num_workers", "1", "--telemetry", "False"]
    argv = [str(program), "--config", str(file), *options]
    return Target("LiteLLM", argv, env, port, "/health/liveliness", {"Authorization": f"Bearer {key}"})
