"""The manual's examples and links hold."""

import re

import pytest

from tests.support.needs import ROOT
from tipstaff.cli import COMMANDS
from tipstaff.cli.bench import BENCHMARKS
from tipstaff.config.load import load_config

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert not [page.name for page in PAGES[1:] if f"]({page.relative_to(ROOT)})" not in readme]


@each_page
def test_commands_that_are_named_exist(page):
    for command, word in re.findall(r"(?:^|`)tipstaff ([a-z]+) ?([a-z]*)", page.read_text(), re.MULTILINE):
        assert command in COMMANDS
        assert command != "bench" or not word or word in BENCHMARKS


@pytest.mark.parametrize("name", ["settings", "delegation", "isolation", "policy", "verification"])
def test_settings_examples_load(home, name):
    examples = re.findall(r"```toml\n(?!\[project)(.*?)```", (ROOT / "docs" / f"{name}.md").read_text(), re.DOTALL)
    assert examples
    for example in examples:
        (home / "tipstaff.toml").write_text(example)
        load_config()
