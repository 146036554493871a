"""Holds the result of checking one route, and words it for a person or for a bug report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from oddsdesk.feeds.formats.wire_survey import WireSurvey
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import BadRow
from oddsdesk.venues.responses import BLOCKED

RouteStatus = Literal["ok", "warning", "failed", "skipped"]


class Problem(NamedTuple):
    status: RouteStatus
    assumption: str
    """It holds only this program's own words and the names of fields, so it may be shared."""
    detail: str = ""
    """It may quote a response, so it stays out of a report."""


class ProblemRow(TypedDict):
    status: RouteStatus
    assumption: str
    detail: str


class RouteRow(TypedDict):
    source: str
    check: str
    routes: list[str]
    status: RouteStatus
    problems: list[ProblemRow]


@dataclass
class RouteCheck:
    source: str
    name: str
    routes: list[str] = field(default_factory=list)
    """The paths that were asked for, without their ids."""
    problems: list[Problem] = field(default_factory=list)
    survey: WireSurvey = field(default_factory=WireSurvey)
    is_done: bool = False
    is_optional: bool = False
    """Whether the desk works without this route, so that a failure is only a warning."""

    def expect(self, holds: object, assumption: str, *, surely: bool = True) -> None:
        """Note an assumption that failed. One that a quiet market can also break is a warning."""
        if not holds:
            self.problems.append(Problem("failed" if surely else "warning", assumption))

    def expect_readable(self, bad_rows: Sequence[BadRow]) -> None:
        for bad in bad_rows[:1]:
            self.problems.append(Problem("warning", "Every row can be read.", bad.why))

    def fail(self, assumption: str, detail: str = "") -> None:
        self.problems.append(Problem("failed", assumption, detail))

    def skip(self, why: str) -> None:
        self.problems.append(Problem("skipped", why))

    def row(self) -> RouteRow:
        found = [Problem("failed", fault) for fault in list(self.survey.faults.values())]
        found += self.problems
        if self.is_optional:
            found = [problem._replace(status="warning") for problem in found]
        if not self.is_done:  # Even an optional route fails, since the later ones went unchecked.
            found.append(Problem("failed", "The route answers before the check's time is up."))
        statuses = {problem.status for problem in found}
        worst: tuple[RouteStatus, ...] = ("failed", "warning", "skipped")
        return RouteRow(
            source=self.source,
            check=self.name,
            routes=list(dict.fromkeys(self.routes)),
            status=next((status for status in worst if status in statuses), "ok"),
            problems=[
                ProblemRow(status=status, assumption=assumption, detail=detail)
                for status, assumption, detail in dict.fromkeys(found)
            ],
        )

    def shareable(self) -> dict[str, object]:
        """Return the row with the fields' names and types, and nothing that quotes a response."""
        row, types = self.row(), dict(self.survey.types)
        return {
            **row,
            "problems": [each["assumption"] for each in row["problems"]],
            "fields": {name: " | ".join(sorted(types[name])) for name in sorted(types)},
        }


@contextmanager
def checking(checks: list[RouteCheck], source: str, name: str) -> Iterator[RouteCheck]:
    """Add a check to the list. A refusal inside the block ends it, as a failed assumption."""
    checks.append(check := RouteCheck(source, name))
    try:
        yield check
    except Refusal as refusal:
        check.fail(_assumption_behind(refusal), refusal.message)
    check.is_done = True


def _assumption_behind(refusal: Refusal) -> str:
    status = refusal.meta.get("status")
    if status in BLOCKED:
        return f"The route is open to this network, but it answered {status}."
    if status:
        return f"The route accepts the request, but it answered {status}."
    if refusal.code == "upstream_changed":
        return "The answer is in a form that this version reads."
    return f"The route answers, but the result was `{refusal.code}`."
