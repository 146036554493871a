"""`oddsdesk sync` and `record`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddsdesk.cli.markets import describe_sync, sync_venues, venues_named
from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import (
    REFUSED,
    open_context,
    print_done,
    print_footer,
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
EventsOption = Annotated[
    list[str] | None, typer.Option("--event-id", help="One event. Repeatable.")
]


def sync(
    sports: Sports = None,
    event_ids: EventsOption = None,
    market_types: Annotated[str | None, typer.Option(help="Separated by commas.")] = None,
    regions: Annotated[str | None, typer.Option(help="Separated by commas.")] = None,
    bookmakers: Annotated[
        str | None, typer.Option(help="Separated by commas, in place of regions.")
    ] = None,
    feed: Annotated[str | None, typer.Option(help="Ask only this odds feed.")] = None,
    scores: Annotated[
        bool, typer.Option("--scores", help="Also fetch three days of results.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what it would cost.")
    ] = False,
    venue_names: Annotated[
        list[str] | None, typer.Option("--venue", help=f"{' or '.join(VENUES)}. Repeatable.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Read every open market, not only the busy and new ones.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Fetch once what is named; else the venues' markets and the sports that are followed."""
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.services.collect.following import followed_sports
    from oddsdesk.services.collect.refresh import refresh_catalogue

    shared = {
        "market_types": market_types,
        "regions": regions,
        "bookmakers": bookmakers,
        "feed": feed,
        "scores": scores,
        "dry_run": dry_run,
    }
    with open_context(as_json) as context:
        targets, venues = _targets(sports, event_ids), venues_named(venue_names or ())
        if not targets and not venues:
            targets = _targets(followed_sports(context), None)
            venues = (
                []
                if context.settings.offline
                else [v for v in VENUES if v in context.settings.venues]
            )
        if dry_run and venues and not targets:
            describe_sync(context, venues, full, as_json)
            return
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
            _print_refresh(answer) if answer["ok"] else print_refusal(answer)
    if refused:
        raise typer.Exit(REFUSED)


def _print_refresh(answer: dict[str, Any]) -> None:
    from oddsdesk.services.display import sport_title

    data = answer["data"]
    sport = sport_title(data["sport"])
    if changes := data["changes"]:
        text = (
            "{sport}: {quotes:,} quotes. Prices: {offered:,} new, {changed:,} changed, "
            "{withdrawn:,} withdrawn. {kept_out:,} quotes kept out, {results:,} results."
        )
        say(text.format(sport=sport, **changes))
    for feed in data["feeds"]:
        spent = f"would cost {feed['cost']}" if data["dry_run"] else f"cost {feed['credits_spent']}"
        left = feed["credits_left"]
        cost = "is free" if left is None else f"{spent} credit(s), with {left:,} left"
        say(f"{sport} from {feed['feed']} {cost}.")
    print_footer(answer)


def record(
    sports: Sports = None,
    event_ids: EventsOption = None,
    markets: Annotated[
        list[str] | None,
        typer.Option("--market-id", "--market", help="A prediction market's book. Repeatable."),
    ] = None,
    series: Annotated[
        list[str] | None, typer.Option(help="The books of a venue's series. Repeatable.")
    ] = None,
    search: Annotated[
        list[str] | None, typer.Option(help="The books that this search finds. Repeatable.")
    ] = None,
    name: Annotated[
        str, typer.Option(help="Each name has its own selection of books, and its own lease.")
    ] = "default",
    only: Annotated[
        bool, typer.Option("--only", help="Stop following the books that are not named now.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Keep recording what is followed, until stopped. What is named is followed from now on."""
    from oddsdesk.feeds.registry import configured_feeds
    from oddsdesk.services.alerts.watcher import Watcher, has_alerts
    from oddsdesk.services.collect.following import followed_sports
    from oddsdesk.services.collect.recorder import Recorder
    from oddsdesk.services.recording.recorder import record_books

    stop, targets = stop_signal(), _targets(sports, event_ids)
    for argument, values in (("market_id", markets), ("series", series), ("query", search)):
        targets += [{argument: value} for value in values or ()]
    with open_context(as_json) as context:
        books = _follow(context, targets, name, only, as_json)
        if not (books or followed_sports(context) or has_alerts(context)):
            raise Refusal(
                "not_configured", "Nothing is followed. Pass --sport NFL, say, or --market-id."
            )
        if followed_sports(context) and (configured_feeds(context.settings) or not books):
            _announce_odds(context)
        if books:
            say(f"Recording order books: {', '.join(books)}.", stderr=True)
        odds = Recorder(context, lambda task, outcome: _report(context, task, outcome, as_json))
        beside = [odds.job(), *Watcher(context).jobs()]
        record_books(context, name, stop, lambda text: say(text, stderr=True), beside)


def _follow(
    context: "Context", targets: list[dict[str, Any]], name: str, only: bool, as_json: bool
) -> list[str]:
    """Return what the named recorder of books now follows."""
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.services.collect.fetch import require_feeds
    from oddsdesk.services.recording import following

    follows, missing = [], []
    for target in (each | {"enabled": True} for each in targets):
        if books := following.book_follows(context, following.RecordingRequest.of(target)):
            follows += books
            continue
        require_feeds(context.settings)
        if not (answer := Pipeline(context).call("set_recording", target))["ok"]:
            show(answer, as_json)
        missing += answer["missing"]
    for entry in (*missing, *following.follow_books(context, name, follows)):
        say(f"Missing: {entry['what']}: {entry['why']}", stderr=True)
    if only:
        following.unfollow_other_books(context, name, follows)
    return [follow.value for follow in following.followed_books(context, name)]


def _announce_odds(context: "Context") -> None:
    from oddsdesk.services.collect.fetch import require_feeds
    from oddsdesk.services.collect.following import current_status, followed_sports

    require_feeds(context.settings)
    status = current_status(context)
    budgets = (
        f" {quota['left']} credits are left, {quota['reserved_for_closes']} of them reserved for "
        f"closes; {quota['forecast_spend']} are forecast for the month."
        for feed in status["feeds"]
        if (quota := feed["quota"])
    )
    say(
        f"Recording {', '.join(followed_sports(context))}.{''.join(budgets)}"
        + (
            " Another process is recording; this one takes over when it stops."
            if status["recorder_running"]
            else ""
        ),
        stderr=True,
    )


def _targets(sports: list[str] | None, event_ids: list[str] | None) -> list[dict[str, Any]]:
    return [{"sport": sport} for sport in sports or ()] + [
        {"event_id": each} for each in event_ids or ()
    ]


def _report(context: "Context", task: "Task", outcome: "Fetched | Refusal", as_json: bool) -> None:
    """Print a line for each call, or JSON Lines with `--json`."""
    from oddsdesk.model.time import rfc3339

    entry: dict[str, object] = {
        "at": rfc3339(context.clock()),
        "feed": task.request.feed.key,
        "purpose": task.purpose,
        "sport": task.request.sport,
    }
    if isinstance(outcome, Refusal):
        entry |= {"ok": False, "error": outcome.code, "message": outcome.message}
        result = outcome.message
    else:
        entry |= {"ok": True, "quotes": outcome.quotes, "credits": outcome.credits}
        result = f"{outcome.quotes} quotes for {outcome.credits} credit(s)"
    say(
        json.dumps(entry)
        if as_json
        else f"{entry['at']} {task.purpose} {task.request.sport or ''}: {result}"
    )
