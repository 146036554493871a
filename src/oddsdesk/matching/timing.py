"""Checks whether two questions are about the same time."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta

from oddsdesk.matching.findings import Findings
from oddsdesk.matching.periods import Period, take_clocks
from oddsdesk.matching.questions import Question
from oddsdesk.model.time import DAY, to_datetime

_DAY = timedelta(days=1)
_CLOSES_WITHIN = timedelta(days=2)
_ONE_OCCASION = 45 * DAY
_ANY_YEAR = 2001
_HAPPENS_ONCE = {"next", "win"}
"""A question with these words is settled by its occasion, and its deadline is a fallback."""


def compare_timing(one: Question, other: Question, found: Findings) -> None:
    ours, theirs = one.wording.periods, other.wording.periods
    is_once = all(_happens_once(each) for each in (one, other))
    if ours and theirs:
        _both_state(one, other, is_once, found)
    elif ours or theirs:
        _one_states(*((one, other) if ours else (other, one)), is_once, found)
    else:
        _neither_states(one, other, is_once, found)
    _compare_clocks(one, other, found)
    starts = [[p for p in q.ruled_periods if p.kind == "after"] for q in (one, other)]
    if starts[0] != starts[1]:
        found.differences += [
            f"period: {question.venue}'s rules count only what happens {_said(its)}."
            for question, its in zip((one, other), starts, strict=True)
            if its
        ]


def _happens_once(question: Question) -> bool:
    return not _HAPPENS_ONCE.isdisjoint(question.wording.words) or "next" in question.context


def _said(periods: Iterable[Period]) -> str:
    return ", ".join(map(str, periods))


def _agree(one: Question, ours: Period, other: Question, theirs: Period) -> bool:
    years = [{p.year} if p.year else _years(q) for q, p in ((one, ours), (other, theirs))]
    if all(years) and not years[0] & years[1]:
        return False
    if ours.kind == theirs.kind:
        return ours[2:] == theirs[2:]
    # Once a year or a month has begun, "in" it and "by" its end ask the same.
    deadline, span = sorted((ours, theirs), key=lambda period: period.kind != "by")
    if (deadline.kind, span.kind, span.day) != ("by", "in", None):
        return False
    seen = to_datetime(max(one.listed.evidence.at, other.listed.evidence.at))
    begins = span.year or deadline.year or seen.year, span.month or 1
    return span.last_day == deadline.last_day and begins <= (seen.year, seen.month)


def _years(question: Question) -> set[int]:
    return {period.year for period in question.wording.periods if period.year} or question.years


def _object(ours: list[Period], theirs: list[Period], why: str, found: Findings) -> None:
    """Object to periods that do not agree. They conflict unless one may be part of the other."""
    pairs = [(a, b) for a in ours for b in theirs]
    if any(_end_together(*pair) for pair in pairs):
        found.doubt(why)
    elif any(_is_within(a, b) or _is_within(b, a) for a, b in pairs):
        found.object("unsure", why)
    else:
        found.object("different", why)


def _is_within(part: Period, whole: Period) -> bool:
    if part.kind == "in" and part.day and whole.kind == "by":  # The day is the deadline itself.
        return part.last_day == whole.last_day and len({part.year, whole.year} - {None}) < 2
    is_in_the_year = whole.is_a_year and part.year in (None, whole.year)
    return part.kind == "in" and part.month is not None and is_in_the_year


def _end_together(one: Period, other: Period) -> bool:
    """Whether both end within a day of one month's end, as "before Dec 31" and "in 2026" do."""
    if "after" in (one.kind, other.kind) or {one.kind, other.kind} == {"in"}:
        return False
    if any(each.kind == "in" and not each.is_a_year for each in (one, other)):
        return False
    year = one.year or other.year or _ANY_YEAR
    with suppress(ValueError):
        first, last = sorted(date(each.year or year, *each.last_day) for each in (one, other))
        return last - first == _DAY and 1 in (last.day, (last + _DAY).day)
    return False


def _both_state(one: Question, other: Question, is_once: bool, found: Findings) -> None:
    def unmatched(
        a: Question, its: list[Period], b: Question, others: list[Period]
    ) -> list[Period]:
        left = [p for p in its if not any(_agree(a, p, b, q) for q in others)]
        years = {q.year for q in others if q.year} or b.years
        return [p for p in left if not (len(its) > 1 and p.is_a_year and p.year in years)]

    ours, theirs = one.wording.periods, other.wording.periods
    left, right = unmatched(one, ours, other, theirs), unmatched(other, theirs, one, ours)
    if left and right:
        why = f"period: {_said(left)} against {_said(right)}."
        day, year = sorted((left[0], right[0]), key=lambda period: period.is_a_year)
        if is_once and len(left + right) == 2 and day.day and _is_within(day, year):
            found.differences.append(why)
        else:
            _object(left, right, why, found)
    elif left or right:
        who, silent = (one, other) if left else (other, one)
        why = f"period: only {who.venue} says {_said(left or right)}."
        is_ruled = all(
            any(_agree(who, a, silent, b) for b in silent.ruled_periods) for a in left + right
        )
        if is_ruled or (is_once and all(period.kind == "by" for period in left + right)):
            found.doubt(why)
        else:
            found.object("related", why)
    else:
        found.agreements.append(f"period: both say {_said(ours)}.")


def _one_states(stating: Question, silent: Question, is_once: bool, found: Findings) -> None:
    stated, ruled = stating.wording.periods, silent.ruled_periods
    only = f"period: only {stating.venue}'s title says {_said(stated)}."
    found.differences.append(only)
    for period in stated:
        if any(_agree(stating, period, silent, each) for each in ruled):
            continue
        rivals = [each for each in ruled if each.kind == period.kind or each.kind == "by"]
        years = silent.years
        if period.kind == "by" and "next" in stating.wording.words:
            found.differences += [f"period: {silent.venue} says {_said(rivals)}."] if rivals else []
        elif period.is_a_year and (is_once or not rivals):
            if years and period.year not in years:
                listed = ", ".join(map(str, sorted(years)))
                why = f"period: {period} against {listed}."
                if _close_together(stating, silent):
                    found.doubt(why)
                else:
                    found.object("different", why)
        elif is_once and (period.kind == "by" or period.day) and _may_be_of(period, silent):
            found.doubt(only)
        elif rivals:
            why = f"period: {period} against {_said(rivals)} in the rules."
            _object([period], rivals, why, found)
        elif period.kind == "by" and _ends_with_its_year(period, years):
            continue
        elif _closes_with(period, silent):
            found.doubt(only)
        else:
            found.object("unsure", only)


def _may_be_of(period: Period, question: Question) -> bool:
    """Whether nothing that the question states puts it on another day or in another year."""
    if period.kind == "by":
        return "next" in question.context | {*question.wording.words} or _closes_with(
            period, question
        )
    return not question.days and (not period.year or period.year in question.years)


def _closes_with(period: Period, question: Question) -> bool:
    if (closes_at := question.listed.contract.closes_at) is None or period.kind == "after":
        return False
    closes = to_datetime(closes_at).date()
    with suppress(ValueError):
        ends = date(period.year or (closes - _CLOSES_WITHIN).year, *period.last_day)
        return abs(closes - ends) <= _CLOSES_WITHIN
    return False


def _close_together(one: Question, other: Question) -> bool:
    """A season, or a prize for one year that is given in the next, goes by either year."""
    ours, theirs = (each.listed.contract.closes_at for each in (one, other))
    are_adjacent = any(abs(a - b) == 1 for a in _years(one) for b in _years(other))
    return are_adjacent and bool(ours and theirs and abs(ours - theirs) <= _ONE_OCCASION)


def _ends_with_its_year(deadline: Period, years: set[int]) -> bool:
    """Whether the deadline is a year's end, which a ticker names by that year or the next."""
    year = deadline.year or 0
    return deadline.last_day == (12, 31) and bool(years & {year, year + 1})


def _neither_states(one: Question, other: Question, is_once: bool, found: Findings) -> None:
    ours, theirs = ([p for p in q.ruled_periods if p.kind == "by"] for q in (one, other))
    is_next = is_once and any("next" in each.wording.words for each in (one, other))
    if ours and theirs and not any(_agree(one, a, other, b) for a in ours for b in theirs):
        why = f"period: the rules say {_said(ours)} against {_said(theirs)}."
        found.differences.append(why)
        if not is_once:
            found.object("different", why)
    elif bool(ours) != bool(theirs):
        who = one if ours else other
        found.differences.append(f"period: only {who.venue}'s rules say {_said(ours or theirs)}.")
    days = one.days, other.days
    if not is_next and not any(_agree(one, a, other, b) for a in days[0] for b in days[1]):
        if all(days):
            found.object("unsure", f"period: {_said(days[0])} against {_said(days[1])}.")
        elif one.quotation or other.quotation:
            found.object("unsure", "period: nothing shows that both are about one occasion.")
    if one.years and other.years and not (one.years & other.years or is_next):
        years = f"{min(one.years)} and {min(other.years)}"
        why = f"period: neither title has one, and they seem to be of {years}."
        if _close_together(one, other):
            found.doubt(why)
        else:
            found.object("unsure", why)


def _compare_clocks(one: Question, other: Question, found: Findings) -> None:
    """Compare the times of day, which one venue may state only in its rules."""
    periods = one.wording.periods + other.wording.periods
    is_on_a_day = any(period.kind == "in" and period.day for period in periods)
    is_a_measurement = is_on_a_day and bool(one.wording.thresholds)
    if not (one.wording.clocks or other.wording.clocks or is_a_measurement):
        return
    ours, theirs = (q.wording.clocks or take_clocks(q.opening.lower())[0] for q in (one, other))
    are_both_titled = one.wording.clocks and other.wording.clocks
    if ours and theirs and (ours != theirs if are_both_titled else not ours & theirs):
        times = " against ".join(" to ".join(sorted(each)) for each in (ours, theirs))
        if periods and not is_on_a_day:
            found.differences.append(f"period: at {times}.")
        else:
            found.object("different", f"period: at {times}.")
    elif bool(ours) != bool(theirs):
        why = f"period: only {(one if ours else other).venue} says at {min(ours or theirs)}."
        found.differences.append(why)
        if is_on_a_day:
            found.object("unsure", why)
        elif not periods:
            found.doubt(why)
