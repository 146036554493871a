"""`set_recording` chooses what the odds recorder and the book recorder follow."""

import time

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.contracts import VENUES
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.tape import TapeFollow, venue_of
from oddsdesk.model.time import monotonic_seconds
from oddsdesk.services.answers import Answer, Text
from oddsdesk.services.collect import following as odds
from oddsdesk.services.collect.refresh import RefreshTarget
from oddsdesk.services.collect.status import RECORDER_LEASE, LiveStatus, live_status
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import MarketId, find_market
from oddsdesk.services.markets.session import VenueSession, why_not_called
from oddsdesk.services.recording.recorder import DEFAULT_RECORDER, is_recording_books, lease_of
from oddsdesk.services.recording.selection import (
    MAX_MARKETS,
    TOO_MANY,
    markets_of,
    require_recordable,
    venue_event,
)
from oddsdesk.venues.registry import adapters, venue_keys

MAX_FOLLOWS = 500

_ARGUMENTS = {"market": "market_id", "event": "event_id", "series": "series", "search": "query"}
_RESPONSE_SECONDS, _LOOK_SECONDS = 5.0, 0.05
_NOT_BEGUN = (
    "Not all that is followed is being recorded yet. A recorder in another process begins within "
    "seconds."
)
_CARRIES_ON = (
    "A server records while it runs. `oddsdesk record` carries on when the client is closed."
)


class RecordingRequest(RefreshTarget):
    enabled: bool = Field(description="false with nothing named stops everything.")
    market_id: MarketId | None = None
    series: Text | None = Field(None, description="A venue's series, such as KXFEDMENTION.")
    query: Text | None = Field(None, description="The first 100 markets of this search.")


class BookFollow(TypedDict):
    kind: str
    value: str


class RecordingStatus(LiveStatus):
    order_books: list[BookFollow]
    book_recorder_running: bool
    note: str


def set_recording(context: Context, request: RecordingRequest) -> Answer[RecordingStatus]:
    follows = book_follows(context, request)
    names_odds = request.sport or (request.event_id and "event" not in dict(follows))
    if request.enabled and not (follows or names_odds):
        raise Refusal("invalid_argument", "Name the sport, event_id or market_id to follow.")
    if names_odds or not follows:
        (odds.follow if request.enabled else odds.unfollow)(context, request)
    missing = []
    if request.enabled:
        missing = follow_books(context, DEFAULT_RECORDER, follows)
    elif follows or not names_odds:
        unfollow_books(context, DEFAULT_RECORDER, follows)
    data = _once_recorders_respond(context)
    return Answer(data, context.clock(), [*missing, *odds.shortfalls(data)])


def _once_recorders_respond(context: Context) -> RecordingStatus:
    """Wake this process's recorders, and report once they have begun or stopped as asked."""
    has_odds, has_books = map(context.jobs.wake, (RECORDER_LEASE, lease_of(DEFAULT_RECORDER)))
    deadline = monotonic_seconds() + _RESPONSE_SECONDS
    while True:
        state = _state(context)
        wants_odds = bool(state["following"]) and state["configured"] and not state["offline"]
        is_pending = (has_odds and state["recorder_running"] != wants_odds) or (
            has_books and state["book_recorder_running"] != bool(state["order_books"])
        )
        if not is_pending or monotonic_seconds() >= deadline:
            return state
        time.sleep(_LOOK_SECONDS)


def _state(context: Context) -> RecordingStatus:
    with context.store.read() as db:
        status = live_status(db, context.settings, context.clock())
        held = db.tape_follows.of(DEFAULT_RECORDER)
        is_running = is_recording_books(db, DEFAULT_RECORDER)
    is_waiting = (held and not is_running) or (
        status["following"] and not status["recorder_running"]
    )
    return RecordingStatus(
        **status,
        order_books=[BookFollow(kind=kind, value=value) for kind, value in held],
        book_recorder_running=is_running,
        note=f"{_NOT_BEGUN} {_CARRIES_ON}" if is_waiting else _CARRIES_ON,
    )


def book_follows(context: Context, request: RecordingRequest) -> list[TapeFollow]:
    """Return the order books that the request names. A sportsbook's event has none."""
    follows = [TapeFollow("series", request.series)] if request.series else []
    follows += [TapeFollow("search", request.query)] if request.query else []
    if event_id := request.event_id and venue_event(context, request.event_id):
        follows.append(TapeFollow("event", event_id))
    if request.market_id:
        contract = find_market(VenueSession(context), request.market_id).contract
        if request.enabled:
            require_recordable(context, contract)
        follows.append(TapeFollow("market", contract.market_id))
    return follows


def follow_books(context: Context, recorder: str, follows: list[TapeFollow]) -> list[Missing]:
    if not follows:
        return []
    if all(whys := [why_not_called(context, venue) for venue in VENUES]):
        raise Refusal("not_configured", f"No order book can be recorded. {whys[0]}")
    keys, found = (
        venue_keys(context.settings),
        {each: markets_of(context, each) for each in follows},
    )
    if len({each for ids in found.values() for each in ids}) > MAX_MARKETS:
        raise Refusal("invalid_argument", f"{TOO_MANY}. Follow less.")
    with context.store.write() as db:
        if len({*db.tape_follows.of(recorder), *follows}) > MAX_FOLLOWS:
            raise Refusal("invalid_argument", f"A recorder follows {MAX_FOLLOWS} things at most.")
        for follow in follows:
            db.tape_follows.add(recorder, follow)
    why = "It has no open market now. Any that opens is recorded."
    missing = [Missing(what=f"the {f.kind} {f.value}", why=why) for f in follows if not found[f]]
    venues = {venue_of(each) for ids in found.values() for each in ids}
    for adapter in adapters():
        if adapter.name in venues and (polled := adapter.why_polled(keys[adapter.name])):
            what = f"{adapter.title}'s trades, and changes between polls"
            missing.append(Missing(what=what, why=polled))
    return missing


def unfollow_books(context: Context, recorder: str, follows: list[TapeFollow]) -> None:
    """Stop following the given order books, or all of them if none is given."""
    with context.store.write() as db:
        held = db.tape_follows.of(recorder)
        if held and not set(follows) <= set(held):
            raise Refusal(
                "invalid_argument",
                "That is not followed by itself. Stop one of these.",
                alternatives=[{_ARGUMENTS[kind]: value} for kind, value in held],
            )
        for follow in follows or held:
            db.tape_follows.remove(recorder, follow)


def followed_books(context: Context, recorder: str) -> list[TapeFollow]:
    with context.store.read() as db:
        return db.tape_follows.of(recorder)


def unfollow_other_books(context: Context, recorder: str, kept: list[TapeFollow]) -> None:
    with context.store.write() as db:
        for follow in set(db.tape_follows.of(recorder)) - set(kept):
            db.tape_follows.remove(recorder, follow)
