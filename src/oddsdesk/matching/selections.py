"""What a contract on a game pays on: a winner, a draw, a spread or a total of the whole game."""

import math
import re
from typing import NamedTuple

from oddsdesk.matching.clauses import counts_overtime, tie_loses
from oddsdesk.matching.matchups import DRAW_LABELS, TICKER, label_of, sides_in
from oddsdesk.matching.team_aliases import League, side_named, teams_named
from oddsdesk.model.contracts import KALSHI, YES_NO, Contract, Terms, VenueEvent
from oddsdesk.model.games import Matchup, Sides
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, UNDER, own_line

_OTHER = {HOME: AWAY, AWAY: HOME, OVER: UNDER, UNDER: OVER}
_NUMBER = r"\d{1,4}(?:\.\d{1,2})?"
_PART_OF_A_GAME = re.compile(
    r"\b(?:[12]h|h[12]|[1-4]q|q[1-4]|f5|half|halftime|quarter(?!.?final)|period|innings?|set \d"
    r"|(?:1st|first) set|map \d|team total|series winner|advances?|qualify)\b",
    re.IGNORECASE,
)
_MARGIN = re.compile(r"(.+?) wins?(?: the game)? by (?:over|more than|at least|\d)")
_HANDICAP = re.compile(rf"Spread: (.+) \(([+-]{_NUMBER})\)")
_TOTAL = re.compile(rf"(.+): O/U ({_NUMBER})")
_WINS = re.compile(r"Will (.+?) (?:win(?: on [\d-]+)?|(?:beat|win against) [^:]+)\?")
_DRAWS = re.compile(r"Will .+ end in a draw\?")
_OR_MORE = re.compile(r"(?:win the game by|combine to score) (\d{1,4}) or more")


class Selection(NamedTuple):
    market_type: str
    line: float | None
    """The home side's handicap, or the total."""
    pays_on: tuple[str, str | None]
    """For each of the contract's outcomes. No on a side that may also draw is not one outcome."""

    def swapped(self) -> "Selection":
        if self.market_type == TOTALS:
            return self
        first, second = self.pays_on
        sides = _OTHER.get(first, first), second and _OTHER[second]
        return Selection(self.market_type, own_line(AWAY, self.line), sides)


class Unclear(Exception):
    """It is about the whole game, but its side or its line cannot be told."""


def home_and_away(league: League, matchup: Matchup) -> Sides:
    return matchup.sides if league.lists_home_first else (matchup.second, matchup.first)


def selection_of(
    league: League, matchup: Matchup, event: VenueEvent, contract: Contract, terms: Terms
) -> Selection | None:
    """None for a period or a prop. Sides are those of `home_and_away`."""
    if contract.is_combo or _PART_OF_A_GAME.search(
        f"{contract.title} {contract.label} {event.title}"
    ):
        return None
    reader = _SelectionReader(league, matchup, contract, terms)
    selection = reader.at_kalshi(event) if contract.venue == KALSHI else reader.at_polymarket(event)
    if selection is None or (selection.market_type != H2H and league.sides == "people"):
        return None  # Sets, games and rounds are all called a total.
    # Books settle soccer on regulation time, and every other sport with its overtime.
    is_other_span = counts_overtime(terms.rules) == (league.has_draws or matchup.has_draw)
    return None if is_other_span else selection


class _SelectionReader(NamedTuple):
    league: League
    matchup: Matchup
    contract: Contract
    terms: Terms

    def at_kalshi(self, event: VenueEvent) -> Selection | None:
        ticker, label = TICKER.fullmatch(event.key), label_of(self.contract)
        if ticker is None:
            return None
        code = self.contract.key.rpartition("-")[2]
        if ticker["kind"] == "TOTAL":
            return Selection(TOTALS, self._strike(), (OVER, UNDER))
        if ticker["kind"] == "SPREAD":
            named = _MARGIN.match(label) or _MARGIN.match(self.contract.title or "")
            side = self._kalshi_side(named[1] if named else "", code.rstrip("0123456789"), ticker)
            return _spread(side, -self._strike())
        if fold(label or code) in DRAW_LABELS:
            return Selection(H2H, None, (DRAW, None))
        return self._winner(self._kalshi_side(label, code, ticker))

    def at_polymarket(self, event: VenueEvent) -> Selection | None:
        contract, kind = self.contract, self.terms.strike.get("type")
        title, outcomes = contract.title or "", contract.outcomes
        if kind in ("spreads", None) and (handicap := _HANDICAP.fullmatch(title)):
            side = self._of_two(outcomes)
            if self._side(handicap[1]) != side:
                raise Unclear("its question and its outcomes name different sides")
            return _spread(side, self._half_line(float(handicap[2])))
        if kind in ("totals", None) and (total := _TOTAL.fullmatch(title)):
            first, second = (fold(name).partition(" ")[0] for name in outcomes)
            if ":" in total[1] or not sides_in(total[1]) or {first, second} != {OVER, UNDER}:
                return None
            return Selection(TOTALS, self._half_line(float(total[2])), (first, second))
        if kind not in ("moneyline", None):
            return None
        if outcomes != YES_NO:
            sides = sides_in(title)
            # Without a stated type, anything more in the title may make it a prop.
            is_bare = sides and fold(title).replace(" vs ", " ") == fold(" ".join(sides))
            if (
                not (sides and (kind or is_bare or contract.slug == event.slug))
                or self.league.has_draws
            ):
                return None
            side = self._of_two(outcomes)
            return Selection(H2H, None, (side, _OTHER[side]))
        if _DRAWS.fullmatch(title):
            return Selection(H2H, None, (DRAW, None))
        named = _WINS.fullmatch(title)
        return self._winner(self._side(named[1])) if named else None

    def _winner(self, side: str) -> Selection:
        may_draw = self.league.has_draws or self.matchup.has_draw or tie_loses(self.terms.rules)
        return Selection(H2H, None, (side, None if may_draw else _OTHER[side]))

    def _side(self, name: str) -> str:
        index = side_named(self.league, name, home_and_away(self.league, self.matchup))
        if index is None:
            raise Unclear("the side that it names is not clearly either of the game's")
        return (HOME, AWAY)[index]

    def _of_two(self, outcomes: Sides) -> str:
        first, second = map(self._side, outcomes)
        if first == second:
            raise Unclear("both of its outcomes name one side")
        return first

    def _kalshi_side(self, name: str, code: str, ticker: re.Match[str]) -> str:
        """The ticker lists two codes in the title's order, and ends with that of its side."""
        places = (ticker["teams"].startswith(code), ticker["teams"].endswith(code))
        coded = [
            self._side(side)
            for side, is_placed in zip(self.matchup.sides, places, strict=True)
            if code and is_placed and _abbreviates(self.league, code, side)
        ]
        if not name:
            if len(coded) != 1:
                raise Unclear("its code fits neither side's name")
            return coded[0]
        if coded and self._side(name) not in coded:
            raise Unclear("its label and its code name different sides")
        return self._side(name)

    def _strike(self) -> float:
        """Scores are whole, so more than 3 and at least 4 are both a line of 3.5."""
        kind, floor = self.terms.strike.get("type"), self.terms.strike.get("floor", "")
        if not re.fullmatch(r"\d{1,4}(\.\d+)?", floor) or "cap" in self.terms.strike:
            raise Unclear("it states no single line")
        if kind == "greater_or_equal":
            return math.ceil(float(floor)) - 0.5
        if kind == "greater" or (kind == "structured" and float(floor) % 1 == 0.5):
            return math.floor(float(floor)) + 0.5
        raise Unclear("it does not pay on exceeding its line")

    def _half_line(self, stated: float) -> float:
        """The `line` field often has the wrong sign, so only its size is checked."""
        ruled, field = _OR_MORE.search(self.terms.rules), self.terms.strike.get("line")
        size = int(ruled[1]) - 0.5 if ruled else abs(stated)
        if size % 1 != 0.5 or abs(size - abs(stated)) > 0.5:
            raise Unclear("its rules do not settle which scores win at this line")
        if field and abs(float(field)) != abs(stated):
            raise Unclear("its question and its line disagree")
        return math.copysign(size, stated)


def _spread(side: str, handicap: float) -> Selection:
    return Selection(SPREADS, own_line(side, handicap), (side, _OTHER[side]))


def _abbreviates(league: League, code: str, name: str) -> bool:
    listed = [team for team, others in league.teams.items() if code in others]
    if listed:
        return list(teams_named(league, name)) == listed
    start = f" {fold(name)}".find(f" {code[0].lower()}")
    letters = iter(fold(name)[start:])
    return start >= 0 and all(letter in letters for letter in code.lower())
