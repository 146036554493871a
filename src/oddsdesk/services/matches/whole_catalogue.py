"""Matches the queued contracts across all venues, busiest first, and keeps what it finds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from threading import Thread

from typing_extensions import TypedDict

from oddsdesk.matching.event_structure import structure_of
from oddsdesk.matching.questions import Question
from oddsdesk.model.contracts import VENUES, Listed, Terms
from oddsdesk.model.ladders import Dependencies
from oddsdesk.model.pairs import KeptPair
from oddsdesk.model.time import SECOND
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.matches.matcher import Matcher
from oddsdesk.services.matches.searches import CatalogueSearches, Searches
from oddsdesk.services.worker import BackgroundJob, Lease

_JOB = "matching"
_LEASE = 8 * SECOND
_AT_ONCE = 60
"""Each of these contracts brings the rest of its event into the batch."""
_LOOK_EVERY_SECONDS = 60

Progress = Callable[[int, int], None]


class Matched(TypedDict):
    read: int
    sure: int
    likely: int


def start_matching(context: Context) -> Thread | None:
    """Match the queue in the background. Return the thread that does so, whoever started it."""
    work = partial(match_queue, context.as_operator())
    return context.jobs.start(_JOB, work) or context.jobs.running(_JOB)


def match_queue(context: Context, progress: Callable[[int], None] = lambda count: None) -> bool:
    """Work until the queue is empty. Return False if stopped, or if another process is at it.

    Each batch is saved, so a later call goes on where this one ended.
    """
    searches, expected = CatalogueSearches(), None
    with Lease(_JOB, _LEASE).kept(context) as is_ours:
        while is_ours and not context.jobs.stopping.is_set():
            with context.store.read() as db:
                waiting = db.matches.queue_length()
            if waiting != expected:  # Something was queued meanwhile, which no search has seen.
                searches = CatalogueSearches()
            if not (count := match_batch(context, searches=searches)):
                return True
            expected = waiting - count
            searches.trim()
            progress(count)
    return False


def match_all(context: Context, *, again: bool, progress: Progress) -> Matched | None:
    """Empty the queue, telling `progress` how far it is. Return None if it was not emptied."""
    with context.store.write() as db:
        if again:
            db.matches.queue_all()
        total, read = db.matches.waiting(), 0

    def count(batch: int) -> None:
        nonlocal read
        progress(read := read + batch, max(total, read))

    if not match_queue(context, count):
        return None
    with context.store.read() as db:
        kinds = Counter(pair.is_likely for pair, _, _ in db.matches.open_pairs())
    return Matched(read=read, sure=kinds[False], likely=kinds[True])


def matching_job(context: Context) -> BackgroundJob:
    """Return a server's job that keeps the pairs current, once a scan has first asked for them."""

    def step() -> None:
        with context.store.read() as db:
            is_due = db.matches.any() and db.matches.next_queued(1, None)
        if is_due:
            start_matching(context)

    return BackgroundJob("matching when due", step, rest_seconds=_LOOK_EVERY_SECONDS)


def match_batch(
    context: Context, event_id: str | None = None, searches: Searches | None = None
) -> int:
    """Match the busiest queued events, or else this one. Return how many contracts were read."""
    with context.store.read() as db:
        if not (queued := db.matches.next_queued(_AT_ONCE, event_id)):
            return 0
        matcher = Matcher(Linker(db, context.clock()), searches)
        market_ids = {market_id for market_id, _ in queued.values()}
        partners = db.matches.partners(market_ids)
        read = matcher.read(db.contracts.with_terms(market_ids | partners.keys()))
        held = {each.listed.contract.market_id: each for each in read}
        questions = [each for key, each in held.items() if key in market_ids]
        pairs = [
            pair
            for each in questions
            for known in [partners.get(each.listed.contract.market_id, ())]
            for pair in _pairs_of(matcher, each, [held[key] for key in known if key in held])
        ]
        events = _dependencies(matcher, questions)
    with context.store.write() as db:
        db.matches.replace_pairs(market_ids, pairs)
        db.matches.put_dependencies(events)
        db.matches.unqueue(queued)
    return len(queued)


def _pairs_of(matcher: Matcher, question: Question, known: list[Question]) -> Iterator[KeptPair]:
    contract = question.listed.contract
    others = [venue for venue in VENUES if venue != contract.venue]
    for venue in others if contract.status == "open" else ():
        for other, found, judgement in matcher.matches(question, venue, known):
            if not (found.is_on_a_game and _is_linked_by_league(matcher, question, other)):
                one, two = sorted((contract.market_id, other.listed.contract.market_id))
                yield KeptPair(one, two, found.is_inverse, bool(judgement.likely))


def _is_linked_by_league(matcher: Matcher, *pair: Question) -> bool:
    """Whether the board joins the two games, and so prices their results itself."""
    games = (each.matchup for each in pair)
    return all(it and matcher.db.team_aliases.at_venue(it.venue, it.code) for it in games)


def _dependencies(matcher: Matcher, questions: list[Question]) -> Mapping[str, Dependencies]:
    event_ids = {each.listed.contract.event_id or "" for each in questions}
    by_event: defaultdict[str, list[tuple[Listed, Terms]]] = defaultdict(list)
    for listed, terms in matcher.db.contracts.of_events(event_ids):
        by_event[listed.contract.event_id or ""].append((listed, terms))
    return {
        key: structure_of(its[0][0].event, [(it.contract, terms) for it, terms in its]).dependencies
        for key, its in by_event.items()
    }
