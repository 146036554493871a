"""Reads mention markets from Polymarket's listings."""

import re

from oddsdesk.model.contracts import Contract, Terms
from oddsdesk.model.speech import MentionMarket
from oddsdesk.speech.markets import (
    DATE,
    by_the_rules,
    dated,
    scope_of,
    stated_day,
    voice_of,
)
from oddsdesk.speech.phrases import read_phrase

_QUESTION = re.compile(
    r'^Will (.{1,80}?) (?:say|mention) (["\u201c].*["\u201d]'
    r"(?: \(?(?:at least \d+|\d+ ?(?:\+|or more)) ?times\)?)?)(.*)$"
)


def mention_of(contract: Contract, terms: Terms) -> MentionMarket | None:
    if not (question := _QUESTION.match(contract.title or "")):
        return None
    name, written, when = question.groups()
    voice, speakers = voice_of(name)
    rules = " ".join(terms.rules.split())
    if re.search(r"\b(mentioned|said) by anyone\b|\bif anyone\b", rules):
        voice, speakers = "anyone", ()
    elif full := re.search(rf"\bif ((?:[A-Z][\w.'-]* ){{1,3}}{re.escape(name)}) (say|ment)", rules):
        speakers = (full[1],)
    occasion = re.search(r"\bduring (?:the )?(.+?)\??$", DATE.sub("", when))
    scope = scope_of(when)
    market = MentionMarket(
        contract.market_id,
        contract.venue,
        contract.event_id,
        written,
        by_the_rules(read_phrase(written, contract.venue), rules),
        voice,
        speakers,
        scope,
        occasion[1] if occasion else None,
        stated_day(f"{when} {rules}", contract.closes_at) if occasion else None,
    )
    return dated(market, when, contract, terms)
