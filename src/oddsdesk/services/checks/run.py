"""Checks every venue and live feed at once, within a minute. It stores none of their answers."""

import sys
from collections.abc import Callable
from functools import partial
from threading import Thread

from oddsdesk.feeds.registry import LIVE_FEEDS
from oddsdesk.model.time import monotonic_seconds
from oddsdesk.model.venues import VENUES
from oddsdesk.model.version import VERSION
from oddsdesk.services.checks.feeds import check_feed
from oddsdesk.services.checks.results import RouteCheck
from oddsdesk.services.checks.venues import check_venue
from oddsdesk.services.context import Context

MOST_SECONDS = 50.0

Checker = Callable[[list[RouteCheck]], None]


def check_routes(context: Context, seconds: float = MOST_SECONDS) -> list[RouteCheck]:
    """Return each route's check. One that is unfinished after `seconds` fails."""
    deadline = monotonic_seconds() + seconds
    context.store  # noqa: B018  # A home that cannot be opened is refused here, not in a thread.
    checkers: dict[str, Checker] = {name: partial(check_venue, context, name) for name in VENUES}
    checkers |= {feed.key: partial(check_feed, context, feed) for feed in LIVE_FEEDS}
    found: dict[str, list[RouteCheck]] = {source: [] for source in checkers}
    threads = [
        Thread(target=_run, args=(checker, source, found[source]), daemon=True)
        for source, checker in checkers.items()
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline - monotonic_seconds(), 0))
    return [check for checks in found.values() for check in list(checks)]


def report_of(checks: list[RouteCheck]) -> dict[str, object]:
    """Return a report for a bug: routes, broken assumptions, and the fields' names and types."""
    versions = {"oddsdesk": VERSION, "python": sys.version.split()[0]}
    return {**versions, "checks": [check.shareable() for check in checks]}


def _run(checker: Checker, source: str, checks: list[RouteCheck]) -> None:
    try:
        checker(checks)
    except Exception as error:  # An unforeseen answer is what this command exists to report.
        text = f"The client handles the answer, but it raised {type(error).__name__}."
        checks[:] = checks or [RouteCheck(source, "all")]
        checks[-1].fail(text, str(error)[:300])
        checks[-1].is_done, checks[-1].is_optional = True, False
