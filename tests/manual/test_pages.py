"""The manual's links lead somewhere, and what it names exists."""

import re
import shlex

import pytest
import typer

from oddsdesk.cli.main import app
from oddsdesk.operations.prompts import offered_prompts
from oddsdesk.operations.table import OPERATIONS
from oddsdesk.services.research.sql import described_tables
from tests.manual.pages import PAGES, name_of, steps_in, text_of
from tests.support.paths import ROOT

DOCS = ROOT / "docs"


@pytest.fixture(scope="module")
def root():
    return typer.main.get_command(app)


def links_in(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", text_of(page)):
        yield (page.parent / (file or page.name)).resolve(), anchor


def anchors_in(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", text_of(page).lower())
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in links_in(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors_in(target), (target, anchor)


def test_the_index_lists_every_page():
    listed = {target for target, _ in links_in(DOCS / "README.md")}

    assert {page.resolve() for page in DOCS.rglob("*.md") if page.name != "README.md"} <= listed


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_command_flag_and_argument_that_is_named_exists(page, root):
    text = text_of(page)
    in_blocks = [it.command for it in steps_in(text) if it.command.startswith("oddsdesk ")]
    for typed in in_blocks + re.findall(r"`(oddsdesk [a-z][^`]*)`", text):
        command, words = root, shlex.split(typed, comments=True)[1:]
        while words and hasattr(command, "commands") and not words[0].startswith("--"):
            command = command.commands[words.pop(0)]
        flags = {"--", "--help"}
        flags |= {flag for each in command.params for flag in each.opts + each.secondary_opts}

        assert set(re.findall(r"(?<![\w-])--[\w-]*", " ".join(words))) <= flags, typed
        if command.name == "call" and words and words[0] != "TOOL":
            named = {word.partition("=")[0] for word in words if "=" in word}
            assert named <= set(OPERATIONS[words[0]].arguments.model_fields), typed


def test_every_prompt_is_listed():
    text = text_of(DOCS / "reference" / "install.md")

    assert [name for name in offered_prompts(OPERATIONS) if f"`{name}`" not in text] == []


def test_every_research_column_has_a_meaning():
    assert [row[:2] for row in described_tables()["rows"] if not row[3]] == []
