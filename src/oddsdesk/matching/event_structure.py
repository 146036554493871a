"""Works out how the markets of one event depend on each other."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from oddsdesk.matching.clauses import LONGEST_READ
from oddsdesk.matching.ladders import ladders_in
from oddsdesk.model.contracts import Contract, Terms, VenueEvent
from oddsdesk.model.ladders import Dependencies, Ladder
from oddsdesk.model.names import fold

_CATCH_ALL = re.compile(
    r"(?:any |an)?other(?: \w+)?|(?:some|any)(?:one|body|thing) else|none of the(?: above|se)"
    r"|(?:the )?field"
)
_OTHERWISE = re.compile(r"resolves? (?:to|as) \W?(?:other|none of the|field)", re.IGNORECASE)
_NO_VALUE = re.compile(
    r"\b(?:if|should|unless)\b[^.]{0,200}\b(?:no|not|never|fails?|cancell?ed)\b[^.]{0,200}"
    r"resolves? (?:to|as) \W?(?:no|other|none)\b",
    re.IGNORECASE,
)
"""A rule for when there is nothing to measure, as where a company does not list."""
_ONE_SIDE = re.compile(r"\b(?:wins?|loses?|leads?|beats?)\b.{0,60}\bby\b", re.IGNORECASE)
"""The margins of one side's win leave out its defeat."""
_EXACTLY_ONE = re.compile(r"exactly one [^.]{0,60}resolves? (?:to |as )?\W?yes", re.IGNORECASE)


class EventStructure(NamedTuple):
    ladders: list[Ladder]
    is_exclusive: bool | None
    """Whether at most one market can pay. It is None where the venue does not say."""
    why_exhaustive: str | None
    """Why one of the markets that have not ended must pay, if the rules show that."""

    @property
    def dependencies(self) -> Dependencies:
        ladders = [ids for ladder in self.ladders if (ids := ladder.hardest_first)]
        return Dependencies(ladders, bool(self.is_exclusive), bool(self.why_exhaustive))


def is_catch_all(label: str) -> bool:
    return bool(_CATCH_ALL.fullmatch(fold(label)))


def structure_of(
    event: VenueEvent | None, markets: Sequence[tuple[Contract, Terms]]
) -> EventStructure:
    exclusive = event.exclusive if event else None
    markets = [each for each in markets if not each[0].is_combo]
    ladders = ladders_in(markets, exclusive=bool(exclusive))
    if exclusive is None:
        # Ranges that cover every value exclude each other, whatever the venue leaves unsaid.
        ranges = ladders_in(markets, exclusive=True)
        if _covers(ranges, markets):
            ladders, exclusive = ranges, True
    is_decided = any(contract.payout for contract, _ in markets)
    why = _why_exhaustive(event, markets, ladders) if exclusive and not is_decided else None
    return EventStructure(ladders, exclusive, why)


def _why_exhaustive(
    event: VenueEvent | None, markets: Sequence[tuple[Contract, Terms]], ladders: Sequence[Ladder]
) -> str | None:
    if any(contract.status not in ("open", "settled") for contract, _ in markets):
        return None
    if len(markets) < (listed := event.markets_listed or 0 if event else 0):
        return None
    rules = {terms.rules[:LONGEST_READ] for _, terms in markets}
    titles = (contract.title or "" for contract, _ in markets)
    may_have_none = any(map(_NO_VALUE.search, rules)) or any(map(_ONE_SIDE.search, titles))
    if _covers(ladders, markets) and not may_have_none:
        return "Its ranges cover every value."
    if not listed:
        return None
    if all(map(_EXACTLY_ONE.search, rules)):
        return "Its rules say that exactly one market resolves to Yes."
    labels = (contract.label or "" for contract, _ in markets if contract.status == "open")
    if any(map(is_catch_all, labels)) and any(map(_OTHERWISE.search, rules)):
        return "Its rules send every other result to one of its markets."
    return None


def _covers(ladders: Sequence[Ladder], markets: Sequence[tuple[Contract, Terms]]) -> bool:
    return any(it.covers_every_value and len(it.rungs) == len(markets) for it in ladders)
