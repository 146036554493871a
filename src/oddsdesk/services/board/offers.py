"""Turns the markets of a slate into exact offers, at every book and venue."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.quotes import SIDES
from oddsdesk.model.refusal import Missing
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import Instant
from oddsdesk.pricing.assembly import outcome_order
from oddsdesk.pricing.curves import NoPrice
from oddsdesk.pricing.depth import Depth
from oddsdesk.pricing.offers import ExactOffer, OfferBasis, best_first, offers_for
from oddsdesk.services.board.depth import StoredContract, depth_of, with_books
from oddsdesk.services.context import Context
from oddsdesk.services.game_contracts import LinkedContract
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.contract_quotes import outcomes_of
from oddsdesk.services.odds.lines import MarketLine
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import is_shown
from oddsdesk.services.odds.view import View

_NONE_LINKED = (
    "No contract that is held is surely on this market of this game. search_markets may find one, "
    "and `oddsdesk link` confirms it."
)
_ANOTHER_BET = NoPrice("no_reference")


class LoadedMarket(NamedTuple):
    """One market, with everything that the store holds of the contracts on it."""

    market: MarketLine
    sources: list[str] | None
    """The sources whose offers are wanted, or None for all."""
    linked: list[LinkedContract]
    contracts: list[StoredContract]
    """The linked contracts that are at a wanted venue and had a price at the market's moment."""
    commissions: Mapping[str, float]
    missing: list[Missing]


class JudgedOffer(NamedTuple):
    offer: ExactOffer
    price: BetPrice | NoPrice
    """The fair price without the offer's source and its sister brands."""


class MarketOffers(NamedTuple):
    market: MarketLine
    basis: OfferBasis
    depths: list[Depth]
    fair: dict[str, BetPrice | NoPrice]
    offers: dict[str, list[JudgedOffer]]
    """The offers for each outcome, best first."""
    missing: list[Missing]


def load_markets(
    slate: SlateLoader, markets: Sequence[MarketLine], sources: list[str] | None = None
) -> list[LoadedMarket]:
    """Load the contracts, books and fees of any number of markets, in the slate's transaction."""
    linker, loaded = slate.linker, []
    commissions = linker.db.profiles.get().commissions
    by_type = slate.contracts([market.view.event for market in markets])
    for market, its in zip(markets, by_type, strict=True):
        linked, missing = _contracts_on(slate, market, its.get(market.view.market_type, []))
        linker.contracts.expect_prices(linked, _priced_at(market.view))
        loaded.append(LoadedMarket(market, sources, linked, [], commissions, missing))
    for each in loaded:
        by = _priced_at(each.market.view)
        is_past = linker.as_of is not None or by == each.market.view.event.begins_by
        shown = [c for c in each.linked if is_shown(c.listed.contract.venue, sources)]
        each.contracts.extend(
            StoredContract(listed, terms, best, by if is_past else None, selection.pays_on)
            for (listed, terms, selection), best in linker.contracts.best_prices(shown, by)
        )
        if late := len(shown) - len(each.contracts):
            why = "They were first seen after the moment of this board."
            each.missing.append(Missing(what=f"{late} contract(s)", why=why))
    booked = iter(with_books(linker, [stored for each in loaded for stored in each.contracts]))
    return [each._replace(contracts=[next(booked) for _ in each.contracts]) for each in loaded]


def price_markets(
    context: Context,
    loaded: Sequence[LoadedMarket],
    prices: Mapping[Event, BetPrices],
    *,
    stake: float,
) -> list[MarketOffers]:
    """Return each market's fair prices and offers. Call it after the transaction has ended."""
    return [
        _offers(context, each, prices[each.market.view.event], Decimal(str(stake)))
        for each in loaded
    ]


def _offers(
    context: Context, loaded: LoadedMarket, prices: BetPrices, stake: Decimal
) -> MarketOffers:
    market, view, session = loaded.market, loaded.market.view, VenueSession(context)
    depths = [depth for each in loaded.contracts if (depth := depth_of(session, each))]
    seen = [item.quote.seen_at for item in market.offered] + [depth.seen.at for depth in depths]
    basis = OfferBasis(
        stake=stake,
        whole_cents=context.settings.kalshi_whole_cents,
        moment=view.moment,
        starts_at=view.event.starts_at,
        newest=max(seen, default=view.moment),
        suspects=frozenset(item.quote.source for item in market.quotes if item.reason == "suspect"),
        commissions=loaded.commissions,
    )
    quoted = {outcome for item in market.offered for outcome in item.quote.outcomes}
    quoted.update(outcomes_of(view.market_type, loaded.linked) if loaded.linked else ())
    venues = sorted({depth.contract.venue for depth in depths})
    shown = [
        (_venue_or_source(item.quote.source, venues), item)
        for item in market.offered
        if is_shown(item.quote.source, loaded.sources)
    ]
    sources = venues + [source for source, _ in shown]

    def price(outcome: str, *leaving_out: str) -> BetPrice | NoPrice:
        found = prices.price(
            view.market_type, outcome, market.line, subject=market.subject, leaving_out=leaving_out
        )
        return found if isinstance(found, NoPrice) or found.is_for(quoted) else _ANOTHER_BET

    def offers_on(outcome: str) -> list[JudgedOffer]:
        without = {source: price(outcome, source) for source in sources}
        offers = [
            offer
            for source, fair in without.items()
            for offer in offers_for(
                outcome,
                fair.probability if isinstance(fair, BetPrice) else None,
                [item for name, item in shown if name == source],
                [depth for depth in depths if depth.contract.venue == source],
                basis,
            )
        ]
        return [JudgedOffer(offer, without[offer.source]) for offer in best_first(offers)]

    fair = {outcome: price(outcome) for outcome in sorted(quoted, key=outcome_order)}
    if not fair.keys() <= set(SIDES):
        fair = dict(sorted(fair.items(), key=lambda each: -getattr(each[1], "probability", 0.0)))
    offers = {outcome: offers_on(outcome) for outcome in fair}
    return MarketOffers(market, basis, depths, fair, offers, loaded.missing + session.missing)


def _venue_or_source(source: str, venues: Sequence[str]) -> str:
    """Return the venue of which a feed's source is a copy, however it is spelled, or the source."""
    brand = source_of(source).brand
    return brand if brand in venues else source


def _priced_at(view: View) -> Instant:
    """Return the moment whose contract prices belong with a view. For a close it is the start."""
    return view.moment if view.phase == "in_play" else min(view.moment, view.event.begins_by)


def _contracts_on(
    slate: SlateLoader, market: MarketLine, of_type: list[LinkedContract]
) -> tuple[list[LinkedContract], list[Missing]]:
    """Return the contracts on this line, and why each other venue has none."""
    linker, market_type = slate.linker, market.view.market_type
    if market_type not in (H2H, SPREADS, TOTALS):
        why = "Only a whole game's winner, spreads and totals are linked."
        return [], [Missing(what="contracts", why=why)]
    if linker.as_of is not None:
        of_type = [each for each, _ in linker.contracts.best_prices(of_type, linker.as_of)]
    at_books = {item.quote.outcomes for item in market.usable if not item.is_contract}
    found, missing = [], []
    for venue in linker.db.contracts.venues():
        its = [each for each in of_type if each.listed.contract.venue == venue]
        here = [each for each in its if each.selection.line == market.line]
        if not here:
            why = _why_not_at(market.line or 0.0, its) if its else _NONE_LINKED
            missing.append(Missing(what=venue, why=why))
        elif at_books and outcomes_of(market_type, here) not in at_books:
            why = "Its contracts and the books differ on whether a draw is an outcome."
            missing.append(Missing(what=venue, why=why))
        else:
            found += here
    return found, missing


def _why_not_at(line: float, linked: Sequence[LinkedContract]) -> str:
    lines = {each.selection.line or 0.0 for each in linked}
    nearest = sorted(sorted(lines, key=lambda other: (abs(other - line), other))[:2])
    push = "" if line % 1 == 0.5 else "This line can push, and no contract can. "
    return f"{push}Its nearest lines are {' and '.join(f'{each:g}' for each in nearest)}."
