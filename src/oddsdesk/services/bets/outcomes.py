"""Finds the best and the worst that the open holdings on one event can come to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from math import floor
from typing import NamedTuple

from oddsdesk.matching.team_aliases import League
from oddsdesk.model.amounts import Micros
from oddsdesk.model.events import Event
from oddsdesk.model.markets import family_of
from oddsdesk.pricing.settlement import BetResult, profit_per_unit
from oddsdesk.services.bets.grading import GradedBet, in_cents
from oddsdesk.services.bets.picks import result_at

_Results = list[tuple[Micros, str]]
"""The profit in each way that some holdings can end, with that way in words."""


class Extremes(NamedTuple):
    best: Micros
    best_if: str
    worst: Micros
    worst_if: str
    is_exact: bool
    """Otherwise some holdings were taken as free of each other, and the two are only bounds."""


def extremes(holdings: Sequence[GradedBet], league: League | None) -> Extremes:
    scored = [it for it in holdings if league and _is_settled_by_a_score(it)]
    parts = [list(_by_score(scored, league))] if scored and league else []
    by_market = defaultdict(list)
    for each in (it for it in holdings if it not in scored):
        if lot := each.lot:
            by_market[lot.market_id or lot.trade.title].append(each)
        else:
            parts.append(
                [(_profit(each, "win"), "the bet wins"), (_profit(each, "loss"), "the bet loses")]
            )
    markets = list(by_market.values())
    if len(markets) > 1 and all(map(_excludes_the_others, (its[0] for its in markets))):
        parts.append(list(_by_winner(markets)))
    else:
        parts += (list(_by_outcome(its)) for its in markets)
    best, worst = [max(it) for it in parts], [min(it) for it in parts]
    if len(parts) == 1:
        return Extremes(*best[0], *worst[0], is_exact=True)
    return Extremes(
        sum(it[0] for it in best),
        "each goes its way",
        sum(it[0] for it in worst),
        "each goes against it",
        is_exact=False,
    )


def _profit(holding: GradedBet, result: BetResult) -> Micros:
    if lot := holding.lot:
        return {"win": lot.left, "push": lot.left // 2}.get(result, 0) - lot.open_cost
    gain = profit_per_unit(result, holding.odds)
    return in_cents(holding.stake, max(gain, 0) if holding.bet.is_free else gain)


def _with_score(game: Event, home: int, away: int) -> Event:
    return game._replace(home_score=home, away_score=away)


def _is_settled_by_a_score(holding: GradedBet) -> bool:
    if len(holding.legs) != 1 or not (game := (pick := holding.legs[0].pick).game):
        return False
    return not pick.subject and result_at(pick, _with_score(game, 1, 0)) is not None


def _by_score(holdings: Sequence[GradedBet], league: League) -> Iterator[tuple[Micros, str]]:
    """Try each margin and total beside a line, which is every way that results can differ."""
    picks = [each.legs[0].pick for each in holdings]
    margins, totals = {-1, 0, 1}, {0, 1}
    for pick in (it for it in picks if it.line is not None):
        is_total = family_of(pick.market_type) == "total"
        line = floor((pick.line or 0) * (1 if is_total else -1))
        (totals if is_total else margins).update(range(line - 2, line + 4))
    has_totals, beyond = len(totals) > 2, max(*map(abs, margins), *totals) + 1
    for margin, total in product(sorted(margins), sorted({*totals, beyond, beyond + 1})):
        is_possible = total >= abs(margin) and (total - margin) % 2 == 0
        if is_possible and (margin or league.has_draws or league.ties) and (game := picks[0].game):
            ended = _with_score(game, (total + margin) // 2, (total - margin) // 2)
            results = (result_at(pick, ended) or "push" for pick in picks)
            winner = (
                f"{game.home if margin > 0 else game.away} win by {abs(margin)}"
                if margin
                else "it is a tie"
            )
            yield (
                sum(map(_profit, holdings, results)),
                winner + f", with a total of {total}" * has_totals,
            )


def _excludes_the_others(holding: GradedBet) -> bool:
    lot = holding.lot
    return bool(
        lot
        and lot.index is not None
        and lot.listed
        and lot.listed.event
        and lot.listed.event.exclusive
    )


def _by_winner(markets: Sequence[Sequence[GradedBet]]) -> Iterator[tuple[Micros, str]]:
    lots = [(at, each, each.lot) for at, its in enumerate(markets) for each in its if each.lot]
    names = {at: lot.listed.contract.label or lot.listed.title for at, _, lot in lots if lot.listed}
    for winner, name in (names | {-1: "another outcome"}).items():
        profits = (
            _profit(each, "win" if (at == winner) == (lot.index == 0) else "loss")
            for at, each, lot in lots
        )
        yield sum(profits), f"{name} wins"


def _by_outcome(holdings: Sequence[GradedBet]) -> Iterator[tuple[Micros, str]]:
    lots = [(each, each.lot) for each in holdings if each.lot]
    listed = lots[0][1].listed
    names = {lot.trade.outcome for _, lot in lots}
    names |= (
        {*listed.contract.outcomes} if listed and names <= {*listed.contract.outcomes} else set()
    )
    for name in sorted(names) + ["the other outcome"] * (len(names) < 2):
        profits = (
            _profit(each, "win" if lot.trade.outcome == name else "loss") for each, lot in lots
        )
        yield sum(profits), f"it settles as {name}"
