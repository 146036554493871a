"""Defines what a contract on a whole game pays on: a winner, a draw, a spread or a total."""

from typing import NamedTuple

from oddsdesk.matching.clauses import tie_loses
from oddsdesk.matching.team_aliases import League, side_named
from oddsdesk.model.contracts import Contract, Terms, VenueEvent
from oddsdesk.model.games import Matchup, Sides
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.quotes import AWAY, HOME, OVER, UNDER, own_line

OPPOSITE = {HOME: AWAY, AWAY: HOME, OVER: UNDER, UNDER: OVER}


class Selection(NamedTuple):
    market_type: str
    line: float | None
    """The home side's handicap, or the total."""
    pays_on: tuple[str, str | None]
    """The result that each outcome pays on. It is None for No on a side that may also draw."""

    def swapped(self) -> "Selection":
        if self.market_type == TOTALS:
            return self
        first, second = self.pays_on
        sides = OPPOSITE.get(first, first), second and OPPOSITE[second]
        return Selection(self.market_type, own_line(AWAY, self.line), sides)


class Unclear(Exception):
    """A contract is on the whole game, but its side or its line cannot be told."""


def home_and_away(league: League, matchup: Matchup) -> Sides:
    return matchup.sides if league.lists_home_first else (matchup.second, matchup.first)


class GameContract(NamedTuple):
    """A contract on a game, with the means to tell which side it names."""

    league: League
    matchup: Matchup
    event: VenueEvent
    contract: Contract
    terms: Terms

    def winner(self, side: str) -> Selection:
        may_draw = self.league.has_draws or self.matchup.has_draw or tie_loses(self.terms.rules)
        return Selection(H2H, None, (side, None if may_draw else OPPOSITE[side]))

    def side(self, name: str) -> str:
        index = side_named(self.league, name, home_and_away(self.league, self.matchup))
        if index is None:
            raise Unclear("the side that it names is not clearly either of the game's")
        return (HOME, AWAY)[index]

    def of_two(self, outcomes: Sides) -> str:
        first, second = map(self.side, outcomes)
        if first == second:
            raise Unclear("both of its outcomes name one side")
        return first


def spread(side: str, handicap: float) -> Selection:
    return Selection(SPREADS, own_line(side, handicap), (side, OPPOSITE[side]))
