"""What the finds of `find_edges` were worth at the close, on the real recorded series.

Every snapshot is scanned with the default arguments, as of its own time. A bet counts once at each
source, at the first odds found. Its worth is its edge against the closing fair price without that
source. Nothing in the rule was tuned on these series.
"""

import gzip
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import mean, quantiles
from typing import NamedTuple

from benchmarks.harness import Figure
from benchmarks.real_lines import MLB_DAY, MLB_EUROPE, NFL_WEEK, SPORTSBOOKS, WORLD_CUP
from oddsdesk import Desk
from oddsdesk.model.time import HOUR, Instant, parse_instant
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.reference import sharp_books
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.scans.edge_rule import Edge, edges_among
from oddsdesk.services.scans.edge_slate import EdgeSlate
from oddsdesk.services.scans.edges import EdgesQuery, edge_rule
from oddsdesk.services.scans.games import choose_games

SERIES = (NFL_WEEK, MLB_DAY, MLB_EUROPE, WORLD_CUP)
_QUERY = EdgesQuery()
_LEAST_LEAD = HOUR // 2
"""A find must be this much older than the close, or it would be graded against itself."""


class Graded(NamedTuple):
    event_id: str
    claimed_pct: float
    worth_pct: float


def run(scratch: Path) -> Iterator[Figure]:
    groups: dict[tuple[str, str], list[Graded]] = defaultdict(list)
    found: dict[tuple[str, str], int] = defaultdict(int)
    for number, name in enumerate(SERIES):
        path, home = SPORTSBOOKS / "the_odds_api" / name, scratch / str(number)
        with Desk(home) as desk:
            desk.import_file(path)
        with gzip.open(path) as file:
            moments = sorted({parse_instant(json.loads(line)["captured_at"]) for line in file})
        with closing(Context(home)) as context:
            for edge, graded in _graded(context, _first_finds(context, moments)):
                against = "a sharp book" if sharp_books(edge.price.quotes) else "the other books"
                own = edge.bet.view.event.sport, f"{edge.price.basis} basis"
                for key in (own, ("all sports", f"against {against}"), ("all sports", "in all")):
                    found[key] += 1
                    groups[key] += [graded] if graded else []
    for (sport, basis), its in sorted(groups.items()):
        if its:
            yield _figure(f"{sport}, {basis}", its, found[sport, basis])


def _first_finds(context: Context, moments: list[Instant]) -> list[Edge]:
    first: dict[tuple[object, ...], Edge] = {}
    rule = edge_rule(context, _QUERY)
    for moment in moments:
        with context.store.read() as db:
            loader = SlateLoader(Linker(db, context.clock(), moment))
            events = choose_games(loader.linker, _QUERY).events
            games = loader.load(events, ALL_TYPES, _QUERY.reference)
            slate = EdgeSlate(
                loader, games, market_type=ALL_TYPES, sources=None, reference=_QUERY.reference
            )
        for edge in edges_among(slate.markets(VenueSession(context)), rule, moment).found:
            view, *bet = edge.bet
            first.setdefault((view.event.event_id, view.market_type, *bet, edge.offer.source), edge)
    return list(first.values())


def _graded(context: Context, finds: list[Edge]) -> Iterator[tuple[Edge, Graded | None]]:
    """Yield each find, with its worth if its game has a later close that prices its line."""
    with context.store.read() as db:
        loader = SlateLoader(Linker(db, context.clock()))
        events = loader.linker.find_all(sorted({edge.bet.view.event.event_id for edge in finds}))
        closes = {
            event_id: BetPrices(
                [view for view in game.views if view.phase == "closing"], reference=_QUERY.reference
            )
            for game in loader.load(events, ALL_TYPES, _QUERY.reference)
            for event_id in game.event.ids
        }
    for edge in finds:
        view, subject, outcome, line = edge.bet
        close = closes[view.event.event_id].price(
            view.market_type, outcome, line, subject=subject, leaving_out=[edge.offer.source]
        )
        if isinstance(close, BetPrice) and _seen_at(close) - view.moment >= _LEAST_LEAD:
            yield edge, Graded(view.event.event_id, edge.edge_pct, close.edge_pct(edge.odds))
        else:
            yield edge, None


def _seen_at(price: BetPrice) -> Instant:
    return max(item.quote.seen_at for item in price.quotes)


def _figure(name: str, bets: list[Graded], found: int) -> Figure:
    """The interval resamples whole games, since the bets on one game move together."""
    games: dict[str, list[float]] = defaultdict(list)
    for bet in bets:
        games[bet.event_id].append(bet.worth_pct)
    pick, by_game = random.Random(1).choices, list(games.values())
    samples = (pick(by_game, k=len(by_game)) for _ in range(1000))
    low, *_, high = quantiles((sum(map(sum, it)) / sum(map(len, it)) for it in samples), n=40)
    detail = (
        f"95% interval {low:.1f} to {high:.1f}; claimed {mean(b.claimed_pct for b in bets):.1f}; "
        f"{sum(b.worth_pct > 0 for b in bets) / len(bets):.0%} beat the close; "
        f"{len(bets)} of {found} finds graded, in {len(games)} games"
    )
    worth = mean(bet.worth_pct for bet in bets)
    return Figure(f"Worth at the close in percent, {name}", worth, detail, at_least=0)
