"""Resolves a slip's legs to bets, and loads their prices and offers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H, SPREADS, TOTALS, main_market_type, market_key, names_a_draw
from oddsdesk.model.methods import Method
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, UNDER, own_line
from oddsdesk.model.refusal import Refusal
from oddsdesk.pricing.curves import NoPrice
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.choosing import (
    as_choice,
    by_line,
    find_outcome,
    find_type,
    is_draw,
    only_market,
    only_subject,
)
from oddsdesk.services.odds.lines import MarketLine, contradiction_in, lines_of
from oddsdesk.services.odds.slate import SlateGame, SlateLoader
from oddsdesk.services.odds.view import View, validated
from oddsdesk.services.slips.arguments import Leg

T = TypeVar("T")
R = TypeVar("R")
_THREE_WAY, _DRAW_NO_BET = "h2h_3_way", "draw_no_bet"


class SlipBet(NamedTuple):
    """One leg, as the slate holds it. Its market has no quotes if no source deals its line."""

    market: MarketLine
    outcome: str
    prices: BetPrices

    @property
    def event(self) -> Event:
        return self.market.view.event

    @property
    def market_type(self) -> str:
        return self.market.view.market_type

    def price(self, leaving_out: Sequence[str] = ()) -> BetPrice | NoPrice:
        return self._price_at(self.market.line, leaving_out)

    def priced(self, leaving_out: Sequence[str] = ()) -> BetPrice:
        """Return the fair price, or refuse with the quoted lines that have one."""
        if isinstance(price := self.price(leaving_out), BetPrice):
            return price
        others = [
            as_choice(other, self.outcome)
            for other in by_line(lines_of(self.market.view), self.outcome)
            if other.subject == self.market.subject
            and isinstance(self._price_at(other.line, leaving_out), BetPrice)
        ]
        why = price.why
        if price.reason == "no_reference":
            why = "too few sources quote both sides of it, and no checked model reaches it"
        cause = contradiction_in(self.market.quotes) or f"This bet has no fair price: {why}."
        raise Refusal(
            "invalid_argument" if price.reason == "invalid_bet" else "insufficient_reference",
            f"{cause} get_board shows the prices that there are.",
            alternatives=others,
        )

    def _price_at(self, line: float | None, leaving_out: Sequence[str]) -> BetPrice | NoPrice:
        subject = self.market.subject
        return self.prices.price(
            self.market_type, self.outcome, line, subject=subject, leaving_out=leaving_out
        )


def for_each_leg(step: Callable[[T], R], legs: Sequence[T]) -> list[R]:
    """Apply a step to every leg. One refusal names all the legs that it fails for."""
    if len(legs) == 1:
        return [step(legs[0])]
    done, refused = [], {}
    for number, leg in enumerate(legs, start=1):
        try:
            done.append(step(leg))
        except Refusal as refusal:
            refused[number] = refusal
    if not refused:
        return done
    raise Refusal(
        next(iter(refused.values())).code,
        " ".join(f"Leg {number}: {refusal.message}" for number, refusal in refused.items()),
        alternatives=[
            {"leg": number, **choice}
            for number, refusal in refused.items()
            for choice in refusal.alternatives
        ],
        missing=[note for refusal in refused.values() for note in refusal.missing],
    )


def bets_of(
    loader: SlateLoader,
    legs: Sequence[Leg],
    events: Sequence[Event],
    reference: Sequence[str] | None,
    devig: Method,
) -> list[SlipBet]:
    """Return each leg's bet. The legs of one game share its `BetPrices`."""
    named = list(zip(legs, events, strict=True))
    with_a_draw = {event for leg, event in named if _needs_a_draw(leg)}
    games = {
        game.event: BetPrices(
            [in_shape(view, game.event in with_a_draw) for view in _with_handicaps(game)],
            reference=reference,
            devig=devig,
        )
        for game in loader.load(list(dict.fromkeys(events)), ALL_TYPES, reference)
    }

    def bet_of(named: tuple[Leg, Event]) -> SlipBet:
        leg, prices = named[0], games[named[1]]
        views = {view.market_type: view for view in prices.views}
        leg = _as_it_is_held(leg, views)
        typed = leg.market_type or _implied_type(leg)
        if typed and market_key(typed) not in views:
            typed = main_market_type(market_key(typed))
        if typed not in views:
            held = [name for name, view in views.items() if view.quotes]
            typed = find_type(held, typed, loader.linker.moment)
        return SlipBet(*_market_of(leg, views[typed]), prices)

    return for_each_leg(bet_of, named)


def _needs_a_draw(leg: Leg) -> bool:
    typed = leg.market_type or ""
    return names_a_draw(typed) or market_key(typed) == _THREE_WAY or is_draw(leg.outcome)


def in_shape(view: View, has_draw: bool) -> View:
    """Keep the bet that was asked for, where some books price the winner with a draw and some not.

    In hockey the two differ by ten points of probability, so the majority must not choose.
    """
    if view.market_type != H2H or all(it.reason != "different_outcomes" for it in view.quotes):
        return view
    alike = [item for item in view.quotes if (DRAW in item.quote.outcomes) == has_draw]
    return replace(view, quotes=validated(alike, view.event, H2H)) if alike else view


def _as_it_is_held(leg: Leg, views: Mapping[str, View]) -> Leg:
    """Return the same bet under a market type that the game has, or ask for a player's market."""
    key = market_key(leg.market_type or "")
    if leg.subject and not key:
        words = set(fold(leg.subject).split())
        held = [
            {"market_type": name}
            for name, view in views.items()
            if any(words <= set(fold(item.quote.subject or "").split()) for item in view.quotes)
        ]
        raise Refusal(
            "invalid_argument" if held else "not_found",
            "Name this subject's market_type." if held else "No market has this subject.",
            alternatives=held,
        )
    if key == _DRAW_NO_BET and key not in views and leg.line is None:
        return leg.model_copy(update={"market_type": SPREADS, "line": 0.0})
    winner = views[H2H].usable if H2H in views else []
    is_three_way = any(DRAW in item.quote.outcomes for item in winner)
    if key == _THREE_WAY and key not in views and is_three_way:
        return leg.model_copy(update={"market_type": H2H})
    if names_a_draw(leg.market_type or "") and winner and not is_three_way:
        return leg.model_copy(update={"market_type": _THREE_WAY})
    return leg


def _with_handicaps(game: SlateGame) -> list[View]:
    """Add an empty spread where none is dealt, since the winner and the total may price one."""
    views = {main_market_type(view.market_type): view for view in game.views}
    if SPREADS in views or H2H not in views:
        return game.views
    return [*game.views, replace(views[H2H], market_type=SPREADS, quotes=[])]


def _implied_type(leg: Leg) -> str | None:
    """Return the market type that a bet such as "Chiefs -3" or "over 47.5" leaves unsaid."""
    if fold(leg.outcome) in (OVER, UNDER):
        return TOTALS
    return None if leg.line is None else SPREADS


def _market_of(leg: Leg, view: View) -> tuple[MarketLine, str]:
    lines = lines_of(view)
    subject = only_subject((market.subject for market in lines), leg.subject)
    lines = [market for market in lines if market.subject == subject]
    outcome = find_outcome(view.event, _outcomes(view, lines), leg.outcome) or leg.outcome
    if leg.line is None and not lines:
        raise Refusal("invalid_argument", "No source deals this market now. Name a line.")
    if leg.line is None:
        return only_market(lines, outcome, or_one_sided=True, advice="Name one."), outcome
    if lines and all(market.line is None for market in lines):
        raise Refusal("invalid_argument", "This market has no line. Leave it out.")
    line = own_line(outcome, leg.line)
    dealt = (market for market in lines if market.line == line)
    return next(dealt, MarketLine(view, subject, line, [], [])), outcome


def _outcomes(view: View, lines: Iterable[MarketLine]) -> set[str]:
    quoted = {name for market in lines for item in market.quotes for name in item.quote.outcomes}
    return quoted or ({HOME, AWAY} if view.market_type == SPREADS else set())
