"""Replays one market's prices from moment to moment, at the odds feeds or at a venue."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oddsdesk.model.events import Event
from oddsdesk.model.quotes import CurrentQuote, Evidence, Timing
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import BookSnapshot
from oddsdesk.pricing.current_quotes import current_quotes, replay
from oddsdesk.services.game_contracts import LinkedContract
from oddsdesk.services.games import Linker
from oddsdesk.services.odds.contract_quotes import contract_quotes


class Step(NamedTuple):
    """Holds the current quotes after the captures of one instant."""

    at: Instant
    timing: Timing
    current: list[CurrentQuote]
    evidence: list[Evidence]


class Steps(NamedTuple):
    before: list[CurrentQuote]
    """The quotes that were current when the span began."""
    steps: Iterator[Step]


def feed_steps(
    linker: Linker, event: Event, market_type: str, since: Instant | None, until: Instant
) -> Steps:
    """Replay what the odds feeds showed of a market."""
    linked, as_of = linker.db.linked, linker.as_of
    latest = [] if since is None else linked.latest(event, market_type, since - 1)
    before = [snapshot for snapshot in latest if snapshot.was_held(as_of)]
    snapshots = (s for s in linked.between(event, market_type, since, until) if s.was_held(as_of))
    steps = (
        Step(arrived[-1].known_at, arrived[-1].timing, current, [s.evidence for s in arrived])
        for arrived, current in replay(before, snapshots, event.away)
    )
    return Steps(current_quotes(before, event.away), steps)


def contract_steps(
    linker: Linker,
    event: Event,
    linked: Sequence[LinkedContract],
    since: Instant | None,
    until: Instant,
) -> Steps:
    """Replay the quotes of one market's linked contracts, from their stored listings and books."""

    def step(at: Instant) -> Step:
        quoted = linker.contracts.best_prices(linked, at)
        seen = {best.evidence for _, best in quoted if best.evidence.at == at}
        return Step(at, "timed", list(contract_quotes(event, quoted)), sorted(seen))

    db, listed = linker.db, [each.listed for each in linked]
    listings = db.games.times_listed(listed)
    books = db.records.times(BookSnapshot, listings.keys())
    times = {at for its in (*listings.values(), *books.values()) for at in its}
    within = sorted(at for at in times if (since is None or since <= at) and at <= until)
    return Steps([] if since is None else step(since - 1).current, map(step, within))
