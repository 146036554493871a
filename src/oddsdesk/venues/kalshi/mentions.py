"""Reads mention markets from Kalshi's listings."""

import re
from datetime import date

from oddsdesk.model.contracts import Contract, Terms
from oddsdesk.model.speech import MentionMarket
from oddsdesk.speech.markets import (
    DATE,
    HEAD_OF_RULES,
    NO_EVENT,
    by_the_rules,
    company_of,
    dated,
    operator_counts,
    scope_of,
    stated_day,
    voice_of,
)
from oddsdesk.speech.phrases import read_phrase

_TICKER_DAY = re.compile(r"-(\d\d)([A-Z]{3})(\d\d)")
_EARNINGS = re.compile(r"(?:KX)?EARNINGSMENTION([A-Z]+)-")
_MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"
_SAYS = re.compile(r"^If (.{1,120}?) says? ")
_SAID_BY = re.compile(r" is said by (.{1,120}?)(?: \(| during | at |, then)")
_OCCASION = re.compile(r" as part of (.{1,200}?) ?, then the market")
_ASKED_OF = re.compile(r"^(?:What will|Will) (.{1,80}?) say\b")


def mention_of(contract: Contract, terms: Terms) -> MentionMarket | None:
    written = terms.strike.get("Word")
    if not written or NO_EVENT.search(written):
        return None
    primary = " ".join(terms.rules[:HEAD_OF_RULES].split()).partition("resolves to Yes")[0]
    stated = _SAYS.search(primary) or _SAID_BY.search(primary)
    asked = _ASKED_OF.search(contract.title or "")
    if not (found := stated or asked):
        return None
    voice, speakers = voice_of(found[1])
    if voice == "role" and asked and voice_of(asked[1])[0] == "named":
        voice, speakers = voice_of(asked[1])
    occasion = _OCCASION.search(primary)
    when = (primary if stated else contract.title or "").replace(written, "", 1)
    symbol = _EARNINGS.match(contract.key)
    company = company_of(found[1], symbol[1] if symbol else None)
    market = MentionMarket(
        contract.market_id,
        contract.venue,
        contract.event_id,
        written,
        by_the_rules(read_phrase(written, contract.venue), terms.rules),
        voice,
        speakers,
        scope_of(when),
        DATE.sub("", occasion[1]) if occasion else None,
        stated_day(terms.rules, contract.closes_at),
        company=company,
        operator_counts=operator_counts(terms.rules) if company else None,
    )
    return dated(market, when, contract, terms, _ticker_day(contract.key))


def _ticker_day(ticker: str) -> str | None:
    if not (named := _TICKER_DAY.search(ticker)):
        return None
    try:
        month = _MONTHS.split().index(named[2]) + 1
        return date(2000 + int(named[1]), month, int(named[3])).isoformat()
    except ValueError:
        return None
