"""Says in words how a suspect quote differs from the quotes that contradict it."""

from collections.abc import Sequence

from oddsdesk.model.events import Event
from oddsdesk.model.quotes import Quote, own_line
from oddsdesk.pricing.suspects import most_disputed_outcome
from oddsdesk.services.lookup import outcome_name

_RIVALS_SHOWN = 3


def describe_disagreement(event: Event, quote: Quote, rivals: Sequence[Quote]) -> str:
    """Return, for example, `betway has Gulls at 23, but pinnacle has 1.1 and unibet has 1.09`."""
    outcome = most_disputed_outcome(quote, rivals[0])
    by_source = {rival.source: rival for rival in rivals if outcome in rival.outcomes}
    others = [f"{name} has {_price(by_source[name], outcome)}" for name in sorted(by_source)]
    if (more := len(others) - _RIVALS_SHOWN) > 0:
        others[_RIVALS_SHOWN:] = [f"{more} more differ too"]
    listed = " and ".join(filter(None, [", ".join(others[:-1]), others[-1]]))
    name = outcome_name(event, outcome) + (" at" if quote.line is None else "")
    return f"{quote.source} has {name} {_price(quote, outcome)}, but {listed}"


def _price(quote: Quote, outcome: str) -> str:
    odds = f"{round(quote.odds[quote.outcomes.index(outcome)], 3):g}"
    return odds if quote.line is None else f"{own_line(outcome, quote.line):g} at {odds}"
