"""Settles and prices picks, by the same path as every other tool."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from oddsdesk.matching.bet_wordings import OTHER, TEAM_TOTALS
from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H, OUTRIGHTS, SPREADS, TOTALS
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import DRAW, SIDES, Evidence
from oddsdesk.pricing.curves import LineBasis
from oddsdesk.pricing.settlement import BetResult, settle
from oddsdesk.services.bets.ties import Pick, Untied
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.results import result_of
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.view import View
from oddsdesk.services.slips.legs import in_shape

NoClose = (
    Untied
    | Literal[
        "unread_market",
        "not_started",
        "in_play",
        "odds_doubtful",
        "no_close",
        "no_close_for_bet",
        "same_game_parlay",
        "not_a_game",
        "void",
    ]
)
WHY_NO_CLOSE: dict[NoClose, str] = {
    "no_game": (
        "No game with these teams is held near its time. It is tied once that game's odds arrive."
    ),
    "several_games": (
        "Several games fit its teams and time. If it has only a date, import it again with "
        "--timezone. log_bet also takes its bet_id and an event_id."
    ),
    "unread_game": "Its text names no game. log_bet takes its bet_id and an event_id.",
    "unread_market": "Its market was not recognised, so it is never taken for the whole game's.",
    "not_started": "Its game has not begun.",
    "in_play": "It was placed after the start, so the close says nothing of it.",
    "odds_doubtful": "Its odds are over three times the close's, so they may be in another format.",
    "no_close": "No closing prices are held for its game.",
    "no_close_for_bet": "Its game closed, but with no fair price for this market and line.",
    "same_game_parlay": "Its legs depend on one game, so their chances cannot be multiplied.",
    "not_a_game": "Its market is not linked to a game, so it has no close.",
    "void": "It was void.",
}

_GAMES_AT_ONCE = 100
_MAIN = {H2H, SPREADS, TOTALS, OTHER}
_AGAINST: dict[BetResult | None, BetResult] = {"win": "loss", "loss": "win"}


class Close(NamedTuple):
    probability: float
    basis: LineBasis
    evidence: tuple[Evidence, ...]


def result_at(pick: Pick, game: Event) -> BetResult | None:
    """Return a pick's result, if the game's score decides it."""
    if pick.market_type == TEAM_TOTALS and result_of(game, TOTALS, (), pick.outcome, pick.line):
        score = {game.home: game.home_score, game.away: game.away_score}.get(pick.subject)
        return None if score is None else settle(TOTALS, (), pick.outcome, pick.line, (score, 0))
    if pick.subject or pick.outcome not in SIDES:
        return None
    outcomes = pick.outcomes if not pick.is_against else ()
    result = result_of(game, pick.market_type, outcomes, pick.outcome, pick.line)
    return _AGAINST.get(result, result and "win") if pick.is_against else result


class PickPrices:
    """Prices the picks of one game. A winner is priced with the draw or without, as it was bet."""

    def __init__(self, views: Sequence[View], reference: Sequence[str] | None) -> None:
        self._views, self._reference, self._prices = views, reference, dict[bool, BetPrices]()

    def of(self, pick: Pick) -> tuple[float, BetPrice] | None:
        """Return the pick's probability, and the price that it rests on."""
        if (has_draw := DRAW in pick.outcomes) not in self._prices:
            shaped = [in_shape(view, has_draw) for view in self._views]
            self._prices[has_draw] = BetPrices(shaped, reference=self._reference)
        prices, outcome, subject = self._prices[has_draw], pick.outcome, pick.subject
        market_type = (
            OUTRIGHTS if pick.market_type == H2H and outcome not in SIDES else pick.market_type
        )
        if subject or outcome not in SIDES:
            quotes = [
                i.quote for v in prices.views if v.market_type == market_type for i in v.quotes
            ]
            spelled = {fold(it): it for q in quotes for it in (q.subject or "", *q.outcomes)}
            outcome = spelled.get(fold(outcome), outcome)
            subject = subject and spelled.get(fold(subject), subject)
        price = prices.price(market_type, outcome, pick.line, subject=subject)
        if not isinstance(price, BetPrice) or not price.is_for(pick.outcomes):
            return None
        return 1 - price.probability if pick.is_against else price.probability, price


def closes_of(
    loader: SlateLoader, picks: Collection[Pick], reference: Sequence[str] | None
) -> Iterator[tuple[Pick, Close | NoClose]]:
    by_game: dict[Event, list[Pick]] = defaultdict(list)
    for pick in picks:
        if pick.game is None or pick.market_type.startswith(OTHER):
            yield pick, pick.untied or "unread_market"
        elif pick.game.begins_by > loader.linker.now:
            yield pick, "not_started"
        else:
            by_game[pick.game].append(pick)
    games = list(by_game)
    for batch in (games[at : at + _GAMES_AT_ONCE] for at in range(0, len(games), _GAMES_AT_ONCE)):
        is_main = all(p.market_type in _MAIN and game.away for game in batch for p in by_game[game])
        closes = loader.before_play(batch, reference, SPREADS if is_main else ALL_TYPES)
        for game, views in zip(batch, closes, strict=True):
            closed = [view for view in views if view.phase == "closing"]
            prices = PickPrices(closed, reference)
            for pick in by_game[game]:
                if found := prices.of(pick):
                    yield pick, Close(found[0], found[1].basis, tuple({*found[1].evidence}))
                else:
                    yield pick, "no_close_for_bet" if closed else "no_close"
