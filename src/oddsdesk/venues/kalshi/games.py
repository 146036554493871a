"""How Kalshi's tickers and titles state a game, a selection and a question."""

import math
import re
from collections.abc import Sequence
from datetime import date, datetime

from oddsdesk.matching.listings import CodedDay, KeyFacts, ListedMarkets, ListingReader
from oddsdesk.matching.matchups import DRAW_LABELS, NEW_YORK, label_of, sides_in
from oddsdesk.matching.periods import MONTHS
from oddsdesk.matching.selections import GameContract, Selection, Unclear, spread
from oddsdesk.matching.team_aliases import League, teams_named
from oddsdesk.model.contracts import Contract, Terms, VenueEvent
from oddsdesk.model.games import Matchup, Sides
from oddsdesk.model.markets import H2H, TOTALS
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import DRAW, OVER, UNDER
from oddsdesk.model.time import Instant, end_of_day, to_datetime, to_instant
from oddsdesk.venues.kalshi.ids import KALSHI

_DAY = rf"(?P<year>\d\d)(?P<month>{'|'.join(MONTHS).upper()})(?P<day>\d\d)"
_TICKER = re.compile(
    r"KX(?P<code>BOXING|[A-Z0-9]+?(?=GAME-|MATCH-|FIGHT-|SPREAD-|TOTAL-))(?P<kind>[A-Z]{0,6})-"
    rf"(?P<game>{_DAY}"
    r"(?P<clock>\d{4})?(?P<teams>[A-Z0-9]+))"
)
_KINDS = ("", "GAME", "MATCH", "FIGHT", "SPREAD", "TOTAL")
_MARGIN = re.compile(r"(.+?) wins?(?: the game)? by (?:over|more than|at least|\d)")
_ON_A_DAY = re.compile(rf"[^-]+-{_DAY}\d*[A-Z]{{4,}}\d?-.+")
# 30D is thirty days, and 25K and 25BPS are strikes.
_TICKER_YEAR = re.compile(r"(?:^|[A-Z])(?:20)?([2-9]\d)(?!\d|\.|(?:[A-Z]|BPS?|PCT)$)")
_TICKER_DAY = re.compile(rf"[^-]+-{_DAY}")


class KalshiListings(ListingReader):
    def league_code(self, event: VenueEvent) -> str | None:
        return ticker["code"] if (ticker := _TICKER.fullmatch(event.key)) else None

    def read_matchup(self, event: VenueEvent, markets: ListedMarkets) -> Matchup | None:
        ticker = _TICKER.fullmatch(event.key)
        if ticker is None or ticker["kind"] not in _KINDS:
            return None
        texts = [] if event.is_implied else [event.title]
        texts += [
            text for contract, terms in markets for text in (contract.title, terms.rules) if text
        ]
        sides = next(filter(None, map(sides_in, texts)), None)
        try:
            scheduled_at = _scheduled(ticker)
        except ValueError:
            return None
        is_dated = event.starts_at is None and not ticker["clock"]
        # A date cannot tell which game of a doubleheader this is.
        if sides is None or (is_dated and ticker["teams"][-1].isdigit()):
            return None
        has_winner = ticker["kind"] not in ("SPREAD", "TOTAL")
        labels = [label_of(contract) for contract, _ in markets] if has_winner else []
        return Matchup(
            event.event_id,
            KALSHI,
            ticker["code"],
            ticker["game"],
            *_in_full(sides, labels),
            starts_at=event.starts_at or scheduled_at,
            start_is_date_only=is_dated,
            scheduled_at=scheduled_at if ticker["clock"] else None,
            has_winner=has_winner,
            has_draw=any(fold(label) in DRAW_LABELS for label in labels),
        )

    def read_selection(self, game: GameContract) -> Selection | None:
        ticker, label = _TICKER.fullmatch(game.event.key), label_of(game.contract)
        if ticker is None:
            return None
        code = game.contract.key.rpartition("-")[2]
        if ticker["kind"] == "TOTAL":
            return Selection(TOTALS, _strike(game.terms), (OVER, UNDER))
        if ticker["kind"] == "SPREAD":
            named = _MARGIN.match(label) or _MARGIN.match(game.contract.title or "")
            side = _side(game, named[1] if named else "", code.rstrip("0123456789"), ticker)
            return spread(side, -_strike(game.terms))
        if fold(label or code) in DRAW_LABELS:
            return Selection(H2H, None, (DRAW, None))
        return game.winner(_side(game, label, code, ticker))

    def title_is_whole(self, title: str) -> bool:
        return False

    def key_facts(self, contract: Contract) -> KeyFacts:
        day, game_day = _TICKER_DAY.match(contract.key), _ON_A_DAY.fullmatch(contract.key)
        return KeyFacts(
            series_code=contract.key.partition("-")[0].removeprefix("KX"),
            day=_ticker_day(day) if day else None,
            game_day=_ticker_day(game_day) if game_day else None,
        )

    def years(self, contract: Contract) -> set[int]:
        """Read the ticker. Two digits may be a strike, so they must fit the close, or be early."""
        parts = contract.key.split("-")[1:]
        dated = parts[:1] + [part for part in parts[1:] if part[:1].isdigit() and len(part) < 8]
        coded = {2000 + int(match[1]) for part in dated if (match := _TICKER_YEAR.search(part))}
        if contract.closes_at is None:
            return coded
        closes = to_datetime(contract.closes_at).year
        fitting = {year for year in coded if closes - 2 <= year <= closes + 1}
        # A market that has ended may have closed early.
        return fitting or (contract.status != "open" and coded) or {closes - 1, closes}


def _ticker_day(found: re.Match[str]) -> CodedDay:
    return 2000 + int(found["year"]), MONTHS.index(found["month"].lower()) + 1, int(found["day"])


def _scheduled(ticker: re.Match[str]) -> Instant:
    """Read the start from the ticker, in New York's time. No field of a market has it."""
    (year, month, day), clock = _ticker_day(ticker), ticker["clock"]
    if clock is None:
        return end_of_day(date(year, month, day), NEW_YORK)
    return to_instant(datetime(year, month, day, int(clock[:2]), int(clock[2:]), tzinfo=NEW_YORK))


def _in_full(sides: Sides, labels: Sequence[str]) -> Sides:
    """Take whole names from the labels, since a title may have only a family name."""
    first, second = (
        [label for label in labels if {*fold(side).split()} <= {*fold(label).split()}]
        for side in sides
    )
    if len(first) == len(second) == 1 and first != second:
        return first[0], second[0]
    return sides


def _side(game: GameContract, name: str, code: str, ticker: re.Match[str]) -> str:
    """Return a contract's side. Its ticker has both codes in order, and then that side's."""
    places = (ticker["teams"].startswith(code), ticker["teams"].endswith(code))
    coded = [
        game.side(side)
        for side, is_placed in zip(game.matchup.sides, places, strict=True)
        if code and is_placed and _abbreviates(game.league, code, side)
    ]
    if not name:
        if len(coded) != 1:
            raise Unclear("its code fits neither side's name")
        return coded[0]
    if coded and game.side(name) not in coded:
        raise Unclear("its label and its code name different sides")
    return game.side(name)


def _strike(terms: Terms) -> float:
    """Return the line. Scores are whole, so more than 3 and at least 4 are both 3.5."""
    kind, floor = terms.strike.get("type"), terms.strike.get("floor", "")
    if not re.fullmatch(r"\d{1,4}(\.\d+)?", floor) or "cap" in terms.strike:
        raise Unclear("it states no single line")
    if kind == "greater_or_equal":
        return math.ceil(float(floor)) - 0.5
    if kind == "greater" or (kind == "structured" and float(floor) % 1 == 0.5):
        return math.floor(float(floor)) + 0.5
    raise Unclear("it does not pay on exceeding its line")


def _abbreviates(league: League, code: str, name: str) -> bool:
    listed = [team for team, others in league.teams.items() if code in others]
    if listed:
        return list(teams_named(league, name)) == listed
    start = f" {fold(name)}".find(f" {code[0].lower()}")
    letters = iter(fold(name)[start:])
    return start >= 0 and all(letter in letters for letter in code.lower())
