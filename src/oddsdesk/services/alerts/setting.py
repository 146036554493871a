"""`set_alert` sets an alert, changes one, or turns it off."""

import secrets
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace
from pydantic import Field

from oddsdesk.model.alerts import Alert, AlertKind, Target
from oddsdesk.model.names import tidy
from oddsdesk.model.quotes import SIDES
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import MINUTE, system_clock
from oddsdesk.services.alerts.contracts import LONGEST_WINDOW_SECONDS
from oddsdesk.services.alerts.delivery import delivery_notes, destinations
from oddsdesk.services.alerts.reading import NEEDS_A_SERVER, AlertRow, alert_row, is_looked_at
from oddsdesk.services.alerts.recordings import Watching, start_recording_for, stop_recording_for
from oddsdesk.services.alerts.scans import board_of
from oddsdesk.services.alerts.watcher import QUICK_JOB, SLOW_JOB
from oddsdesk.services.answers import Answer, AnyCase, Arguments, Names, Text, Time
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import find_event, find_sport, outcome_name
from oddsdesk.services.markets.finding import find_market, find_outcome, has_listing
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions.log import latest_position, watchable
from oddsdesk.services.odds import arguments, choosing
from oddsdesk.services.odds.source_names import check_source_names

MAX_ALERTS, MAX_SCANS = 1000, 50

_OF_A_SCAN = {"sport", "event_id", "market_type", "sources"}
_TAKES: dict[tuple[AlertKind, bool], set[str]] = {
    ("price", True): {"market_id", "outcome", "price_below", "price_above"},
    ("price", False): {
        "event_id",
        "market_type",
        "outcome",
        "line",
        "subject",
        "sources",
        "min_odds",
    },
    ("edge", False): {*_OF_A_SCAN, "min_edge_pct", "min_odds"},
    ("arbitrage", False): {*_OF_A_SCAN, "min_return_pct"},
    ("move", False): {*_OF_A_SCAN, "min_move", "within_seconds"},
    ("move", True): {"market_id", "outcome", "min_move", "within_seconds"},
    ("phrase", False): {"event_id", "phrase"},
    ("phrase", True): {"market_id", "event_id"},
}
"""The arguments of each kind, with a market_id and without."""
_USUAL: dict[AlertKind, dict[str, float]] = {
    "edge": {"min_edge_pct": 2},
    "arbitrage": {"min_return_pct": 0},
    "move": {"min_move": 3, "within_seconds": 3600},
}


class AlertRequest(Arguments):
    kind: Annotated[AlertKind | None, AnyCase] = None
    market_id: Text | None = None
    event_id: Text | None = None
    sport: Text | None = None
    market_type: Text | None = None
    outcome: Text | None = None
    line: float | None = Field(None, ge=-(10**6), le=10**6)
    subject: Text | None = None
    sources: Names | None = None
    phrase: Text | None = None
    price_below: float | None = Field(None, gt=0, lt=1, description="A contract's ask.")
    price_above: float | None = Field(None, gt=0, lt=1, description="Its bid.")
    min_odds: arguments.Odds | None = Field(None, description="A price alert's level on a game.")
    min_edge_pct: float | None = Field(None, ge=0, le=10**5)
    min_return_pct: float | None = Field(None, ge=0, le=1000)
    min_move: float | None = Field(None, ge=0.1, le=100, description="Points of probability.")
    within_seconds: int | None = Field(None, ge=1, le=LONGEST_WINDOW_SECONDS)
    repeat: bool = Field(True, description="Again after it has cleared.")
    expires_at: Time | None = None
    note: Text | None = None
    alert_id: Text | None = Field(None, description="To change.")
    enabled: bool = True
    odds_format: arguments.Format = "decimal"


class SetAlert(AlertRow):
    notices_within_seconds: float | None
    needs: str | None
    """What must keep running, unless `why_blind` says so already."""
    destinations: list[str]


def set_alert(context: Context, request: AlertRequest) -> Answer[SetAlert]:
    session, now = VenueSession(context), context.clock()
    with context.store.read() as db:
        held = db.alerts.get(request.alert_id) if request.alert_id else None
    if request.alert_id and held is None:
        raise Refusal("not_found", "No alert has this id. watch_alerts lists them.")
    if request.expires_at is not None and request.expires_at <= now:
        raise Refusal("invalid_argument", "expires_at has passed.")
    stated = {
        name: getattr(request, name)
        for name in request.model_fields_set & {*Target.__struct_fields__}
    }
    if request.min_odds:
        stated["min_odds"] = request.min_odds.as_decimal(request.odds_format)
    target = (
        held.target
        if held and not stated
        else _target(session, (msgspec.to_builtins(held.target) if held else {}) | stated)
    )
    alert = Alert(
        held.alert_id if held else f"alert_{secrets.token_hex(6)}", context.namespace, target, now
    )
    watching = Watching(None, [])
    if request.enabled:
        _require_room(context, alert)
        watching = start_recording_for(context, target)
    position = latest_position(context) if target.kind == "phrase" else 0
    with context.store.write() as db:
        held = held and db.alerts.get(held.alert_id)
        is_unchanged = held and held.target == target and held.status == "watching"
        alert = _with_choices(
            held if held and is_unchanged else replace(alert, position=position), held, request, now
        )
        alert = replace(
            alert,
            key_id=context.key and context.key.id,
            started=watching.started,
            looked_at=system_clock(),
            created_at=now,
        )
        db.alerts.put(alert)
        db.alerts.drop_long_ended()
        if held:
            stop_recording_for(db, held)
        row, notes = (
            alert_row(alert, now, is_looked_at=is_looked_at(context, db)),
            delivery_notes(context, db),
        )
    for job in (QUICK_JOB, SLOW_JOB):
        context.jobs.wake(job)
    data = SetAlert(
        **row,
        notices_within_seconds=watching.within_seconds,
        needs=None if row["why_blind"] == NEEDS_A_SERVER else NEEDS_A_SERVER,
        destinations=["watch_alerts", *destinations(context)],
    )
    return Answer(data, now, [*session.missing, *watching.missing, *notes])


def _with_choices(alert: Alert, held: Alert | None, request: AlertRequest, now: int) -> Alert:
    if held:
        kept = held.expires_at if (held.expires_at or 0) > now else None
        alert = replace(
            alert,
            repeat=held.repeat,
            note=held.note,
            expires_at=kept,
            fired_count=held.fired_count,
            fired_at=held.fired_at,
        )
    return replace(
        alert,
        status="watching" if request.enabled else "off",
        repeat=request.repeat if "repeat" in request.model_fields_set else alert.repeat,
        note=tidy(request.note) if request.note else alert.note,
        expires_at=request.expires_at or alert.expires_at,
    )


def _require_room(context: Context, alert: Alert) -> None:
    with context.store.read() as db:
        others = [
            it.target
            for it in db.alerts.all()
            if it.status == "watching" and it.alert_id != alert.alert_id
        ]
    scans = sum(not it.market_id for it in others)
    if len(others) >= MAX_ALERTS or (not alert.target.market_id and scans >= MAX_SCANS):
        raise Refusal(
            "rate_limited",
            f"A namespace may have {MAX_ALERTS:,} alerts, of which {MAX_SCANS} may be without a "
            "market_id. Turn one off with its alert_id and enabled=false.",
        )


def _target(session: VenueSession, stated: dict[str, Any]) -> Target:
    if (kind := stated.pop("kind", None)) is None:
        raise Refusal("invalid_argument", "Give a kind: price, edge, move, arbitrage or phrase.")
    takes = _TAKES.get((kind, "market_id" in stated)) or _TAKES[kind, False]
    if wrong := stated.keys() - takes:
        raise Refusal(
            "invalid_argument",
            f"This {kind} alert takes {', '.join(sorted(takes))}, and no "
            f"{', '.join(sorted(wrong))}.",
        )
    target = msgspec.convert({"kind": kind, **_USUAL.get(kind, {}), **stated}, Target)
    if target.market_id:
        return _on_a_market(session, target)
    context = session.context
    if kind == "phrase":
        if not target.event_id:
            raise Refusal("invalid_argument", "Name a market_id, or an event_id from get_calendar.")
        return replace(target, event_id=watchable(context, target.event_id).event_id)
    with context.store.read() as db:
        held = {totals.source for totals in db.captures.source_totals()}
        check_source_names(db, held, sources=list(target.sources or ()), reference=None)
        target = replace(
            target,
            sport=target.sport and find_sport(db, target.sport, context.clock()),
            event_id=target.event_id and find_event(db, target.event_id, context.clock()).event_id,
        )
    return _on_a_bet(context, target) if kind == "price" else target


def _on_a_market(session: VenueSession, target: Target) -> Target:
    listed = find_market(session, target.market_id or "", 10 * MINUTE)
    contract = listed.contract
    if contract.has_ended or not has_listing(session.context, contract):
        raise Refusal(
            "invalid_argument", f"The market is {contract.status}, so there is nothing to watch."
        )
    if target.kind == "phrase":
        subject = watchable(session.context, contract.event_id or "")
        return replace(target, market_id=contract.market_id, event_id=subject.event_id)
    if target.kind == "price" and not (target.price_below or target.price_above):
        raise Refusal("invalid_argument", "Give price_below or price_above.")
    outcome = contract.outcomes[find_outcome(contract, target.outcome)]
    return replace(target, market_id=contract.market_id, outcome=outcome)


def _on_a_bet(context: Context, target: Target) -> Target:
    """Fix the outcome and the line, so that a line that moves is never taken for a better price."""
    if not (target.event_id and target.outcome and target.min_odds):
        raise Refusal(
            "invalid_argument",
            "Give a market_id with price_below or price_above, or else an event_id, an "
            "outcome and min_odds.",
        )
    board = board_of(context, target).data
    with context.store.read() as db:
        game = find_event(db, target.event_id, context.clock())
    names = {it["name"]: it for it in board["outcomes"]}
    sides = {outcome_name(game, side): side for side in SIDES}
    side = choosing.find_outcome(game, [sides.get(name, name) for name in names], target.outcome)
    outcome = names[outcome_name(game, side or "")]
    return replace(
        target,
        market_type=board["market_type"],
        subject=board["subject"],
        outcome=outcome["name"],
        line=outcome["line"],
    )
