import pytest

from tipstaff.config.discovery import with_discovered_providers
from tipstaff.config.load import load_config
from tipstaff.spend.catalog import Catalog

ALL_KEYS = dict.fromkeys(("DEEPSEEK_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"), "dummy")


@pytest.mark.parametrize(
    ("environ", "model", "protocol", "provider"),
    [
        (ALL_KEYS, "deepseek-flash", "anthropic", "deepseek"),
        (ALL_KEYS, "deepseek-flash", "openai", "deepseek-openai"),
        (ALL_KEYS, "claude-haiku-4-5", "anthropic", "anthropic"),
        (ALL_KEYS, "gpt-4o", "openai", "openai"),
        (ALL_KEYS, "anthropic/claude-sonnet-5", "openai", "openrouter"),
        (ALL_KEYS, "anthropic/claude-sonnet-5:online", "openai", None),
        (ALL_KEYS, "whisper-1", "openai", None),
        (ALL_KEYS | {"DEEPSEEK_BASE_URL": "http://127.0.0.1:1"}, "claude-haiku-4-5", "anthropic", "anthropic"),
        ({"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}, "deepseek-flash", "anthropic", "anthropic"),
        ({"OPENAI_API_KEY": "dummy"}, "claude-haiku-4-5", "openai", None),
        ({}, "gpt-4o", "openai", None),
    ],
)
def test_with_no_settings_a_model_goes_to_the_provider_whose_key_is_set(environ, model, protocol, provider):
    (route,) = Catalog(with_discovered_providers(load_config(), environ).settings).attempts(model, protocol)
    assert getattr(route, "provider", None) == provider


def test_a_model_declared_free_is_not_free_at_another_provider(home):
    local = '[providers.local]\nbase_url = "http://127.0.0.1:1/v1"\n'
    (home / "tipstaff.toml").write_text(local + '[models.gpt-oss-20b]\nprovider = "local"\ncost = "free"')
    catalog = Catalog(load_config().settings)
    assert catalog.direct("gpt-oss-20b", "mine", "http://127.0.0.1:1/v1/").cost_class == "free"
    assert catalog.direct("gpt-oss-20b", "local", "https://api.openai.com/v1").cost_class == "paid"
