"""Reads the two sides of a game from the titles and labels that venues write."""

import re
from zoneinfo import ZoneInfo

from oddsdesk.model.contracts import Contract
from oddsdesk.model.games import Sides
from oddsdesk.model.names import fold

NEW_YORK = ZoneInfo("America/New_York")
SLUG_DAY = re.compile(r"-(20\d\d-\d\d-\d\d)")
DRAW_LABELS = ("tie", "draw")

_VERSUS = re.compile(r" (?:vs?\.?|at|@) ")
_BEFORE = re.compile(r"^(?:Will|If) .*\b(?:wins?|in) the |^Will |^.*: ")
_AFTER = re.compile(
    r"(?::|\?| - | \((?![A-Z]{2}\))| (?:[Ww]inner|Total|professional|(?:wo)?men's|college|Pro"
    r"|Summer League|football|game|match|fight|end in)\b).*"
)
_REGULATION = re.compile(r"^Reg(?:ular|ulation)?\.? Time: ", re.IGNORECASE)
_LONGEST_TITLE = 400


def sides_in(text: str) -> Sides | None:
    """Return the two names around `vs` or `at`, without the competition or the bet."""
    before, *after = _VERSUS.split(text[:_LONGEST_TITLE], maxsplit=1)
    if not after:
        return None
    first, second = _BEFORE.sub("", before).strip(), _AFTER.sub("", after[0]).strip()
    return (first, second) if fold(first) and fold(second) else None


def label_of(contract: Contract) -> str:
    return _REGULATION.sub("", contract.label or "")
