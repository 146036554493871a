"""The fair price of one bet, with what it rests on."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from oddsdesk.model.quotes import DRAW, CurrentQuote, Evidence
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import Instant, in_words, seconds_since
from oddsdesk.pricing.caveats import PriceCaveat
from oddsdesk.pricing.consensus import percent_over
from oddsdesk.pricing.curves import LineBasis, ResultChances
from oddsdesk.pricing.screening import stale_after
from oddsdesk.services.odds.view import View


class BetPrice(NamedTuple):
    """One bet's fair price. What a scan seldom needs is worked out only when it is read."""

    probability: float
    """With refunded stakes left out, so the fair odds are its inverse."""
    basis: LineBasis
    quotes: Sequence[CurrentQuote]
    """The reference's quotes that the price rests on."""
    view: View
    find_results: Callable[[], ResultChances | None]
    line_caveats: Sequence[PriceCaveat] = ()

    @property
    def fair_odds(self) -> float:
        return 1 / self.probability

    def edge_pct(self, odds: float) -> float:
        return percent_over(odds, self.fair_odds)

    def is_for(self, outcomes: Collection[str]) -> bool:
        """Whether a quote with these outcomes is this bet. With a draw, a bet loses on a tie."""
        has_draw = self.basis == "quoted" and DRAW in self.quotes[0].quote.outcomes
        return (DRAW in outcomes) == has_draw or len(outcomes) == 1

    @property
    def results(self) -> ResultChances | None:
        """The chance of each way to settle. It is None where nothing says how often it pushes."""
        return self.find_results()

    @property
    def push_probability(self) -> float | None:
        return None if (results := self.results) is None else results.push

    @property
    def sources(self) -> list[str]:
        return sorted({item.quote.source for item in self.quotes})

    @property
    def evidence(self) -> list[Evidence]:
        return [seen for item in self.quotes for seen in item.snapshot.captures]

    @property
    def age_seconds(self) -> int | None:
        """The age of the reference's newest quote, or None if any of them is untimed."""
        if any(item.snapshot.timing != "timed" for item in self.quotes):
            return None
        return seconds_since(self.seen_at, self.view.moment)

    @property
    def is_stale(self) -> bool:
        """Whether the reference is too old to bet on. Then so is every quote of the market."""
        moment = self.view.moment
        return moment - self.seen_at > stale_after(moment > self.view.event.starts_at)

    @property
    def caveats(self) -> list[PriceCaveat]:
        caveats, sources = list(self.line_caveats), self.sources
        if self.is_stale:
            age = in_words(self.view.moment - self.seen_at)
            text = f"The reference was last seen {age} earlier."
            caveats.append(PriceCaveat("stale_reference", text))
        if len(sources) == 1 and source_of(sources[0]).kind == "venue":
            text = "The fair price is one venue's midpoint, which may be the price that is wrong."
            caveats.append(PriceCaveat("one_reference", text))
        return caveats

    @property
    def seen_at(self) -> Instant:
        """When the newest of the reference's quotes was seen."""
        return max(item.quote.seen_at for item in self.quotes)
