"""`refresh_odds`: fetch once, now."""

from collections import Counter
from typing import TYPE_CHECKING

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.feeds.odds_api import requests
from oddsdesk.model.markets import FEATURED, market_key
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.responses import ParsedResponse
from oddsdesk.model.sources import ODDS_API, known_regions
from oddsdesk.model.time import Instant
from oddsdesk.pricing.current_quotes import current_quotes
from oddsdesk.pricing.moves import changes_between, prices_of
from oddsdesk.services.answers import Answer, Arguments, Names, Text
from oddsdesk.services.collect.fetch import Fetched, check_affordable, fetch
from oddsdesk.services.collect.status import Quota, live_status, usual_types
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import at_the_books, find_event, find_sport, live_event

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction


class RefreshTarget(Arguments):
    sport: Text | None = Field(None, description="A key or a common name, such as NFL.")
    event_id: Text | None = Field(None, description="One event, in place of a sport.")


class RefreshRequest(RefreshTarget):
    market_types: Names | None = Field(None, description="Props and periods need event_id.")
    regions: Names | None = Field(None, description="us, us2, us_ex, uk, eu, au and others.")
    scores: bool = Field(False, description="Also fetch three days of results, for 2 credits.")
    dry_run: bool = Field(False, description="Only say what it would cost.")


class RefreshCounts(TypedDict):
    events: int
    quotes: int
    offered: int
    changed: int
    withdrawn: int
    kept_out: int
    results: int


class Refreshed(TypedDict):
    sport: str
    event_id: str | None
    market_types: list[str]
    regions: list[str]
    dry_run: bool
    cost: int
    credits_spent: int
    credits_left: int
    quota: Quota
    changes: RefreshCounts | None


def refresh_odds(context: Context, request: RefreshRequest) -> Answer[Refreshed]:
    if not (request.sport or request.event_id):
        raise Refusal("invalid_argument", "Name a sport or an event_id. See list_sports.")
    if not request.dry_run:
        refresh_catalogue(context)
    settings = context.settings
    with context.store.read() as db:
        sport, event_id, event_key = find_target(db, request, context.clock())
        types = list(dict.fromkeys(map(market_key, request.market_types or ())))
        wanted = requests.odds(
            sport,
            types or usual_types(settings, sport),
            request.regions or settings.odds_api_regions,
            event_key,
        )
        _check(wanted)
        planned = [wanted, requests.scores(sport)] if request.scores else [wanted]
        cost = sum(each.credits for each in planned)
        check_affordable(db, settings, context.clock(), cost, "manual")
    fetched = [] if request.dry_run else [fetch(context, each, "manual") for each in planned]
    now = context.clock()
    with context.store.read() as db:
        quota = live_status(db, settings, now)["quota"]
        changes = _changes(db, fetched) if fetched else None
    data = Refreshed(
        sport=sport,
        event_id=event_id,
        market_types=list(wanted.market_types),
        regions=list(wanted.regions),
        dry_run=request.dry_run,
        cost=cost,
        credits_spent=sum(each.credits for each in fetched),
        credits_left=quota["left"],
        quota=quota,
        changes=changes,
    )
    captures = [each.capture for each in fetched]
    missing = [
        Missing(what="part of the answer", why=row.why)
        for c in captures
        for row in c.parsed.bad_rows
    ]
    if changes and not changes["quotes"]:
        missing.append(Missing(what="prices", why="the feed has none for this request at present"))
    evidence = [Evidence(c.sha256, ODDS_API, c.parsed.captured_at) for c in captures]
    return Answer(data, now, missing, evidence)


def refresh_catalogue(context: Context) -> int:
    """Free, and it brings the quota up to date. Returns how many sports are in season."""
    return len(fetch(context, requests.sports(), "catalogue").capture.parsed.sports)


def find_target(
    db: "Transaction", target: RefreshTarget, now: Instant
) -> tuple[str, str | None, str | None]:
    """The sport, and for one event its id here and at the feed."""
    if target.event_id is None:
        return find_sport(db, target.sport or "", now), None, None
    event = live_event(db, at_the_books(find_event(db, target.event_id, now)), now)
    if event.feed != ODDS_API:
        raise Refusal(
            "invalid_argument",
            f"This event came from {event.feed}, which has no live feed. Name its sport instead.",
            alternatives=[{"sport": event.sport}],
        )
    return event.sport, event.event_id, event.feed_key


def _check(request: requests.OddsApiRequest) -> None:
    if not set(request.regions) <= set(known_regions()):
        raise Refusal(
            "invalid_argument",
            "A region is unknown.",
            alternatives=[{"region": region} for region in known_regions()],
        )
    if request.event_key is None and not set(request.market_types) <= set(FEATURED):
        raise Refusal(
            "invalid_argument",
            "For a whole sport the feed has only these market types. Name an event_id for others.",
            alternatives=[{"market_type": market_type} for market_type in FEATURED],
        )


def _changes(db: "Transaction", fetched: list[Fetched]) -> RefreshCounts:
    capture = fetched[0].capture
    counts = _price_changes(db, capture.parsed)
    listings = [listing for each in fetched for listing in each.capture.parsed.listings]
    return RefreshCounts(
        events=len(capture.parsed.listings),
        quotes=sum(tally.quotes for tally in capture.tallies),
        offered=counts["offered"],
        changed=counts["changed"],
        withdrawn=counts["withdrawn"],
        kept_out=len(capture.kept_out),
        results=sum(listing.completed for listing in listings),
    )


def _price_changes(db: "Transaction", parsed: ParsedResponse) -> Counter[str]:
    counts: Counter[str] = Counter()
    for snapshot in parsed.snapshots:
        old, new = (
            prices_of(
                current_quotes(
                    db.snapshots.latest(snapshot.event_id, snapshot.market_type, at), None
                )
            )
            for at in (parsed.captured_at - 1, parsed.captured_at)
        )
        counts.update(changes_between(old, new).values())
    return counts
