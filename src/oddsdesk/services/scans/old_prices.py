"""Says what it would cost to renew the odds of a scan. A scan itself never spends a credit."""

from collections.abc import Collection

from typing_extensions import TypedDict

from oddsdesk.feeds.registry import LIVE_FEEDS, configured_feeds
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import Instant
from oddsdesk.services.collect.budget import budget_of
from oddsdesk.services.collect.status import usual_poll
from oddsdesk.services.context import Context

OLD_PRICES = "old_prices"


class RefreshCost(TypedDict):
    sports: list[str]
    """Each is an argument for one call of `refresh_odds`."""
    credits: int
    credits_left: int | None
    """It is None where the feeds are free."""


def refresh_cost(context: Context, sports: Collection[str], now: Instant) -> RefreshCost | None:
    """Return the cost of fetching these sports again, or None if this caller cannot do that."""
    settings = context.settings
    if context.key is not None or settings.offline:
        return None
    polls = [
        usual_poll(feed, settings, sport)
        for feed in configured_feeds(settings, LIVE_FEEDS)
        for sport in sports
        if feed.covers(sport)
    ]
    if not polls:
        return None
    paid = {poll.feed for poll in polls if poll.credits}
    with context.store.read() as db:
        left = min((budget_of(db, feed, settings, now).left for feed in paid), default=None)
    return RefreshCost(
        sports=sorted({poll.sport for poll in polls if poll.sport}),
        credits=sum(poll.credits for poll in polls),
        credits_left=left,
    )


def old_prices_note(sports: Collection[str], age: str, cost: RefreshCost | None) -> Missing:
    """Return the note for sports whose newest odds are `age` old."""
    if cost is None:
        advice = "Newer ones must be imported or fetched."
    elif cost["credits_left"] is None:
        advice = "refresh_odds renews them for free."
    else:
        advice = (
            f"refresh_odds renews them for {cost['credits']} credits, "
            f"and {cost['credits_left']} are left."
        )
    why = f"The newest held are {age} old. {advice}"
    return Missing(what=f"current odds for {', '.join(sorted(sports))}", why=why, reason=OLD_PRICES)
