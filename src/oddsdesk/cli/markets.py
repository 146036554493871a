"""Implements the venues' part of `oddsdesk sync`, and the exports of their markets."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddsdesk.cli.options import JsonFlag, checked
from oddsdesk.cli.output import open_context, print_done, progress_bar, say
from oddsdesk.model.contracts import VENUES, CataloguePass, Venue
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import monotonic_seconds
from oddsdesk.model.venues import profile_of

if TYPE_CHECKING:
    from oddsdesk.services.context import Context
    from oddsdesk.services.markets.export import Exported

_PROGRESS_EVERY_SECONDS = 10

VenueName = Annotated[str | None, typer.Option(help=f"{' or '.join(VENUES)}.")]
StatusOption = Annotated[str | None, typer.Option(help="open (default), closed, settled or all.")]
Category = Annotated[str | None, typer.Option(help="A category or tag, such as Politics or NBA.")]
EventFilter = Annotated[str | None, typer.Option(help="Only this event's markets.")]
Combos = Annotated[bool, typer.Option("--combos", help="Include Kalshi's parlays.")]
Out = Annotated[Path, typer.Option(help="A name that ends in .csv or .parquet.")]
MarketIds = Annotated[
    list[str] | None,
    typer.Option("--market-id", help="Fetch this market's. Repeatable. Default: all that is held."),
]
TimeOption = Annotated[str | None, typer.Option(help="An RFC 3339 time, inclusive.")]


def venues_named(typed: Sequence[str]) -> list[Venue]:
    names = {name.strip().lower() for item in typed for name in item.split(",")}
    if names - set(VENUES):
        raise typer.BadParameter(f"the venues are {' and '.join(VENUES)}", param_hint="--venue")
    return [venue for venue in VENUES if venue in names]


def describe_sync(context: "Context", venues: Sequence[Venue], full: bool, as_json: bool) -> None:
    """Say what a sync of the venues would read, without calling them."""
    from oddsdesk.services.markets.completeness import full_pass_size

    usual = "A sync of {} reads its busy, new and ended markets. It costs no credit."
    plans = [
        full_pass_size(context, venue) if full else usual.format(profile_of(venue).title)
        for venue in venues
    ]
    print_done({"sports_in_season": None, "answers": [], "plans": plans}, as_json, "\n".join(plans))


def sync_venues(
    context: "Context", venues: Sequence[Venue], full: bool, as_json: bool
) -> list[dict[str, Any]]:
    """Sync the venues in parallel, and return a report or a refusal for each."""
    from oddsdesk.operations.envelope import refusal_envelope
    from oddsdesk.services.markets.sync import Watcher, sync_to_the_end

    read = dict.fromkeys(venues, 0)
    reports: dict[Venue, dict[str, Any]] = {}

    def run(venue: Venue) -> None:
        said_at = monotonic_seconds()

        def count(walk: CataloguePass) -> None:
            nonlocal said_at
            read[venue] = walk.markets
            progress(sum(read.values()), None)
            if walk.is_full and monotonic_seconds() - said_at >= _PROGRESS_EVERY_SECONDS:
                said_at = monotonic_seconds()
                say(_how_far(venue, walk), stderr=True)

        try:
            watcher = Watcher(count, partial(say, stderr=True))
            if done := sync_to_the_end(context, venue, full=full, watcher=watcher):
                reports[venue] = {"ok": True, **done}
        except Refusal as refusal:
            reports[venue] = {"venue": venue} | refusal_envelope(refusal)

    with progress_bar("Markets") as progress:
        jobs = [context.jobs.start(v, partial(run, v)) for v in venues]
        for job in filter(None, jobs):
            job.join()
    failed = refusal_envelope(Refusal("internal", "The sync failed; the log has the cause."))
    ordered = [reports.get(venue, {"venue": venue} | failed) for venue in venues]
    for report in () if as_json else ordered:
        say(f"{report['venue']}: {_outcome(report)}", stderr=not report["ok"])
    return ordered


def export_markets(
    out: Out,
    query: Annotated[str | None, typer.Option(help="Only what a search for this finds.")] = None,
    venue: VenueName = None,
    status: StatusOption = None,
    category: Category = None,
    event_id: EventFilter = None,
    combos: Combos = False,
    as_json: JsonFlag = False,
) -> None:
    """A row a market, as last seen. `oddsdesk sync` brings the catalogue up to date."""
    from oddsdesk.services.markets import export
    from oddsdesk.services.markets.market_ids import Filters

    given = {"query": query, "venue": venue, "status": status, "category": category}
    filters = checked(Filters, given | {"event_id": event_id, "combos": combos})
    with open_context(as_json) as context:
        _report(export.export_markets(context, out, filters), as_json)


def export_history(
    out: Out,
    market_ids: MarketIds = None,
    start: TimeOption = None,
    end: TimeOption = None,
    interval: Annotated[
        str | None, typer.Option(help="1m, 5m, 15m, 30m, 1h, 4h, 6h, 1d or 1w.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """A row a price point of a prediction market's first outcome."""
    from oddsdesk.services.markets import export

    given = {"market_ids": market_ids, "start": start, "end": end, "interval": interval}
    options = checked(export.SpanOptions, given)
    with open_context(as_json) as context:
        _report(export.export_history(context, out, options), as_json)


def export_trades(
    out: Out,
    market_ids: MarketIds = None,
    start: TimeOption = None,
    end: TimeOption = None,
    as_json: JsonFlag = False,
) -> None:
    """A row a trade in a prediction market, oldest first, in terms of its first outcome."""
    from oddsdesk.services.markets import export

    options = checked(export.SpanOptions, {"market_ids": market_ids, "start": start, "end": end})
    with open_context(as_json) as context:
        _report(export.export_trades(context, out, options), as_json)


def _outcome(report: dict[str, Any]) -> str:
    if not report["ok"]:
        return f"Refused ({report['error']}): {report['message']}"
    refused = (
        f"; {report['refused_rows']:,} malformed rows were refused"
        if report["refused_rows"]
        else ""
    )
    which = "markets" if report["full"] else "busy, new or ended markets"
    rest = "" if report["complete"] else " `oddsdesk sync --full` reads every open market."
    return f"{report['markets']:,} {which} from {report['pages']:,} pages{refused}.{rest}"


def _how_far(venue: Venue, walk: CataloguePass) -> str:
    size = profile_of(venue).catalogue
    if size and not walk.has_every_open:
        return f"{venue}: {walk.events:,} of about {size.events:,} open events so far."
    return f"{venue}: {walk.markets:,} markets so far."


def _report(report: "Exported", as_json: bool) -> None:
    notes = (f"\nMissing: {entry['what']}: {entry['why']}" for entry in report["missing"])
    print_done(
        report, as_json, f"Wrote {report['rows']:,} rows to {report['file']}.{''.join(notes)}"
    )
