"""`oddsdesk sync` and `record`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddsdesk.cli.markets import sync_venues, venues_named
from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import (
    REFUSED,
    open_context,
    print_answer,
    print_done,
    print_json,
    print_refusal,
    say,
    show,
    stop_signal,
)
from oddsdesk.model.contracts import VENUES
from oddsdesk.model.refusal import Refusal

if TYPE_CHECKING:
    from oddsdesk.services.collect.fetch import Fetched
    from oddsdesk.services.collect.recorder import Task
    from oddsdesk.services.context import Context

Sports = Annotated[
    list[str] | None, typer.Option("--sport", help="A key or a common name. Repeatable.")
]
Events = Annotated[list[str] | None, typer.Option("--event-id", help="One event. Repeatable.")]


def sync(
    sports: Sports = None,
    event_ids: Events = None,
    market_types: Annotated[str | None, typer.Option(help="Separated by commas.")] = None,
    regions: Annotated[str | None, typer.Option(help="Separated by commas.")] = None,
    scores: Annotated[
        bool, typer.Option("--scores", help="Also fetch results, for 2 credits.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what it would cost.")
    ] = False,
    venue_names: Annotated[
        list[str] | None, typer.Option("--venue", help="kalshi or polymarket. Repeatable.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Read every open market, not only the changes.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Fetch once what is named; else both venues' markets and the sports that are followed."""
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.services.collect.refresh import refresh_catalogue

    shared = {
        "market_types": market_types,
        "regions": regions,
        "scores": scores,
        "dry_run": dry_run,
    }
    with open_context(as_json) as context:
        targets, venues = _targets(sports, event_ids), venues_named(venue_names or ())
        if not targets and not venues:
            targets = _targets(_followed(context), None)
            venues = (
                []
                if context.settings.offline
                else [v for v in VENUES if v in context.settings.venues]
            )
        reports = [] if dry_run else sync_venues(context, venues, full, as_json)
        if not targets and not reports:
            count = None if dry_run else refresh_catalogue(context)
            text = "Nothing is followed. Pass --sport; `oddsdesk call list_sports` lists them."
            print_done({"sports_in_season": count, "answers": []}, as_json, text)
            return
        answers = [Pipeline(context).call("refresh_odds", target | shared) for target in targets]
    refused = next((answer for answer in answers + reports if not answer["ok"]), None)
    if as_json:
        print_json((refused or {"ok": True}) | {"data": {"answers": answers, "venues": reports}})
    else:
        for answer in answers:
            print_answer(answer) if answer["ok"] else print_refusal(answer)
    if refused:
        raise typer.Exit(REFUSED)


def record(sports: Sports = None, event_ids: Events = None, as_json: JsonFlag = False) -> None:
    """Keep recording what is followed, until stopped. What is named is followed from now on."""
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.services.collect.fetch import require_key
    from oddsdesk.services.collect.recorder import Recorder
    from oddsdesk.services.collect.status import live_status

    stop = stop_signal()
    with open_context(as_json) as context:
        require_key(context.settings)
        for target in _targets(sports, event_ids):
            answer = Pipeline(context).call("set_recording", target | {"enabled": True})
            if not answer["ok"]:
                show(answer, as_json)
            for entry in answer["missing"]:
                say(f"Missing: {entry['what']}: {entry['why']}", stderr=True)
        if not (followed := _followed(context)):
            raise Refusal(
                "not_configured", "Nothing is followed. Pass --sport, such as --sport NFL."
            )
        with context.store.read() as db:
            status = live_status(db, context.settings, context.clock())
        quota = status["quota"]
        say(
            f"Recording {', '.join(followed)}. {quota['left']} credits are left, "
            f"{quota['reserved_for_closes']} of them reserved for closes; "
            f"{quota['forecast_spend']} are forecast for the month."
            + (
                " Another process is recording; this one takes over when it stops."
                if status["recorder_running"]
                else ""
            ),
            stderr=True,
        )
        Recorder(context, lambda task, outcome: _report(context, task, outcome, as_json)).run(stop)


def _targets(sports: list[str] | None, event_ids: list[str] | None) -> list[dict[str, Any]]:
    return [{"sport": sport} for sport in sports or ()] + [
        {"event_id": each} for each in event_ids or ()
    ]


def _followed(context: "Context") -> list[str]:
    with context.store.read() as db:
        return list(dict.fromkeys(follow.sport for follow in db.follows.all()))


def _report(context: "Context", task: "Task", outcome: "Fetched | Refusal", as_json: bool) -> None:
    """A line a call; with `--json`, JSON Lines."""
    from oddsdesk.model.time import rfc3339

    entry: dict[str, object] = {
        "at": rfc3339(context.clock()),
        "purpose": task.purpose,
        "sport": task.request.sport,
    }
    if isinstance(outcome, Refusal):
        entry |= {"ok": False, "error": outcome.code, "message": outcome.message}
        result = outcome.message
    else:
        quotes = sum(tally.quotes for tally in outcome.capture.tallies)
        entry |= {"ok": True, "quotes": quotes, "credits": outcome.credits}
        result = f"{quotes} quotes for {outcome.credits} credit(s)"
    say(
        json.dumps(entry)
        if as_json
        else f"{entry['at']} {task.purpose} {task.request.sport or ''}: {result}"
    )
