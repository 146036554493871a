"""Made-up contracts as the comparison reads them."""

from msgspec.structs import replace

from oddsdesk.matching.questions import Question
from oddsdesk.matching.relation import relate
from oddsdesk.matching.team_aliases import shipped_team_aliases
from oddsdesk.model.contracts import YES_NO, Contract, Listed, Terms, VenueEvent
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.time import parse_instant
from oddsdesk.venues.registry import adapter_of

TEAM_ALIASES = shipped_team_aliases()
SEEN = Evidence("", "", parse_instant("2026-03-05"))
MATCHES = ("same", "inverse")


def kalshi(text, ticker="KXANY-26-A", rules="", closes=None, **strike):
    """`text` is a title, and after a bar its label."""
    title, _, label = text.partition(" | ")
    key = ticker.rpartition("-")[0]
    contract = Contract(f"kalshi:{ticker}", "kalshi", "open", title=title, label=label or None)
    contract = replace(contract, closes_at=closes and parse_instant(closes))
    event = VenueEvent("k", "kalshi", key, key, title)
    return Question(
        Listed(contract, event, SEEN), Terms(rules, strike=strike), adapter_of("kalshi").listings
    )


def polymarket(title, outcomes=YES_NO, rules="", slug="any", game=None, kind=None, **strike):
    contract = Contract("polymarket:0x1", "polymarket", "open", None, slug, title, None, outcomes)
    starts_at = parse_instant("2026-03-09T23:00") if game else None
    event = VenueEvent("p", "polymarket", "1", slug, game, starts_at=starts_at) if game else None
    terms = Terms(rules, starts_at=starts_at, strike=strike | ({"type": kind} if kind else {}))
    return Question(Listed(contract, event, SEEN), terms, adapter_of("polymarket").listings)


def relation(one, other):
    """It may not depend on which is asked about."""
    there, back = relate(TEAM_ALIASES, one, other), relate(TEAM_ALIASES, other, one)
    assert there.relation == back.relation
    assert there.reasons
    return there.relation


def table(text):
    return [
        tuple(map(str.strip, line.split("~")))
        for line in text.replace("\n  ~", "~").strip().splitlines()
    ]
