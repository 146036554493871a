"""Finds the manual's pages, and the commands in them."""

import re
from typing import NamedTuple

from tests.support.paths import ROOT

README = ROOT / "README.md"
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")])

_BLOCK = re.compile(r"^```(console|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_COMMAND = re.compile(r"^(?:\$ )?(oddsdesk (?:.*\\\n)*.*)\n", re.MULTILINE)
_STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


class Step(NamedTuple):
    command: str
    shown: str | None = None
    """The output under a command of a `console` block. An `sh` block shows none."""
    shown_at: int = 0


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def text_of(page):
    return page.read_text(encoding="utf-8")


def steps_in(text):
    for block in _BLOCK.finditer(text):
        if block[1] == "console":
            found = _STEP.finditer(text, *block.span(2))
            yield from (Step(_one_line(it[1]), it[2], it.start(2)) for it in found)
        else:
            yield from (Step(_one_line(command)) for command in _COMMAND.findall(block[2]))


def _one_line(command):
    return command.replace("\\\n", "")
