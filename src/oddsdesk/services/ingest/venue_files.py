"""Identifies and counts the saved responses of prediction venues for an import."""

from collections import Counter

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import ParsedResponse, ResponseSubject
from oddsdesk.model.trading import BookSnapshot, History, Trades
from oddsdesk.services.context import Context
from oddsdesk.venues.registry import adapter_of, references_in


def subject_named(context: Context, typed: str) -> ResponseSubject:
    """Return the market that a name means, with the first outcome unless it is an asset id."""
    references = references_in(typed)
    with context.store.read() as db:
        for named in references:
            if listed := db.contracts.named(named):
                is_second = named.key in listed.contract.assets[1:]
                return ResponseSubject(listed.contract.market_id, int(is_second))
    if len(references) == 1 and adapter_of(references[0].venue).is_market_key(references[0].key):
        return ResponseSubject(references[0].market_id)
    raise Refusal(
        "not_found",
        "No market held here has this name. Pass its whole id, such as kalshi:TICKER, or "
        "import the market's listing first.",
    )


def venue_rows(parsed: ParsedResponse) -> Counter[str]:
    if (facts := parsed.venue) is None:
        return Counter()
    counts = Counter(
        series=len(facts.series),
        events=len({event.event_id for event in facts.events}),
        markets=len(facts.contracts),
    )
    for record in facts.records:
        if isinstance(record, History):
            counts["points"] += len(record.points)
        elif isinstance(record, Trades):
            counts["trades"] += len(record.trades)
        else:
            counts["books" if isinstance(record, BookSnapshot) else "results"] += 1
    return +counts
