"""Lists the assumptions that apply to a simulated result."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oddsdesk.model.amounts import ONE
from oddsdesk.model.bundles import Spoken
from oddsdesk.model.tape import TapeMarket, TradingTerms
from oddsdesk.replay import approximate
from oddsdesk.replay.exchange import Exchange
from oddsdesk.replay.market import Market
from oddsdesk.services.backtest.phrases import is_hindsight
from oddsdesk.venues.registry import adapter_of

_NAMED = 3


class Basis(NamedTuple):
    market: Market
    """The market as the run left it."""
    held: TradingTerms
    """The terms that were known from outside the tape."""
    tapes: Sequence[TapeMarket]
    is_fee_supplied: bool


def assumptions(
    exchange: Exchange,
    bases: Sequence[Basis],
    spoken: Sequence[Spoken],
    *,
    has_trades: bool,
    has_fee_rate: bool,
    data: str = "tape",
) -> list[str]:
    traded = [each for each in bases if each.market.is_traded]
    said = [
        "Nobody reacts to these orders. What one takes stays taken until the tape renews it.",
        "Unsettled positions and the drawdown use the best bid, whatever its size, before fees.",
    ]
    if data != "tape":
        said[:1] = _approximations(data)
    elif any(order.time_in_force == "gtc" for order in exchange.orders):
        said.append(
            "A resting order joins the back of its queue, and fills only on recorded trades."
            + ("" if has_trades else " This tape holds none, so none could fill.")
        )
    if has_fee_rate and not any(each.is_fee_supplied for each in bases):
        said.append("fee_rate was not used, because each market's own fee is known.")
    if any(map(is_hindsight, spoken)):
        said.append("An imported transcript counts from when it was said, with no delay to hear.")
    if any(each.transcript.capture and not is_hindsight(each) for each in spoken):
        said.append("A text that was imported over a live one counts from its import.")
    return [*said, *_by_market(traded)]


def _approximations(data: str) -> list[str]:
    one, cents = data[:-1], approximate.SPREAD * 100 // ONE
    return [
        f"Fills are approximate: these are {data}, not order books, and nobody reacts to an order.",
        f"An order fills on the next {one} with volume, at no better a price than the one that it "
        f"saw. Where a bid or ask is not stated, it is taken to be {cents} cent from the price.",
        f"Orders take at most {approximate.SHARE_OF_VOLUME:.0%} of a {one}'s volume, or "
        f"{approximate.SIZE_WITH_NO_VOLUME // ONE} contracts where none is stated.",
        "A resting order fills only once the price has traded through its limit.",
    ]


def _by_market(traded: Sequence[Basis]) -> Iterator[str]:
    notes: dict[str, list[str]] = {}
    for each in traded:
        for note in _notes(each):
            notes.setdefault(note, []).append(each.market.market_id)
    for note, ids in notes.items():
        more = f" and {len(ids) - _NAMED} more" if len(ids) > _NAMED else ""
        yield f"{', '.join(ids[:_NAMED])}{more}: {note}"


def _notes(basis: Basis) -> Iterator[str]:
    market, terms = basis.market, basis.market.terms
    if terms.fee and terms.fee is basis.held.fee:
        yield (
            f"the fee is the fee_rate given ({terms.fee.rate}), for resting orders too."
            if basis.is_fee_supplied
            else f"the fee rate ({terms.fee.rate}) is the listing's, which was not recorded with "
            "the tape and may have been another then."
        )
    if not terms.ticks:
        yield "the tick is unknown, so only whole cents and quoted prices are taken."
    if not terms.min_size and adapter_of(market.venue).has_minimum_sizes:
        yield "the minimum size is unknown, so any size from 0.01 is taken."
    if any(tape.is_sampled for tape in basis.tapes):
        yield "the book was polled, so trades are unseen and a quote that it took may have gone."
    if any(tape.has_venue_times for tape in basis.tapes):
        yield "times are the venue's, not of receipt, so it leads phrases and other tapes."
