"""Reads a market's price history from its venue, or else from the store."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from oddsdesk.model.contracts import Listed, Terms
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.time import DAY, HOUR, MINUTE, Instant, parse_instant, rfc3339
from oddsdesk.model.trading import Cited, History, Point
from oddsdesk.pricing.points import resampled
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.venues.registry import adapter_of

MOST_POINTS = 200

_BEFORE_EITHER_VENUE = parse_instant("2020-01-01")
_WITH_NO_OPENING = 365 * DAY
_PERIODS_A_WINDOW, _WINDOWS_A_PAGE = 1000, 4
_CACHED_FOR, _FINAL_AFTER = MINUTE, HOUR


class PriceSeries(NamedTuple):
    points: list[Point]
    """The first outcome's prices, oldest first."""
    step: int
    evidence: list[Evidence]
    read_to: Instant | None = None
    """The time that the points reach, if that is short of the requested end."""


@dataclass
class SeriesReader:
    session: VenueSession
    listed: Listed
    terms: Terms
    start: Instant | None
    end: Instant
    """The latest time for a point. A period that had not ended by then is left out."""

    def read(self, step: int | None, *, or_coarser: bool = True) -> PriceSeries:
        """Return the span's prices. Without `step`, the interval suits the span's length."""
        with self.session.or_from_store("the venue's history", unless_changed=True):
            return self._from_venue(step, or_coarser)
        series = self.stored(step)
        if not series.points and or_coarser:
            raise self.session.nothing_held("history of this market in this span")
        return series

    def stored(self, step: int | None) -> PriceSeries:
        """Return the stored series that covers most of the span, among those fine enough."""
        with self.session.context.store.read() as db:
            held = db.records.within(
                History, self.listed.contract.market_id, self.start or 0, self.end
            )
        by_step: dict[int, list[Cited[History]]] = defaultdict(list)
        for each in held:
            by_step[each.record.step].append(each)
        choices = [self._merged(records, its) for its, records in sorted(by_step.items())]
        choices = [series for series in choices if series.points]
        if fine := [series for series in choices if step is None or series.step <= step]:
            return _at(
                step, max(fine, key=lambda series: series.points[-1].at - series.points[0].at)
            )
        return choices[0] if choices else PriceSeries([], step or DAY, [])

    def _from_venue(self, asked: int | None, or_coarser: bool) -> PriceSeries:
        adapter = adapter_of(self.listed.contract.venue)
        steps, kept_for = adapter.client.HISTORY_STEPS, adapter.history_kept_for
        first, last = self._bounds(0)
        age = self.session.context.clock() - first
        kept = [step for step in steps if kept_for.get(step, age) >= age]
        if not asked:
            finest = next((s for s in kept if last - first <= _PERIODS_A_WINDOW * s), steps[-1])
        elif (finest := max(step for step in steps if asked % step == 0)) not in kept:
            finest = next((step for step in kept if step <= asked), finest)
        series = self._windows(finest, asked)
        if not series.points:
            coarser = (self._windows(step, asked) for step in steps if step > finest and or_coarser)
            return next((each for each in coarser if each.points), series)
        if finest not in kept and series.points[0].at > first + series.step:
            self.session.note(
                f"any prices before {rfc3339(series.points[0].at)}",
                f"{adapter.title} keeps points this fine for about {kept_for[finest] // DAY} "
                "days. A coarser interval reaches further back.",
            )
        return series

    def _windows(self, step: int, asked: int | None) -> PriceSeries:
        """Fetch the span window by window, stopping once there are enough points for a page."""
        (first, last), shown = self._bounds(step), max(asked or 0, step)
        width = max(MOST_POINTS * shown, _PERIODS_A_WINDOW * step) if asked else last - first
        records: list[Cited[History]] = []
        series = PriceSeries([], shown, [])
        for _ in range(_WINDOWS_A_PAGE):
            if first >= last or len(series.points) > MOST_POINTS:
                break
            until = min(first + width + -(first + width) % shown, last)
            records += self._fetch(first, until, step)
            served = max((each.record.step for each in records), default=step)
            series = _at(asked, self._merged(records, served, until if until < last else self.end))
            first = until
        return series._replace(read_to=first if first < last else None)

    def _fetch(self, first: Instant, last: Instant, step: int) -> list[Cited[History]]:
        contract, ask = self.listed.contract, self.session.asker(self.listed.contract.venue)
        since = min(self.session.context.clock() - _CACHED_FOR, last + _FINAL_AFTER)
        requests = adapter_of(contract.venue).client.history(
            ask, self.listed, self.terms, first, last, step
        )
        return [
            found
            for request in requests
            for found in self.session.records(
                History, contract.market_id, contract.venue, request, since
            )
        ]

    def _bounds(self, step: int) -> tuple[Instant, Instant]:
        """Return the span to request. The period in which a market closed ends after the close."""
        contract, last = self.listed.contract, self.end
        if self.session.context.clock() - last < MINUTE:
            last -= last % MINUTE  # So that calls within a minute make the same request.
        ended_at = (
            contract.closes_at
            if adapter_of(contract.venue).stops_at_close
            else self.terms.settled_at
        )
        if ended_at and contract.has_ended:
            last = min(last, ended_at + step)
        opened_at = self.terms.opens_at or last - _WITH_NO_OPENING
        return max(opened_at if self.start is None else self.start, _BEFORE_EITHER_VENUE), last

    def _merged(
        self, records: Iterable[Cited[History]], step: int, end: Instant | None = None
    ) -> PriceSeries:
        """Merge captures, the latest winning. Drop periods that ended after their capture."""
        by_time: dict[Instant, tuple[Point, Evidence]] = {}
        for record, seen in sorted(records, key=lambda each: (each.evidence.at, each.evidence)):
            first, last = self.start or 0, min(end or self.end, seen.at)
            by_time |= {
                point.at: (point, seen) for point in record.points if first <= point.at <= last
            }
        points = [by_time[at][0] for at in sorted(by_time)]
        return PriceSeries(points, step, list({seen for _, seen in by_time.values()}))


def _at(step: int | None, series: PriceSeries) -> PriceSeries:
    if step is None or step <= series.step:
        return series
    return series._replace(points=resampled(series.points, step), step=step)
