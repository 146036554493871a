"""Groups a view's quotes into markets, and computes each market's fair price."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from oddsdesk.model.methods import Method
from oddsdesk.model.quotes import WHY, CurrentQuote, Evidence, ExclusionReason, Quote
from oddsdesk.model.refusal import Missing
from oddsdesk.model.sources import source_of
from oddsdesk.pricing.consensus import (
    Chances,
    demargin,
    fair_chances,
    imbalance,
    one_an_operator,
)
from oddsdesk.pricing.screening import stale_after
from oddsdesk.services.odds.reference import reference_books
from oddsdesk.services.odds.view import View

_NAMES_SHOWN = 5


@dataclass(frozen=True)
class MarketLine:
    """Holds the quotes of one market, which is a type, a subject and a line."""

    view: View
    subject: str | None
    line: float | None
    quotes: list[CurrentQuote]
    usable: list[CurrentQuote]

    @property
    def offered(self) -> list[CurrentQuote]:
        """The quotes that can be taken. A one-sided quote can, though it makes no fair price."""
        one_sided = [i for i in self.quotes if i.reason == "one_sided" and not i.is_contract]
        if not one_sided:
            return self.usable
        newest = max(item.quote.seen_at for item in (*self.usable, *one_sided))
        oldest = newest - stale_after(newest > self.view.event.starts_at)
        return self.usable + [item for item in one_sided if item.quote.seen_at >= oldest]

    @property
    def is_at_the_books(self) -> bool:
        return any(not item.is_contract for item in self.usable)


@dataclass(frozen=True)
class PricedMarket:
    market: MarketLine
    demargined: dict[str, Chances]
    """The de-vigged probabilities of every usable source, whether or not it is a reference book."""
    reference_quotes: list[CurrentQuote]
    fair: Chances
    """The fair probabilities, which are empty with too few reference books."""
    missing: list[Missing]

    @property
    def reference(self) -> list[str]:
        return sorted(item.quote.source for item in self.reference_quotes)

    @property
    def evidence(self) -> list[Evidence]:
        return [seen for item in self.reference_quotes for seen in item.snapshot.captures]


def lines_of(view: View) -> list[MarketLine]:
    """Return the markets by subject, the most quoted line first and then the most even."""
    groups: dict[tuple[str | None, float | None], list[CurrentQuote]] = {}
    for item in sorted(view.quotes, key=lambda item: (item.reason is not None, item.quote.source)):
        groups.setdefault((item.quote.subject, item.quote.line), []).append(item)
    lines = [
        MarketLine(view, subject, line, quotes, [item for item in quotes if item.reason is None])
        for (subject, line), quotes in groups.items()
    ]
    return sorted(lines, key=_prominence) if len(lines) > 1 else lines


def price_lines(
    lines: Sequence[MarketLine], method: Method, reference: Sequence[str] | None
) -> list[PricedMarket]:
    solved = iter(demargin([item.quote for line in lines for item in line.usable], method))
    return [_price(line, [next(solved) for _ in line.usable], method, reference) for line in lines]


def kept_out_notes(market_type: str, quotes: Iterable[CurrentQuote]) -> list[Missing]:
    return [
        _note(market_type, item.quote, item.reason, why_kept_out(item.reason, item.disagreement))
        for item in quotes
        if item.reason
    ]


def suspect_notes(view: View) -> list[Missing]:
    """Name the suspect quotes of every line, since a wrong line belongs to no live market."""
    return kept_out_notes(view.market_type, view.suspects)


def why_kept_out(reason: ExclusionReason, disagreement: str | None) -> str:
    return f"{WHY[reason]}: {disagreement}" if disagreement else WHY[reason]


def contradiction_in(quotes: Iterable[CurrentQuote]) -> str | None:
    """Return a sentence for a refusal where suspect quotes are why there is no fair price."""
    words = next((item.disagreement for item in quotes if item.disagreement), None)
    return words and f"The sources contradict each other, so there is no fair price: {words}."


def _prominence(line: MarketLine) -> tuple[str, bool, int, float, int, float]:
    operators = {source_of(item.quote.source).operator for item in line.usable}
    unevenness = sum(imbalance(item.quote) for item in line.usable) / max(len(line.usable), 1)
    return (
        line.subject or "",
        not line.is_at_the_books,
        -len(operators),
        unevenness,
        0 if line.usable else -len(line.offered),
        line.line or 0.0,
    )


def _price(
    market: MarketLine,
    solved: list[Chances | None],
    method: Method,
    reference: Sequence[str] | None,
) -> PricedMarket:
    market_type = market.view.market_type
    missing = kept_out_notes(market_type, market.quotes)
    demargined = {}
    for item, chances in zip(market.usable, solved, strict=True):
        if chances is None:
            why = f"{method} de-vig leaves an outcome no chance; try devig=power"
            missing.append(_note(market_type, item.quote, "method_fails", why))
        else:
            demargined[item.quote.source] = chances
    eligible, needed = reference_books(
        [i for i in market.usable if i.quote.source in demargined], reference
    )
    chosen = one_an_operator(item.quote for item in eligible)
    reference_quotes = []
    for item in eligible:
        reference_quote = chosen[source_of(item.quote.source).operator]
        if reference_quote is item.quote:
            reference_quotes.append(item)
        else:
            why = f"it has the same operator as {reference_quote.source}, which votes for both"
            missing.append(_note(market_type, item.quote, "same_operator", why))
    estimates = [demargined[item.quote.source] for item in reference_quotes]
    fair = fair_chances(estimates, needed=needed)
    if fair and (lone := sorted({name for each in estimates for name in each} - fair.keys())):
        more = f" and {len(lone) - _NAMES_SHOWN} more" if len(lone) > _NAMES_SHOWN else ""
        why = "priced by one source only, so left out of the field"
        missing.append(Missing(what=", ".join(lone[:_NAMES_SHOWN]) + more, why=why))
    return PricedMarket(market, demargined, reference_quotes, fair, missing)


def _note(market_type: str, quote: Quote, reason: str, why: str) -> Missing:
    note = Missing(what=quote.source, why=why, reason=reason, market_type=market_type)
    if quote.subject is not None:
        note["subject"] = quote.subject
    if quote.line is not None:
        note["line"] = quote.line
    return note
