"""Reads a mention market's speaker, scope, day and rules from a venue's text."""

import re
from datetime import date

from msgspec.structs import replace

from oddsdesk.model.contracts import Contract, Terms
from oddsdesk.model.speech import Company, MentionMarket, MentionScope, Phrase, Voice
from oddsdesk.model.time import DAY, Instant, parse_instant, to_datetime, utc_day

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
_NEXT = re.compile(r"\bnext\b(?! (?:week|month|year)\b)", re.IGNORECASE)
_REPRESENTATIVE = re.compile(
    r"(?:any|an?) (?:representative (?:of|from) (.+)|(.+?) representatives?)", re.IGNORECASE
)
_WITHOUT_OPERATOR = re.compile(
    r"(?:excluding|not including|other than|except(?: for)?|not include) the (?:call )?operator"
    r"|operator[^.;)]{0,40}? (?:(?:will|do|does) not count|is (?:excluded|not included))"
)
NO_EVENT = re.compile(r"event does not (qualify|occur)", re.IGNORECASE)
"""The label of a market that pays when the event is not held, and every phrase settles No."""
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


def company_of(subject: str, symbol: str | None) -> Company | None:
    """Return the company in a subject such as "any Harbour Lines, Inc. representative"."""
    match = _REPRESENTATIVE.fullmatch(subject)
    return Company(match[1] or match[2], symbol) if match else None


def operator_counts(rules: str) -> bool | None:
    text = " ".join(rules.lower().split())
    if _WITHOUT_OPERATOR.search(text):
        return False
    return True if re.search(r"includ(?:ing|es) the (?:call )?operator", text) else None


def dated(
    market: MentionMarket, when: str, contract: Contract, terms: Terms, named_day: str | None = None
) -> MentionMarket:
    """Work out when a market's event is, from its rules, the day in its name, or its end.

    A name or an end is often dated the day after the event. For "the next" event it may be a
    deadline months later, so all that is sure is that the event follows the market's opening.
    """
    if market.day and market.scope != "period":
        return replace(market, likely_day=market.day, not_before=parse_instant(market.day))
    ends = [utc_day(at) for at in (contract.expected_at, contract.closes_at) if at]
    day = min(filter(None, (named_day, *ends)), default=None)
    not_before = parse_instant(day) - DAY if day else None
    is_next = market.scope != "period" and bool(_NEXT.search(when))
    if is_next or market.scope == "period":
        not_before = min(filter(None, (terms.opens_at, not_before)), default=None)
    is_deadline = is_next and not contract.has_ended and ends[-1:] == [day]
    likely_day = None if is_deadline else day
    return replace(market, likely_day=likely_day, not_before=not_before, is_next=is_next)
