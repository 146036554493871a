"""Implements `oddsdesk doctor --venues`."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from oddsdesk.cli.output import open_context, print_json, say
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.checks.results import RouteRow
from oddsdesk.services.checks.run import check_routes, report_of


def check_venues(report: Path | None, as_json: bool) -> bool:
    """Check the routes and print the result. Return whether none failed."""
    with open_context(as_json) as context:
        if report and (report.exists() or not report.parent.is_dir()):
            raise Refusal("invalid_argument", "--report needs a new file in an existing folder.")
        checks = check_routes(context)
        rows = [check.row() for check in checks]
        if report:
            report.write_text(json.dumps(report_of(checks), indent=1) + "\n", encoding="utf-8")
    healthy = all(row["status"] != "failed" for row in rows)
    if as_json:
        print_json({"ok": healthy, "data": rows})
    else:
        say("\n".join(_lines(rows)))
        if report:
            say(f"Wrote {report}. It has the names and types of fields, and no values or keys.")
        elif not healthy:
            say("For a bug report, run this again with --report FILE.")
    return healthy


def _lines(rows: Sequence[RouteRow]) -> Iterator[str]:
    for source, its in groupby(rows, key=lambda row: row["source"]):
        yield source
        for row in its:
            routes = f" ({', '.join(row['routes'])})" if row["routes"] else ""
            yield f"  {row['status']:<8} {row['check']}{routes}"
            for problem in row["problems"]:
                opening = "" if problem["status"] == "skipped" else "Assumed: "
                yield f"{'':13}{opening}{problem['assumption']} {problem['detail']}".rstrip()
    counts = Counter(row["status"] for row in rows)
    yield "Checks: " + ", ".join(f"{count} {status}" for status, count in counts.items()) + "."
