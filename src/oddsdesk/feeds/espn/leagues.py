"""Names ESPN's leagues, and cuts a span of time into the pages of a league's scoreboard."""

from datetime import datetime, time, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from oddsdesk.model.tables import shipped_table
from oddsdesk.model.time import Instant, to_datetime, to_instant


class League(NamedTuple):
    path: str
    daily: bool = False
    groups: str | None = None

    def dates(self, at: Instant) -> str:
        """Return the `dates` parameter of the page that lists a game starting then."""
        return in_new_york(at).strftime("%Y%m%d" if self.daily else "%Y%m")

    def page_spans(self, first: Instant, last: Instant) -> list[tuple[Instant, Instant]]:
        """Return the first and last instant of each page that the span touches."""
        spans = []
        while first <= last:
            local = in_new_york(first)
            begins = local.date() if self.daily else local.date().replace(day=1)
            ends = begins + timedelta(1) if self.daily else (begins + timedelta(31)).replace(day=1)
            start, first = (
                to_instant(datetime.combine(day, time(), local.tzinfo)) for day in (begins, ends)
            )
            spans.append((start, first - 1))
        return spans


def in_new_york(at: Instant) -> datetime:
    """Return the time in New York, by whose dates ESPN files its games."""
    return to_datetime(at).astimezone(ZoneInfo("America/New_York"))


@cache
def leagues() -> dict[str, League]:
    table = shipped_table("oddsdesk.feeds.espn", "data.toml")["leagues"]
    return {sport: League(**entry) for sport, entry in table.items()}


def sport_of(slug: str) -> str | None:
    return next((key for key, its in leagues().items() if its.path.endswith(f"/{slug}")), None)
