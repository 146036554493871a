"""Prices the hedges beyond games after fees and at depth, from what is stored now."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from oddsdesk.matching.event_structure import structure_of
from oddsdesk.matching.questions import Question
from oddsdesk.model.caveats import Caveat
from oddsdesk.model.contracts import Contract, Listed
from oddsdesk.model.games import best_prices_of
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import Instant
from oddsdesk.pricing.arbitrage import StakePlan, hedges
from oddsdesk.pricing.arbitrage.hedges import Hedge
from oddsdesk.pricing.arbitrage.offers import ContractOffer
from oddsdesk.pricing.depth import Depth
from oddsdesk.pricing.limits import CENT
from oddsdesk.services.board.depth import StoredContract, depth_of, with_books
from oddsdesk.services.games import Linker
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.markets.rows import is_stale
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.matches.comparer import CONTRACTS, Comparer
from oddsdesk.services.matches.matcher import Matcher
from oddsdesk.services.matches.whole_catalogue import match_batch, start_matching
from oddsdesk.services.scans.hedge_search import (
    MOST_PRICED,
    HedgeRule,
    Lead,
    Shortlist,
    gap_between,
    shortlist,
)
from oddsdesk.services.scans.scan import Scan

_MOST_LEGS = 24
_LIKELY = "These are only likely to be one question. Read compare_venues before you trade."


class HedgeFind(NamedTuple):
    hedge: Hedge
    markets: list[Listed]
    offers: list[ContractOffer]
    plan: StakePlan
    caveats: list[Caveat]
    """What the questions and their rules leave in doubt."""
    is_likely: bool
    gap: float | None


class _Checked(NamedTuple):
    lead: Lead
    caveats: list[Caveat]
    is_likely: bool = False


class QuestionSearch:
    def __init__(self, scan: Scan, rule: HedgeRule, stake: Decimal, max_age: int) -> None:
        self._scan, self._context, self._rule = scan, scan.context, rule
        self._stake, self._max_age = stake, max_age

    def run(self, wait_seconds: float) -> tuple[list[HedgeFind], Shortlist]:
        """Match what is queued, renew the best leads' listings and books, and price them."""
        if self._scan.is_current:
            self._match(wait_seconds)
        found, listed = self._leads()
        now = self._context.clock()
        if self._scan.refresh_listings([it.contract for it in listed if is_stale(it, now)]):
            found, listed = self._leads()
        self._scan.refresh_books(listed)
        checked, stored = self._read(found.leads)
        session = VenueSession(self._context)
        depths = {key: depth_of(session, each) for key, each in stored.items()}
        finds = (self._priced(each, stored, depths) for each in checked)
        self._scan.left_out.update(found.left_out)
        if found.beyond:
            why = f"Only the {MOST_PRICED} best by listed prices were priced. Name a category."
            self._scan.missing.append(Missing(what=f"{found.beyond} more leads", why=why))
        return list(filter(None, finds)), found

    def _match(self, wait_seconds: float) -> None:
        if self._rule.event_id:
            match_batch(self._context.as_operator(), self._rule.event_id)
            return
        if self._waiting():
            wait_for(filter(None, [start_matching(self._context)]), wait_seconds)
            if count := self._waiting():
                why = "The busiest go first. Ask again later, or run `oddsdesk match`."
                self._scan.missing.append(Missing(what=f"{count} unmatched market(s)", why=why))

    def _waiting(self) -> int:
        with self._context.store.read() as db:
            return db.matches.waiting()

    def _leads(self) -> tuple[Shortlist, list[Listed]]:
        """Return the shortlist, and its markets with the best lead's first."""
        with self._context.store.read() as db:
            found = shortlist(db, self._rule)
            ids = dict.fromkeys(key for lead in found.leads for key, _ in lead.hedge.legs)
            held = {it.contract.market_id: it for it, _ in db.contracts.with_terms(ids)}
        return found, [held[key] for key in ids]

    def _read(self, leads: Sequence[Lead]) -> tuple[list[_Checked], dict[str, StoredContract]]:
        """Judge each lead again, since a listing or an override may have changed after matching."""
        with self._context.store.read() as db:
            matcher = Matcher(linker := Linker(db, self._scan.advance()))
            held = db.contracts.with_terms({key for it in leads for key, _ in it.hedge.legs})
            current = [StoredContract(it, terms, best_prices_of(it), None) for it, terms in held]
            stored = {it.listed.contract.market_id: it for it in with_books(linker, current)}
            matcher.read(held)
            leads = [it for it in leads if all(key in stored for key, _ in it.hedge.legs)]
            leads = [it for it in leads if self._is_beyond_games(matcher, it, stored)]
            checked = [*self._pairs(matcher, leads, stored), *_in_events(matcher, leads, stored)]
        self._scan.left_out["near_miss"] += len(leads) - len(checked)
        return checked, stored

    def _is_beyond_games(
        self, matcher: Matcher, lead: Lead, stored: dict[str, StoredContract]
    ) -> bool:
        """Leave out prices in play, and the sets that the search of games has covered."""
        markets = [stored[key].listed for key, _ in lead.hedge.legs]
        if any(_is_in_play(each, self._scan.moment) for each in matcher.questions(markets)):
            self._scan.left_out["in_play"] += 1
            return False
        on_game = Comparer(matcher, markets[0], ()).on_game
        return not all(key in on_game for key, _ in lead.hedge.legs)

    def _pairs(
        self, matcher: Matcher, leads: Sequence[Lead], stored: dict[str, StoredContract]
    ) -> Iterator[_Checked]:
        overrides = matcher.db.overrides.of_kind(CONTRACTS)
        for lead in leads:
            if (pair := lead.pair) is None:
                continue
            comparer = Comparer(matcher, stored[pair.one].listed, overrides)
            found = comparer.against(matcher.question(stored[pair.other].listed))
            is_likely = bool(found.objections)
            has_changed = found.is_inverse != pair.is_inverse or is_likely > pair.is_likely
            if has_changed or not found.may_match:
                continue
            caveats = [Caveat(code="rules_differ", text=text) for text in found.differences]
            if is_likely:
                caveats.insert(0, Caveat(code="likely", text=" ".join([_LIKELY, *found.reasons])))
            yield _Checked(lead, caveats, is_likely)

    def _priced(
        self, checked: _Checked, stored: dict[str, StoredContract], depths: dict[str, Depth | None]
    ) -> HedgeFind | None:
        (hedge, _, pair), left_out = checked.lead, self._scan.left_out
        books = [depth for key, _ in hedge.legs if (depth := depths[key])]
        if len(books) < len(hedge.legs):
            left_out["near_miss"] += 1
            return None
        tops, gap = list(map(_at_its_best_prices, books)), None
        if pair:  # The books may favour the other way round than the listings did.
            asks = hedges.listed_asks(tops)
            hedge = hedges.across_venues(pair.one, pair.other, asks, is_inverse=pair.is_inverse)
            gap = gap_between(*tops, is_inverse=pair.is_inverse)
        whole_cents = self._context.settings.kalshi_whole_cents
        offers = [
            ContractOffer(depth, side, False, Decimal(0), whole_cents)
            for depth, (_, side) in zip(books, hedge.legs, strict=True)
        ]
        if why := self._why_unusable(offers):
            left_out[why] += 1
            return None
        plan = hedges.sized(hedge, offers, self._stake)
        is_wanted = gap if self._rule.wants_gaps else plan and plan.worst_decided_profit >= CENT
        if not (plan and is_wanted and plan.return_pct >= self._rule.min_return_pct):
            left_out["fees_or_depth"] += 1
            return None
        markets = [stored[key].listed for key, _ in hedge.legs]
        return HedgeFind(hedge, markets, offers, plan, checked.caveats, checked.is_likely, gap)

    def _why_unusable(self, offers: Sequence[ContractOffer]) -> str | None:
        if len(offers) > _MOST_LEGS:
            return "many_legs"
        if not all(offer.depth.asks(offer.side) for offer in offers):
            return "fees_or_depth"
        if any(self._scan.moment - offer.seen_at > self._max_age for offer in offers):
            return "stale"
        is_costed = self._rule.wants_gaps or all(offer.is_cost_known for offer in offers)
        return None if is_costed else "unknown_fee"


def _in_events(
    matcher: Matcher, leads: Sequence[Lead], stored: dict[str, StoredContract]
) -> Iterator[_Checked]:
    by_event: dict[str, list[Lead]] = {}
    for lead in (each for each in leads if each.pair is None):
        event_id = stored[lead.hedge.legs[0][0]].listed.contract.event_id
        by_event.setdefault(event_id or "", []).append(lead)
    for event_id, its in by_event.items():
        held = matcher.db.contracts.of_events([event_id])
        markets = [(listed.contract, terms) for listed, terms in held]
        structure = structure_of(held[0][0].event if held else None, markets)
        asks = hedges.listed_asks(contract for contract, _ in markets)
        still = set(hedges.inside_event(structure.dependencies, asks))
        for lead in (each for each in its if each.hedge in still):
            text = {
                "ladder": "The rungs are ordered by their titles. Check that their rules agree.",
                "exclusive": "It rests on at most one of these markets resolving to Yes.",
            }.get(lead.hedge.structure, f"One of these must pay. {structure.why_exhaustive}")
            yield _Checked(lead, [Caveat(code="structure", text=text)])


def _is_in_play(question: Question, now: Instant) -> bool:
    """Whether it is on a game that has begun. A league's futures have a start too, but no game."""
    event, game = question.listed.event, question.matchup
    is_on_a_game = event and event.sport and event.game_key
    starts_at = game.starts_at if game else event.starts_at if event and is_on_a_game else None
    return starts_at is not None and starts_at <= now


def _at_its_best_prices(depth: Depth) -> Contract:
    bid, ask = (side[0].price if side else None for side in depth.book)
    return replace(depth.contract, bid=bid, ask=ask)
