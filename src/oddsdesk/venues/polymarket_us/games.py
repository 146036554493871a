"""Reads how Polymarket US's events and market sides state a game and a selection."""

import re

from oddsdesk.matching.clauses import LONGEST_READ
from oddsdesk.matching.listings import ListedMarkets, ListingReader
from oddsdesk.matching.matchups import sides_in
from oddsdesk.matching.selections import OPPOSITE, GameContract, Selection, Unclear, spread
from oddsdesk.model.contracts import YES_NO, Contract, Terms, VenueEvent
from oddsdesk.model.games import Matchup
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import DRAW, OVER, UNDER
from oddsdesk.venues.polymarket_us.ids import POLYMARKET_US, game_types

_SLUG = re.compile(r"([a-z0-9]+)-.+-\d{4}-\d\d-\d\d.*")
_DRAWS = re.compile(r"\b(?:draw|tie)\b", re.IGNORECASE)
_NUMBER = r"\d{1,4}(?:\.\d{1,4})?"
_HANDICAP = re.compile(rf"[+-]{_NUMBER}")
_YES_IF = r"to \W?Yes\W? if (?:the )?"
_COVERS = re.compile(
    rf"{_YES_IF}(.{{1,80}}?) (?:covers? an? ([+-]{_NUMBER})|wins? by more than ({_NUMBER}))"
)
_COMBINE = re.compile(rf"combine for (?:over|more than) ({_NUMBER})")


class PolymarketUsListings(ListingReader):
    def league_code(self, event: VenueEvent) -> str | None:
        return slug[1] if (slug := _SLUG.fullmatch(event.slug)) else None

    def read_matchup(self, event: VenueEvent, markets: ListedMarkets) -> Matchup | None:
        code, sides = self.league_code(event), sides_in(event.subtitle or event.title)
        on_game = [(contract, terms) for contract, terms in markets if _market_type(terms)]
        starts_at = event.starts_at or next((t.starts_at for _, t in on_game if t.starts_at), None)
        if not (code and sides and starts_at and on_game):
            return None
        return Matchup(
            event.event_id,
            POLYMARKET_US,
            code,
            event.slug,
            *sides,
            starts_at=starts_at,
            start_is_date_only=False,
            scheduled_at=None,
            has_winner=any(_market_type(terms) == H2H for _, terms in on_game),
            has_draw=any(_is_draw(*market) for market in on_game),
        )

    def read_selection(self, game: GameContract) -> Selection | None:
        readers = {H2H: _winner, SPREADS: _spread, TOTALS: _total}
        market_type = _market_type(game.terms)
        return readers[market_type](game) if market_type else None

    def implies_draw(self, contract: Contract) -> bool:
        """The venue asks yes or no of each side where a draw can happen, and else names both."""
        return contract.outcomes == YES_NO


def _market_type(terms: Terms) -> str | None:
    return game_types().get(terms.strike.get("type", ""))


def _is_draw(contract: Contract, terms: Terms) -> bool:
    is_of_nobody = _market_type(terms) == H2H and "long_team" not in terms.strike
    return is_of_nobody and bool(_DRAWS.search(f"{contract.title} {contract.label}"))


def _winner(game: GameContract) -> Selection | None:
    strike, (first, second) = game.terms.strike, game.contract.outcomes
    if (first, second) != YES_NO:
        if game.league.has_draws:
            return None  # Two named sides leave a draw out, so it is not the books' market.
        side = game.of_two((strike.get("long_team", first), strike.get("short_team", second)))
        return Selection(H2H, None, (side, OPPOSITE[side]))
    if _is_draw(game.contract, game.terms):
        return Selection(H2H, None, (DRAW, None))
    return game.winner(game.side(strike.get("long_team") or game.contract.label or ""))


def _spread(game: GameContract) -> Selection:
    """Read the long side's team and handicap, which the line and the rules must agree with."""
    strike = game.terms.strike
    if not _HANDICAP.fullmatch(strike["long_side"]):
        raise Unclear("its long side states no handicap")
    side = game.of_two((strike.get("long_team", ""), strike.get("short_team", "")))
    handicap = _half_line(game.terms)
    if float(strike["long_side"]) != handicap:
        raise Unclear("its long side and its line disagree")
    if ruled := _COVERS.search(game.terms.rules[:LONGEST_READ]):
        stated = float(ruled[2]) if ruled[2] else -float(ruled[3])
        if (game.side(ruled[1]), stated) != (side, handicap):
            raise Unclear("its rules and its long side disagree")
    return spread(side, handicap)


def _total(game: GameContract) -> Selection:
    first, second = (fold(name).partition(" ")[0] for name in game.contract.outcomes)
    line, ruled = _half_line(game.terms), _COMBINE.search(game.terms.rules[:LONGEST_READ])
    if {first, second} != {OVER, UNDER}:
        raise Unclear("its sides are not Over and Under")
    if ruled and (first, line) != (OVER, float(ruled[1])):
        raise Unclear("its rules and its long side disagree")
    return Selection(TOTALS, line, (first, second))


def _half_line(terms: Terms) -> float:
    line = float(terms.strike.get("line", 0))
    if line % 1 != 0.5:
        raise Unclear("its rules do not settle which scores win at this line")
    return line
