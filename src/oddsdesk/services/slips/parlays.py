"""Prices a parlay. Games are multiplied, and the legs of one game are priced together."""

from collections.abc import Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.quotes import DRAW
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import HOUR
from oddsdesk.pricing.curves import LineBasis, LineBet, NoPrice
from oddsdesk.pricing.curves.joint import joint_price
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.slips.legs import SlipBet, for_each_leg

_BASES: tuple[LineBasis, ...] = ("quoted", "interpolated", "modelled")
_ONE_SLOT = 3 * HOUR
_NOT_MULTIPLIED = (
    "Their chances depend on each other, so they are not multiplied. Price each by itself."
)


class SlipPrice(NamedTuple):
    probability: float
    """With refunds left out, so the fair odds are its inverse."""
    push_probability: float | None
    """The chance that no leg loses but one pushes. It is None where that is not known."""
    basis: LineBasis
    legs: list[BetPrice]
    is_joint: bool


class _GameChances(NamedTuple):
    probability: float
    no_loss: float | None
    no_loss_or_push: float | None


def slip_price(bets: Sequence[SlipBet], leaving_out: Sequence[str] = ()) -> SlipPrice:
    """Return the fair price of one bet or a parlay, or refuse and say which legs have none."""
    _check_independent(bets)
    legs = for_each_leg(lambda bet: bet.priced(leaving_out), bets)
    by_game: dict[Event, dict[int, tuple[SlipBet, BetPrice]]] = {}
    for number, (bet, price) in enumerate(zip(bets, legs, strict=True), start=1):
        by_game.setdefault(bet.event, {})[number] = bet, price
    games = [_game_chances(its, leaving_out) for its in by_game.values()]
    is_joint, push = len(games) < len(bets), None
    if all(game.no_loss is not None for game in games):
        push = prod(g.no_loss or 0 for g in games) - prod(g.no_loss_or_push or 0 for g in games)
    basis = "modelled" if is_joint else max((leg.basis for leg in legs), key=_BASES.index)
    return SlipPrice(prod(game.probability for game in games), push, basis, legs, is_joint)


def _game_chances(
    legs: dict[int, tuple[SlipBet, BetPrice]], leaving_out: Sequence[str]
) -> _GameChances:
    (first, price), *others = legs.values()
    if not others:
        if (results := price.results) is None:
            return _GameChances(price.probability, None, None)
        no_loss = 1 - results.loss
        return _GameChances(price.probability, no_loss, no_loss - results.push)
    named = f"Legs {', '.join(map(str, legs))} are of one game"
    bets = [_line_bet(bet, its_price) for bet, its_price in legs.values()]
    singles = [its_price.results for _, its_price in legs.values()]
    why = NoPrice("not_joint").why
    if all(bets) and all(singles):
        for market_type in dict.fromkeys(bet.market_type for bet, _ in legs.values()):
            game = first.prices.curves(market_type, leaving_out=leaving_out)
            if isinstance(game, NoPrice):
                continue
            joint = joint_price(game, list(filter(None, bets)), list(filter(None, singles)))
            if isinstance(joint, NoPrice):
                why = joint.why
            elif joint.probability == 0:
                raise Refusal("invalid_argument", f"{named}, and no score wins them all.")
            else:
                return _GameChances(joint.probability, joint.no_loss, joint.no_loss_or_push)
    raise Refusal("insufficient_reference", f"{named}, and {why}. {_NOT_MULTIPLIED}")


def _line_bet(bet: SlipBet, price: BetPrice) -> LineBet | None:
    """Return the bet as a score model settles it, if it is on the full game's score."""
    if bet.market.subject or bet.market_type not in (H2H, SPREADS, TOTALS):
        return None
    has_draw = price.basis == "quoted" and DRAW in price.quotes[0].quote.outcomes
    return LineBet(bet.market_type, bet.outcome, bet.market.line, has_draw)


def _check_independent(bets: Sequence[SlipBet]) -> None:
    """Refuse a leg that is given twice, and different events that may settle together."""
    for (one, bet), (other, rival) in combinations(enumerate(bets, start=1), 2):
        named = f"Legs {one} and {other}"
        if bet.event == rival.event:
            if _selection(bet) == _selection(rival):
                raise Refusal("invalid_argument", f"{named} are the same bet. Leave one out.")
        elif cause := _dependence(bet.event, rival.event):
            raise Refusal("insufficient_reference", f"{named} {cause}. {_NOT_MULTIPLIED}")


def _selection(bet: SlipBet) -> tuple[object, ...]:
    return bet.market_type, bet.market.subject, bet.market.line, bet.outcome


def _dependence(one: Event, other: Event) -> str | None:
    if one.home and other.home:
        is_one_slot = abs(one.begins_by - other.begins_by) < _ONE_SLOT
        shared = one.sport == other.sport and {one.home, one.away} & {other.home, other.away}
        return "have the same team at the same time" if is_one_slot and shared else None
    # A future's sport key begins with its league's, as in baseball_mlb_world_series_winner.
    leagues = {tuple(event.sport.split("_")[:2]) for event in (one, other)}
    return "are in one league, and one is a future" if len(leagues) == 1 else None
