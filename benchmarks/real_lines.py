"""Real prices and scores for fitting and checking curves, each marked as held out or not.

Held out: NFL seasons from 2020; soccer seasons that begin in an odd year; the baseball and World
Cup series; and every second game of each single slate, of the baseball ladders and of the NFL week.
No parameter is fitted on the rest of that week, but the method was chosen on it.
"""

import csv
import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

from oddsdesk.feeds.saved import read_saved
from oddsdesk.model.events import Listing
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, OddsSnapshot, Quote
from oddsdesk.model.responses import ParsedResponse, ReadOptions
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import SECOND, system_clock
from oddsdesk.pricing.consensus import demargin, one_an_operator
from oddsdesk.pricing.curves import LineQuote, WinnerQuote
from oddsdesk.pricing.devig import devig
from oddsdesk.pricing.formats import from_american
from oddsdesk.pricing.screening import screen
from tests.support.paths import PRIVATE_DATA

SPORTSBOOKS = PRIVATE_DATA / "sportsbooks"
NFL, COLLEGE = "americanfootball_nfl", "americanfootball_ncaaf"
MLB = "baseball_mlb"
LAST_FITTED_NFL_SEASON = 2019

NFL_WEEK = "series_nfl_2025-11-24_to_12-02.jsonl.gz"
MLB_DAY = "series_mlb_2026-07-10.jsonl.gz"
MLB_EUROPE = "series_mlb_us_eu_2026-08-11.jsonl.gz"
WORLD_CUP = "series_worldcup_2026-07-08_to_12.jsonl.gz"
COLLEGE_SLATE = "odds_ncaaf_2025-11-15.json.gz"
MLB_SLATES = ("odds_mlb_2026-08-09.json.gz", "odds_mlb_us_eu_2026-08-07.json.gz")

_LADDERS = "same_games/mlb_odds_and_kalshi_spreads_totals_2026-08-20.json.gz"
_CALENDAR_YEAR_FILES = "new_"


class RealGame(NamedTuple):
    """One game's de-margined prices at one moment, and its score where that is known."""

    sport: str
    held_out: bool
    spreads: tuple[LineQuote, ...] = ()
    totals: tuple[LineQuote, ...] = ()
    winner: WinnerQuote | None = None
    score: tuple[int, int] | None = None
    season: int | None = None


class ClosedMatch(NamedTuple):
    """A finished soccer match with its usable closing quotes, by market type."""

    sport: str
    season: int
    score: tuple[int, int]
    quotes: dict[str, list[Quote]]

    @property
    def held_out(self) -> bool:
        return self.season % 2 == 1


@cache
def nfl_seasons() -> list[RealGame]:
    """Return nflverse's games with their closing lines. A line with no odds counts as even."""
    with gzip.open(SPORTSBOOKS / "nflverse/games_1999_2024.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))

    def chance(row: dict[str, str], one: str, other: str) -> float | None:
        odds = [from_american(float(row[name] or 0)) for name in (one, other)]
        return None if None in odds else float(devig(odds)[0])

    games = []
    for row in rows:
        home = chance(row, "home_moneyline", "away_moneyline")
        covers = chance(row, "home_spread_odds", "away_spread_odds") or 0.5
        over = chance(row, "over_odds", "under_odds") or 0.5
        game = RealGame(
            sport=NFL,
            held_out=int(row["season"]) > LAST_FITTED_NFL_SEASON,
            spreads=(LineQuote(-float(row["spread_line"]), covers),),
            totals=(LineQuote(float(row["total_line"]), over),),
            winner=WinnerQuote(home, 1 - home) if home else None,
            score=(int(row["home_score"]), int(row["away_score"])),
            season=int(row["season"]),
        )
        games.append(game)
    return games


@cache
def closed_matches() -> list[ClosedMatch]:
    """Return every football-data match that has a score and a closing price."""
    matches = []
    for path in sorted((SPORTSBOOKS / "football_data").glob("*.csv")):
        (reading,) = _readings(path)
        quotes = defaultdict(dict)
        for snapshot in reading.snapshots:
            if snapshot.timing == "closing":
                usable = [quote for quote in snapshot.quotes if quote.fault is None]
                quotes[snapshot.event_id][snapshot.market_type] = usable
        for listing in reading.listings:
            if listing.completed and listing.event_id in quotes:
                season = datetime.fromtimestamp(listing.starts_at / SECOND, UTC).year
                if not path.name.startswith(_CALENDAR_YEAR_FILES):
                    season = 2000 + int(path.name[:2])
                score = listing.home_score, listing.away_score
                matches.append(ClosedMatch(listing.sport, season, score, quotes[listing.event_id]))
    return matches


@cache
def soccer_seasons(source: str) -> list[RealGame]:
    """Return the matches on which one source closed a winner market, a handicap and a total."""
    games = []
    for match in closed_matches():
        own = {kind: [q for q in each if q.source == source] for kind, each in match.quotes.items()}
        if all(own.get(market_type) for market_type in (H2H, SPREADS, TOTALS)):
            game = _consensus(match.sport, own, held_out=match.held_out)
            games.append(game._replace(score=match.score, season=match.season))
    return games


@cache
def snapshots(name: str) -> list[RealGame]:
    """Return the median of the books at each line, for every game not begun in every snapshot."""
    games, readings = [], _readings(SPORTSBOOKS / "the_odds_api" / name)
    event_ids = sorted({listing.event_id for each in readings for listing in each.listings})
    for reading in readings:
        by_event = defaultdict(list)
        for snapshot in reading.snapshots:
            by_event[snapshot.event_id].append(snapshot)
        for index, listing in enumerate(reading.listings):
            if listing.starts_at <= reading.captured_at:
                continue
            quotes = {
                each.market_type: _usable(each, listing) for each in by_event[listing.event_id]
            }
            held_out = len(readings) > 1 or index % 2 == 1
            if name == NFL_WEEK:
                held_out = event_ids.index(listing.event_id) % 2 == 1
            games.append(_consensus(listing.sport, quotes, held_out=held_out))
    return games


def coming_games(name: str) -> Iterator[tuple[Listing, list[OddsSnapshot]]]:
    """Yield each game that had not begun in each response, with its quotes."""
    for reading in _readings(SPORTSBOOKS / "the_odds_api" / name):
        for listing in reading.listings:
            if listing.starts_at > reading.captured_at:
                yield listing, [it for it in reading.snapshots if it.event_id == listing.event_id]


@cache
def baseball_ladders() -> list[RealGame]:
    """Return the midpoints of a prediction venue's ladders of run lines and totals."""
    with gzip.open(SPORTSBOOKS / _LADDERS) as file:
        series = json.load(file)["kalshi"]
    totals = {event["event_ticker"].split("-")[1]: event for event in series["KXMLBTOTAL"]}

    def rung(market: dict[str, str]) -> LineQuote:
        midpoint = (float(market["yes_bid_dollars"]) + float(market["yes_ask_dollars"])) / 2
        return LineQuote(market["floor_strike"], midpoint)

    def handicap(market: dict[str, str]) -> LineQuote:
        # A ticker ends with the side's code, and its game part ends with the home side's.
        _, game, side = market["ticker"].rstrip("0123456789").split("-")
        runs, chance, _ = rung(market)
        return LineQuote(-runs, chance) if game.endswith(side) else LineQuote(runs, 1 - chance)

    return [
        RealGame(
            sport=MLB,
            held_out=index % 2 == 1,
            spreads=tuple(map(handicap, event["markets"])),
            totals=tuple(map(rung, totals[event["event_ticker"].split("-")[1]]["markets"])),
        )
        for index, event in enumerate(series["KXMLBSPREAD"])
    ]


def held_out(games: Iterable[RealGame]) -> list[RealGame]:
    return [game for game in games if game.held_out]


def for_fitting(games: Iterable[RealGame]) -> list[RealGame]:
    return [game for game in games if not game.held_out]


def _readings(path: Path) -> list[ParsedResponse]:
    with path.open("rb") as file:
        read = read_saved(file, ReadOptions(now=system_clock()))
        return [each for each in read if isinstance(each, ParsedResponse)]


def _usable(snapshot: OddsSnapshot, listing: Listing) -> list[Quote]:
    quotes, market_type = snapshot.quotes, snapshot.market_type
    verdicts = screen(
        quotes, starts_at=listing.starts_at, sport=listing.sport, market_type=market_type
    )
    screened = zip(quotes, verdicts.reasons, strict=True)
    return [q for q, reason in screened if not reason and source_of(q.source).kind == "book"]


def _consensus(sport: str, quotes: dict[str, list[Quote]], *, held_out: bool) -> RealGame:
    def lines(market_type: str, outcome: str) -> tuple[LineQuote, ...]:
        return tuple(
            LineQuote(line, chances[outcome], count)
            for line, chances, count in _medians(quotes.get(market_type, []))
        )

    winner = None
    for _, chances, _ in _medians(quotes.get(H2H, [])):
        winner = WinnerQuote(chances[HOME], chances[AWAY], chances.get(DRAW))
    return RealGame(sport, held_out, lines(SPREADS, HOME), lines(TOTALS, OVER), winner)


def _medians(quotes: list[Quote]) -> Iterator[tuple[float | None, dict[str, float], int]]:
    """Yield each line, its median probabilities and its number of operators, which may be one."""
    by_line = defaultdict(list)
    for quote in quotes:
        by_line[quote.line].append(quote)
    for line, same_line in by_line.items():
        votes = demargin(list(one_an_operator(same_line).values()), "power")
        medians = {outcome: median(vote[outcome] for vote in votes) for outcome in votes[0]}
        total = sum(medians.values())
        yield line, {outcome: chance / total for outcome, chance in medians.items()}, len(votes)
