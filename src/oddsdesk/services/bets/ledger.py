"""Grades a whole ledger for one reader. A later call grades again only what may have changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from oddsdesk.model.bets import Bet
from oddsdesk.model.feeds import ODDS_FEEDS
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import DAY, MINUTE, Instant
from oddsdesk.services.bets.contracts import listings_of, picks_of
from oddsdesk.services.bets.grading import GradedBet, GradedLeg, graded_bet, graded_leg, graded_lot
from oddsdesk.services.bets.lots import lots_of
from oddsdesk.services.bets.picks import closes_of
from oddsdesk.services.bets.ties import Pick, keys_of, tie
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.games import EVENTS, Linker
from oddsdesk.services.odds.slate import SlateLoader

_KEPT_FOR = 30 * MINUTE
"""What no capture of odds announces, such as a game that only a venue lists, shows by then."""
_BYTES_A_BET = 100
_DAYS = 3 * DAY
_Reference = Sequence[str] | None


@dataclass
class GradedLedger:
    bets: list[GradedBet] = field(default_factory=list)
    """The latest first."""
    missing: list[Missing] = field(default_factory=list)


@dataclass
class _Kept:
    basis: object
    began_at: Instant
    version: int = -1
    stamp: list[int] = field(default_factory=list)
    captures: dict[int, int] = field(default_factory=dict)
    entries: list[Bet] = field(default_factory=list)
    graded: dict[str, GradedBet] = field(default_factory=dict)
    """The bets at books whose games have begun, or are not held."""
    closes: dict[Pick, GradedLeg] = field(default_factory=dict)
    """The same for the picks of contracts."""


def graded_ledger(context: Context, reference: _Reference = None) -> GradedLedger:
    now, name = context.clock(), ("ledger", *(reference or ()))
    with context.jobs.lock_for(f"ledger of {context.namespace}"), context.store.read() as db:
        basis, kept = (
            (context.store.own_names_digest, db.overrides.of_kind(EVENTS)),
            context.recall(name),
        )
        if not (
            isinstance(kept, _Kept) and kept.basis == basis and 0 <= now - kept.began_at < _KEPT_FOR
        ):
            kept = _Kept(basis, now)
        kept = _without_what_changed(db, kept)
        ledger = _graded(SlateLoader(Linker(db, now)), kept.entries, reference, kept)
        context.remember(name, kept, size=_BYTES_A_BET * len(kept.entries))
    return ledger


def graded_alone(
    context: Context, entries: Sequence[Bet], reference: _Reference = None
) -> GradedLedger:
    """Grade entries apart from the ledger, as removed ones are."""
    with context.store.read() as db:
        now = context.clock()
        return _graded(SlateLoader(Linker(db, now)), entries, reference, _Kept(None, now))


def _without_what_changed(db: Transaction, kept: _Kept) -> _Kept:
    if (version := db.ledger.version()) != kept.version:
        entries = sorted(db.ledger.bets(), key=lambda bet: (-bet.placed_at, bet.bet_id))
        same = {
            b.bet_id: its for b in entries if (its := kept.graded.get(b.bet_id)) and its.bet == b
        }
        kept = replace(kept, version=version, entries=entries, graded=same)
    if (stamp := db.changes.stamp(ODDS_FEEDS)) == kept.stamp:
        return kept
    captures = db.changes.versions(ODDS_FEEDS)
    if not kept.stamp or kept.captures.items() - captures.items():
        return replace(kept, stamp=stamp, captures=captures, graded={}, closes={})
    touched = db.changes.events_in(captures.keys() - kept.captures.keys())
    # A feed's new event may be linked to a game that has a bet, so the days count and not the ids.
    days = {
        it.starts_at // _DAYS + step
        for it in db.events.named(touched, kept.began_at).values()
        for step in (-1, 0, 1)
    }

    def stands(leg: GradedLeg) -> bool:
        return leg.pick.game.starts_at // _DAYS not in days if leg.pick.game else not touched

    return replace(
        kept,
        stamp=stamp,
        captures=captures,
        graded={key: its for key, its in kept.graded.items() if all(map(stands, its.legs))},
        closes={pick: leg for pick, leg in kept.closes.items() if stands(leg)},
    )


def _graded(
    loader: SlateLoader, entries: Sequence[Bet], reference: _Reference, kept: _Kept
) -> GradedLedger:
    linker, graded = loader.linker, dict(kept.graded)
    due = [(bet, keys_of(bet)) for bet in entries if bet.legs and bet.bet_id not in graded]
    picks = tie(linker, {key for _, keys in due for key in keys}) if due else {}
    trades = [(bet, bet.trade) for bet in entries if bet.trade]
    lots, missing = lots_of(trades, listings_of(linker.db, trades))
    lot_picks = picks_of(loader, lots)
    wanted = {*picks.values(), *lot_picks.values()} - kept.closes.keys()
    legs = {pick: graded_leg(pick, close) for pick, close in closes_of(loader, wanted, reference)}
    legs |= kept.closes
    for bet, keys in due:
        graded[bet.bet_id] = its = graded_bet(bet, [legs[picks[key]] for key in keys])
        if all(map(_is_past, its.legs)):
            kept.graded[bet.bet_id] = its
    for lot in lots:
        pick = lot_picks.get(lot.bet.bet_id)
        graded[lot.bet.bet_id] = graded_lot(lot, [legs[pick]] if pick else [])
    kept.closes |= {pick: legs[pick] for pick in lot_picks.values() if _is_past(legs[pick])}
    return GradedLedger([graded[it.bet_id] for it in entries if it.bet_id in graded], missing)


def _is_past(leg: GradedLeg) -> bool:
    return leg.close != "not_started" and not (leg.pick.game and leg.pick.game.status == "upcoming")
