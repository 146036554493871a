"""Recognising a mention market, and reading its phrase, speaker and rules from the venue's text."""

import re
from datetime import date

from msgspec.structs import replace

from oddsdesk.model.contracts import KALSHI, Contract, Terms
from oddsdesk.model.speech import MentionMarket, MentionScope, Phrase, Voice
from oddsdesk.model.time import Instant, to_datetime
from oddsdesk.speech.phrases import read_phrase

_MONTHS = "January February March April May June July August September October November December"
_DATE = re.compile(
    rf"\s*\b(?:starting on|on|scheduled for) (?:\w+day,? )?({_MONTHS.replace(' ', '|')}) "
    r"(\d{1,2})(?:st|nd|rd|th)?\b(?:,? (20\d\d))?"
)
_NO_EVENT = re.compile(r"event does not (qualify|occur)", re.IGNORECASE)
_SAYS = re.compile(r"^If (.{1,120}?) says? ")
_SAID_BY = re.compile(r" is said by (.{1,120}?)(?: \(| during | at |, then)")
_OCCASION = re.compile(r" as part of (.{1,200}?) ?, then the market")
_ASKED_OF = re.compile(r"^(?:What will|Will) (.{1,80}?) say\b")
_QUESTION = re.compile(
    r'^Will (.{1,80}?) (?:say|mention) (["\u201c].*["\u201d]'
    r"(?: \(?(?:at least \d+|\d+ ?(?:\+|or more)) ?times\)?)?)(.*)$"
)
_ONE_EVENT = re.compile(r"\b(during|at|in (his|her|their|the))\b")
_PERIOD = re.compile(r"\b(this|next) (week|month|year)\b|\b(before|by|between) [A-Z]|\bevents\b")
_GROUP = re.compile(r"^any |representative|commentator|announcer", re.IGNORECASE)
_AND_OR = re.compile(r",? (?:and/or|or|and) |, (?![JS]r\b)")
_DOES_NOT_COUNT = r"[^.;,]{0,60}? (?:will|do|does) not count"
_HEAD_OF_RULES = 1500


def recognise(contract: Contract, terms: Terms) -> MentionMarket | None:
    """None for any other market, and for one whose phrase or speaker cannot be read."""
    if contract.is_combo:
        return None
    try:
        return (_kalshi if contract.venue == KALSHI else _polymarket)(contract, terms)
    except ValueError:
        return None


def by_the_rules(phrase: Phrase, rules: str) -> Phrase:
    """A market's own text comes before its venue's usual rules."""
    text = " ".join(rules.lower().split())
    if re.search(f"plural{_DOES_NOT_COUNT}", text):
        phrase = replace(phrase, plurals=False)
    # A compound that counts only in one meaning cannot be told by its spelling.
    if re.search(f"compound(?:{_DOES_NOT_COUNT}| words will count as long as)", text):
        return replace(phrase, closed_compounds=False)
    if re.search(r"compound word[^.;]{0,80}? will count", text):
        return replace(phrase, closed_compounds=True)
    return phrase


def _kalshi(contract: Contract, terms: Terms) -> MentionMarket | None:
    written = terms.strike.get("Word")
    if not written or _NO_EVENT.search(written):
        return None
    primary = " ".join(terms.rules[:_HEAD_OF_RULES].split()).partition("resolves to Yes")[0]
    stated = _SAYS.search(primary) or _SAID_BY.search(primary)
    asked = _ASKED_OF.search(contract.title or "")
    if not (found := stated or asked):
        return None
    voice, speakers = _voice(found[1])
    if voice == "role" and asked and _voice(asked[1])[0] == "named":
        voice, speakers = _voice(asked[1])
    occasion = _OCCASION.search(primary)
    return MentionMarket(
        contract.market_id,
        contract.venue,
        contract.event_id,
        written,
        by_the_rules(read_phrase(written, contract.venue), terms.rules),
        voice,
        speakers,
        _scope((primary if stated else contract.title or "").replace(written, "", 1)),
        _DATE.sub("", occasion[1]) if occasion else None,
        _stated_day(terms.rules, contract.closes_at),
    )


def _polymarket(contract: Contract, terms: Terms) -> MentionMarket | None:
    if not (question := _QUESTION.match(contract.title or "")):
        return None
    name, written, when = question.groups()
    voice, speakers = _voice(name)
    rules = " ".join(terms.rules.split())
    if re.search(r"\b(mentioned|said) by anyone\b|\bif anyone\b", rules):
        voice, speakers = "anyone", ()
    elif full := re.search(rf"\bif ((?:[A-Z][\w.'-]* ){{1,3}}{re.escape(name)}) (say|ment)", rules):
        speakers = (full[1],)
    occasion = re.search(r"\bduring (?:the )?(.+?)\??$", _DATE.sub("", when))
    scope = _scope(when)
    return MentionMarket(
        contract.market_id,
        contract.venue,
        contract.event_id,
        written,
        by_the_rules(read_phrase(written, contract.venue), rules),
        voice,
        speakers,
        scope,
        occasion[1] if occasion else None,
        _stated_day(f"{when} {rules}", contract.closes_at) if occasion else None,
    )


def _voice(subject: str) -> tuple[Voice, tuple[str, ...]]:
    if subject.lower() in ("anyone", "anybody"):
        return "anyone", ()
    if _GROUP.search(subject):
        return "group", (subject,)
    if subject.lower().startswith("the "):
        return "role", (subject,)
    return "named", tuple(_AND_OR.split(subject))


def _scope(when: str) -> MentionScope:
    """Where no one event is named, one transcript can show a Yes but never a No."""
    if when.lstrip().startswith("first "):
        return "first"
    is_one_event = " as part of " in when or _ONE_EVENT.search(when)
    return "event" if is_one_event and not _PERIOD.search(when) else "period"


def _stated_day(text: str, closes_at: Instant | None) -> str | None:
    """A date without its year is the one nearest to the market's close."""
    if not (stated := _DATE.search(" ".join(text[:_HEAD_OF_RULES].split()))):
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
