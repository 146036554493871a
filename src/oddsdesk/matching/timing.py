"""Checks whether two questions are about the same time."""

from collections.abc import Iterable

from oddsdesk.matching.findings import Findings
from oddsdesk.matching.periods import Period, take_clocks
from oddsdesk.matching.questions import Question
from oddsdesk.model.time import to_datetime

_HAPPENS_ONCE = {"next", "win"}
"""A question with these words is settled by its occasion, and its deadline is a fallback."""


def compare_timing(one: Question, other: Question, found: Findings) -> None:
    ours, theirs = one.wording.periods, other.wording.periods
    is_once = bool(_HAPPENS_ONCE & {*one.wording.words} & {*other.wording.words})
    if ours and theirs:
        _both_state(one, ours, other, theirs, found)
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


def _both_state(
    one: Question, ours: list[Period], other: Question, theirs: list[Period], found: Findings
) -> None:
    def unmatched(
        a: Question, its: list[Period], b: Question, others: list[Period]
    ) -> list[Period]:
        left = [p for p in its if not any(_agree(a, p, b, q) for q in others)]
        years = {q.year for q in others if q.year} or b.years
        return [p for p in left if not (len(its) > 1 and p.is_a_year and p.year in years)]

    left, right = unmatched(one, ours, other, theirs), unmatched(other, theirs, one, ours)
    if left and right:
        found.object("different", f"period: {_said(left)} against {_said(right)}.")
    elif left or right:
        who = one if left else other
        found.object("related", f"period: only {who.venue} says {_said(left or right)}.")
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
                found.object("different", f"period: {period} against {listed}.")
        elif rivals:
            found.object("different", f"period: {period} against {_said(rivals)} in the rules.")
        elif not (period.kind == "by" and _ends_with_its_year(period, years)):
            found.object("unsure", only)


def _ends_with_its_year(deadline: Period, years: set[int]) -> bool:
    """Whether the deadline is a year's end, which a ticker names by that year or the next."""
    year = deadline.year or 0
    return deadline.last_day == (12, 31) and bool(years & {year, year + 1})


def _neither_states(one: Question, other: Question, is_once: bool, found: Findings) -> None:
    ours, theirs = ([p for p in q.ruled_periods if p.kind == "by"] for q in (one, other))
    is_next = is_once and "next" in one.wording.words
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
        found.object("unsure", f"period: neither title has one, and they seem to be of {years}.")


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
        found.object("different", f"period: at {times}.")
    elif bool(ours) != bool(theirs):
        why = f"period: only {(one if ours else other).venue} says at {min(ours or theirs)}."
        found.differences.append(why)
        if not any(period.kind == "by" for period in periods):
            found.object("unsure", why)
