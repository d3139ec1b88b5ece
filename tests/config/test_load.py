import pytest

from tipstaff.config.errors import InputError
from tipstaff.config.load import allow_workspace_file, load_config

ACME = '[providers.acme]\nbase_url = "http://127.0.0.1:9000/v1"\n'


def test_no_file_means_the_standard_profile():
    assert load_config().profile.name == "standard"


def test_config_option_replaces_the_users_file(home, tmp_path):
    (home / "tipstaff.toml").write_text('profile = "lab"\n' + ACME)
    (tmp_path / "other.toml").write_bytes(b'\xef\xbb\xbfprofile = "core"\r\n')
    settings = load_config(tmp_path / "other.toml").settings
    assert (settings.profile, settings.providers) == ("core", {})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('profil = "core"', "unknown key `profil`; the nearest valid one is `profile`"),
        ('profile = "Standard"', "`profile` cannot be `Standard`; the nearest valid one is `standard`"),
        (ACME + 'api_key_en = "K"', "`providers.acme.api_key_en`; the nearest valid one is `api_key_env`"),
        (ACME + '[models.m]\nprovider = "acme"\nprice = { input = 1, ouput = 2 }', "`models.m.price.ouput`.*`output`"),
        (ACME + '[models.m]\nprovider = "acme"\nprice = { input = "$1", output = 2 }', "price.input` must be a number"),
        (ACME + '[models.m]\nprovider = "acme"\nprice = { input = nan, output = 2 }', "price.input"),
        (ACME + '[models.m]\nprovider = "acm"', "undeclared provider `acm`.*`acme`"),
        (ACME + '[models.m]\nprovider = "acme"\nfallback = ["n"]', "undeclared model `n`"),
        (ACME + '[models.m]\nprovider = "acme"\ncost = "free"\nprice = { input = 1, output = 2 }', "above zero"),
        ('[providers.acme]\nbase_url = "api.acme.test"', "must start with http"),
        ('[providers.acme]\nbase_url = "http://127.0.0.1:80a"', "Port"),
        (ACME + 'api_key_env = "gsk_Zq8vN2mXk4Lp7Rt1Yw"', "not the key"),
        ("profile = ", "Invalid value"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(home, text, expected):
    (home / "tipstaff.toml").write_text(text)
    with pytest.raises(InputError, match=f"tipstaff.toml: .*{expected}"):
        load_config()


def test_a_named_file_must_exist(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load_config(tmp_path / "absent.toml")


def test_a_workspace_may_tighten(home, tmp_path):
    (home / "tipstaff.toml").write_text("[budget]\nrun = 5")
    (tmp_path / "tipstaff.toml").write_text('profile = "supreme"\n[budget]\nrun = 1')
    settings = load_config(workspace=tmp_path).settings
    assert (settings.profile, settings.budget.run) == ("supreme", 1)


@pytest.mark.parametrize(
    "text", ['profile = "minimal"', 'profile = "lab"', ACME, "[budget]\nrun = 1", "hosts.dsh.attach_session_log = true"]
)
def test_a_workspace_loosens_only_while_its_hash_is_trusted(home, tmp_path, text):
    file = tmp_path / "tipstaff.toml"
    file.write_text(text)
    with pytest.raises(InputError, match="tipstaff config allow"):
        load_config(workspace=tmp_path)
    allow_workspace_file(file, home)
    assert load_config(workspace=tmp_path).settings != load_config().settings
    file.write_text(text + "\n# edited")
    with pytest.raises(InputError, match="tipstaff config allow"):
        load_config(workspace=tmp_path)
