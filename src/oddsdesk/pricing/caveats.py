"""The caveats on a price: its age, and what it leaves out."""

from typing import Literal, NamedTuple

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import Instant, in_words
from oddsdesk.pricing.screening import stale_after

CaveatCode = Literal[
    "stale",
    "suspect",
    "untimed",
    "before_commission",
    "before_fees",
    "unknown_source",
    "top_of_book",
    "partial_fill",
    "below_minimum",
    "rules_differ",
    "interpolated",
    "modelled",
    "model_doubtful",
    "pooled",
    "stale_reference",
    "one_reference",
    "three_way",
]


class PriceCaveat(NamedTuple):
    code: CaveatCode
    text: str

    def rendered(self) -> Caveat:
        return Caveat(code=self.code, text=self.text)


def price_caveats(item: CurrentQuote, *, moment: Instant, starts_at: Instant) -> list[PriceCaveat]:
    """Return what a reader must know before taking this quote's odds at `moment`."""
    if item.snapshot.timing == "timed":
        caveats = age_caveats(item.quote.seen_at, moment=moment, starts_at=starts_at)
    else:
        caveats = [PriceCaveat(code="untimed", text="The feed gives no time for this price.")]
    source = source_of(item.quote.source)
    if source.kind == "exchange":
        text = "These odds are before the exchange's commission."
        caveats.append(PriceCaveat(code="before_commission", text=text))
    elif source.kind == "venue":
        caveats.append(
            PriceCaveat(code="before_fees", text="These odds are before the venue's fees.")
        )
    if not source.is_known:
        text = "This source is not a known one, so it may charge a fee."
        caveats.append(PriceCaveat(code="unknown_source", text=text))
    return caveats


def age_caveats(seen_at: Instant, *, moment: Instant, starts_at: Instant) -> list[PriceCaveat]:
    """Return a caveat if a price is too old to count on at `moment`."""
    if (age := moment - seen_at) <= stale_after(moment > starts_at):
        return []
    return [PriceCaveat(code="stale", text=f"This price was last seen {in_words(age)} earlier.")]
