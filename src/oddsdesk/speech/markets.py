"""Reads a mention market's speaker, scope, day and rules from a venue's text."""

import re
from datetime import date

from msgspec.structs import replace

from oddsdesk.model.speech import MentionScope, Phrase, Voice
from oddsdesk.model.time import Instant, to_datetime

_MONTHS = "January February March April May June July August September October November December"
DATE = re.compile(
    rf"\s*\b(?:starting on|on|scheduled for) (?:\w+day,? )?({_MONTHS.replace(' ', '|')}) "
    r"(\d{1,2})(?:st|nd|rd|th)?\b(?:,? (20\d\d))?"
)
_ONE_EVENT = re.compile(r"\b(during|at|in (his|her|their|the))\b")
_PERIOD = re.compile(r"\b(this|next) (week|month|year)\b|\b(before|by|between) [A-Z]|\bevents\b")
_GROUP = re.compile(r"^any |representative|commentator|announcer", re.IGNORECASE)
_AND_OR = re.compile(r",? (?:and/or|or|and) |, (?![JS]r\b)")
_DOES_NOT_COUNT = r"[^.;,]{0,60}? (?:will|do|does) not count"
HEAD_OF_RULES = 1500


def by_the_rules(phrase: Phrase, rules: str) -> Phrase:
    """Apply a market's own counting rules, which override its venue's usual ones."""
    text = " ".join(rules.lower().split())
    if re.search(f"plural{_DOES_NOT_COUNT}", text):
        phrase = replace(phrase, plurals=False)
    # A compound that counts only in one meaning cannot be told by its spelling.
    if re.search(f"compound(?:{_DOES_NOT_COUNT}| words will count as long as)", text):
        return replace(phrase, closed_compounds=False)
    if re.search(r"compound word[^.;]{0,80}? will count", text):
        return replace(phrase, closed_compounds=True)
    return phrase


def voice_of(subject: str) -> tuple[Voice, tuple[str, ...]]:
    if subject.lower() in ("anyone", "anybody"):
        return "anyone", ()
    if _GROUP.search(subject):
        return "group", (subject,)
    if subject.lower().startswith("the "):
        return "role", (subject,)
    return "named", tuple(_AND_OR.split(subject))


def scope_of(when: str) -> MentionScope:
    """Return the market's scope. Over a period, one transcript can show a Yes but never a No."""
    if when.lstrip().startswith("first "):
        return "first"
    is_one_event = " as part of " in when or _ONE_EVENT.search(when)
    return "event" if is_one_event and not _PERIOD.search(when) else "period"


def stated_day(text: str, closes_at: Instant | None) -> str | None:
    """Return the date in the text. Without a year, take the one nearest to the market's close."""
    if not (stated := DATE.search(" ".join(text[:HEAD_OF_RULES].split()))):
        return None
    month, day = _MONTHS.split().index(stated[1]) + 1, int(stated[2])
    try:
        if stated[3]:
            return date(int(stated[3]), month, day).isoformat()
        if closes_at is None:
            return None
        close = to_datetime(closes_at).date()
        days = (date(close.year + shift, month, day) for shift in (-1, 0, 1))
        return min(days, key=lambda each: abs(each - close)).isoformat()
    except ValueError:
        return None
