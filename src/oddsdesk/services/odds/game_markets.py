"""Gives the reference's lines in each of a game's markets, de-vigged when first needed."""

from collections.abc import Sequence

from oddsdesk.model.markets import main_market_type
from oddsdesk.model.methods import Method
from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.pricing.consensus import Chances, demargin
from oddsdesk.pricing.screening import stale_after
from oddsdesk.services.odds.reference_lines import Operators, QuotedLines, ReferenceLines
from oddsdesk.services.odds.view import View


class GameMarkets:
    """Curves refer to this and not to their owner, so a scan's memory is freed when it ends."""

    def __init__(
        self, views: Sequence[View], reference: Sequence[str] | None, devig: Method
    ) -> None:
        self._views, self._reference, self._devig = views, reference, devig
        self._markets: dict[str, dict[str | None, ReferenceLines]] = {}

    def lines_beside(
        self, market: ReferenceLines, left_out: Operators, sharp: bool, market_type: str
    ) -> QuotedLines:
        """Return the reference's lines in another market type, unless they are of another time."""
        other, view = self.of(market_type, None), market.view
        if other is None or (other.view.phase == "in_play") != (view.phase == "in_play"):
            return {}
        if abs(other.newest - market.newest) > stale_after(view.phase == "in_play"):
            return {}
        return other.sharp(left_out) if sharp else other.consensus(left_out)

    def of(self, market_type: str, subject: str | None) -> ReferenceLines | None:
        if market_type not in self._markets:
            view = next((each for each in self._views if each.market_type == market_type), None)
            if view is None and (key := main_market_type(market_type)) != market_type:
                return self.of(key, subject)
            self._markets[market_type] = self._by_subject(view) if view else {}
        return self._markets[market_type].get(subject)

    def _by_subject(self, view: View) -> dict[str | None, ReferenceLines]:
        usable = view.usable
        estimates: dict[str | None, list[tuple[CurrentQuote, Chances]]] = {}
        for item, chances in zip(
            usable, demargin([item.quote for item in usable], self._devig), strict=True
        ):
            if chances:
                estimates.setdefault(item.quote.subject, []).append((item, chances))
        # While any quote is fresh, none that is stale by the clock may stand as a reference.
        oldest = view.moment - stale_after(view.moment > view.event.starts_at)
        for subject, its in estimates.items():
            if view.phase != "closing":
                estimates[subject] = [it for it in its if it[0].quote.seen_at >= oldest] or its
        return {key: ReferenceLines(view, its, self._reference) for key, its in estimates.items()}
