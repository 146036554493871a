"""Refreshes and loads everything that a slip's prices rest on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from pydantic import Field

from oddsdesk.matching.team_aliases import TeamAliases
from oddsdesk.model.methods import DEFAULT_METHOD
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import Instant
from oddsdesk.services.answers import Text
from oddsdesk.services.board.depth import worth_saying
from oddsdesk.services.board.offers import LoadedMarket, load_markets
from oddsdesk.services.collect.on_demand import fetch_if_old
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import emptiness
from oddsdesk.services.markets.events import sync_if_due
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.refresh import (
    MAX_BOOKS_REFRESHED,
    old_listings,
    refresh_books,
    refresh_listings,
)
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import SHARP, absent_sources, check_source_names
from oddsdesk.services.profile import read_profile
from oddsdesk.services.slips.arguments import Leg, Slip
from oddsdesk.services.slips.legs import SlipBet, bets_of, for_each_leg
from oddsdesk.services.slips.named_games import GameFinder
from oddsdesk.services.times import TimeOrigin


class SlipQuery(Slip):
    source: Text | None = Field(None, description="Who offers odds. It is left out of reference.")
    reference: arguments.ReferenceArgument = [SHARP]  # noqa: RUF012
    sources: arguments.Sources = None
    stake: float = Field(100, ge=1, le=10**7, description="Dollars spent, fees included.")
    devig: arguments.Devig = DEFAULT_METHOD
    as_of: arguments.AsOf = None


class LoadedSlip(NamedTuple):
    bets: list[SlipBet]
    markets: list[LoadedMarket]
    aliases: TeamAliases
    moment: Instant
    missing: list[Missing]


def load_slip(context: Context, query: SlipQuery) -> LoadedSlip:
    """Load the slip's bets, after asking the free feeds and the venues for what is old."""
    if query.as_of is not None:
        return _load(context, query, [])
    legs, session = query.all_legs, VenueSession(context)
    unsynced = list[Missing]()
    if not all(leg.event_id for leg in legs):
        unsynced += sync_if_due(context, None, for_games=True)
    session.missing += fetch_if_old(context, lambda db: _sports_of(context, db, legs))
    with context.store.read() as db, _explained_by(db, [*unsynced, *session.missing]):
        loader = SlateLoader(Linker(db, context.clock()))
        events = for_each_leg(GameFinder(loader.linker).game_of, legs)
        old = old_listings(context, loader, list(dict.fromkeys(events)), arguments.ALL_TYPES)
    refresh_listings(session, old)
    slip = _load(context, query, session.missing)
    current = [c.listed for each in slip.markets for c in each.contracts if c.as_of is None]
    if refresh_books(session, current[:MAX_BOOKS_REFRESHED]):
        return _load(context, query, session.missing)
    return slip


def event_id_named(context: Context, name: str, as_of: str | None) -> str:
    """Return the id of a team's next game. An id comes back unchanged."""
    with context.store.read() as db:
        now = context.clock()
        if name.startswith("evt_") or Linker(db, now).find(name) or db.contracts.event(name, now):
            return name
    origin = TimeOrigin(context.clock, lambda: read_profile(context).zone)
    query = SlipQuery.of({"game": name, "outcome": name, "as_of": as_of}, origin)
    unread = list[Missing]()
    if query.as_of is None:
        unread += sync_if_due(context, None, for_games=True)
        unread += fetch_if_old(context, lambda db: _sports_of(context, db, query.all_legs))
    with context.store.read() as db, _explained_by(db, unread):
        linker = Linker(db, context.clock(), query.as_of)
        game = linker.find(name) or GameFinder(linker).game_of(Leg(game=name, outcome=name))
        return game.event_id


@contextmanager
def _explained_by(db: Transaction, unread: list[Missing]) -> Iterator[None]:
    """Add what could not be fetched to a refusal, since that may be why no game was found."""
    try:
        yield
    except Refusal as refusal:
        refusal.missing = [*refusal.missing, *(unread or emptiness(db))]
        raise


def _sports_of(context: Context, db: Transaction, legs: Sequence[Leg]) -> list[str]:
    finder = GameFinder(Linker(db, context.clock()))
    return list(dict.fromkeys(sport for leg in legs for sport in finder.sports_of(leg)))


def _load(context: Context, query: SlipQuery, unread: list[Missing]) -> LoadedSlip:
    with context.store.read() as db:
        loader, legs = SlateLoader(Linker(db, context.clock(), query.as_of)), query.all_legs
        finder = GameFinder(loader.linker)
        events = for_each_leg(finder.game_of, legs)
        legs = list(map(finder.with_its_side, legs, events))
        bets = bets_of(loader, legs, events, query.reference, query.devig)
        present = {i.quote.source for bet in bets for v in bet.prices.views for i in v.quotes}
        check_source_names(db, present, sources=query.sources, reference=query.reference)
        markets = load_markets(loader, [bet.market for bet in bets], query.sources)
        aliases = db.team_aliases
    named = [*(query.sources or ()), *(query.reference or ()), *filter(None, [query.source])]
    notes = [note for bet in bets for note in bet.market.view.notes]
    missing = [*finder.missing, *notes, *absent_sources(named, present), *worth_saying(unread)]
    return LoadedSlip(bets, markets, aliases, loader.linker.moment, missing)
