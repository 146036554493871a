"""Looks for prices, edges, moves and arbitrages, through the tools that list them."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from oddsdesk.model.alerts import Alert, Target
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.sources import source_title
from oddsdesk.model.time import SECOND, parse_instant, rfc3339
from oddsdesk.model.titles import bet_title
from oddsdesk.pricing.screening import STALE_AFTER
from oddsdesk.services.alerts.looks import Find, Look
from oddsdesk.services.answers import MAX_LIMIT, Answer
from oddsdesk.services.board.board import BoardQuery, get_board
from oddsdesk.services.context import Context
from oddsdesk.services.display import Display, display_for, game_title
from oddsdesk.services.lookup import find_event
from oddsdesk.services.profile import read_profile
from oddsdesk.services.scans.arbitrage import ArbitrageQuery, find_arbitrage
from oddsdesk.services.scans.edges import EdgesQuery, find_edges
from oddsdesk.services.scans.moves import MovesQuery, find_moves
from oddsdesk.services.scans.old_prices import OLD_PRICES

Row = Mapping[str, Any]

_ODDS_MARGIN, _EDGE_MARGIN, _RETURN_MARGIN = 0.02, 1.0, 0.5
_JUST_NOW = 30 * SECOND
_AT_ANY_AGE = 86_400
_DOUBTS = ("stale", "suspect", "untimed")
_NO_PRICES = "No current price is held for this."


class _Scan(NamedTuple):
    run: Callable[[float, bool], Answer[Any]]
    """Lists the rows from a level. The flag lets old prices in."""
    level: float
    margin: float
    key: Callable[[Row], object]
    text: Callable[[Row], str]


def look_at_games(context: Context, alert: Alert) -> Look:
    target = alert.target
    try:
        if target.kind == "price":
            return _look_at_board(context, target)
        scan = _scan_for(context, target)
        answer = scan.run(scan.level, False)
        finds = [
            _find(repr(scan.key(row)), scan.text(row), row, answer)
            for row in answer.data
            if _is_firm(row)
        ]
        if target.kind == "edge" and any(find.key not in alert.met for find in finds):
            finds = _as_they_arrived(context, target, answer, finds)
        # A price that has only grown old has not cleared, or each slow poll would fire it again.
        wide = scan.run(scan.level - scan.margin, True) if alert.met else None
        is_whole = wide is not None and not wide.page
        near = {repr(scan.key(row)) for row in wide.data} if wide and is_whole else None
    except Refusal as refusal:
        if refusal.code == "internal":
            raise
        return Look(blind=refusal.message, is_over=_has_begun(context, target))
    if not finds and (old := [it for it in answer.missing if it.get("reason") == OLD_PRICES]):
        return Look(near=near, blind=f"There are no {old[0]['what']}. {old[0]['why']}")
    if finds or answer.meta.get("events_searched") or answer.meta.get("pairs_searched"):
        return Look(finds, near)
    return Look(blind=_NO_PRICES, is_over=_has_begun(context, target))


def _as_they_arrived(
    context: Context, target: Target, answer: Answer[Any], finds: list[Find]
) -> list[Find]:
    """Keep the edges that stood when their prices came, and not only since rivals grew stale."""
    arrived_at = max((seen.at for seen in answer.evidence), default=0)
    if context.clock() - arrived_at <= _JUST_NOW:
        return finds
    scan = _scan_for(context, target, rfc3339(arrived_at))
    then = {repr(scan.key(row)) for row in scan.run(scan.level, False).data}
    return [find for find in finds if find.key in then]


def _has_begun(context: Context, target: Target) -> bool:
    with context.store.read() as db, suppress(Refusal):
        return (
            bool(target.event_id)
            and find_event(db, target.event_id or "", context.clock()).begins_by <= context.clock()
        )
    return False


def _scan_for(context: Context, target: Target, as_of: str | None = None) -> _Scan:
    profile, display = read_profile(context), display_for(context)
    asked = {"sport": target.sport, "event_id": target.event_id, "market_type": target.market_type}
    shared: dict[str, object] = {
        **asked,
        "sources": list(target.sources or profile.my_sources or ()) or None,
        "limit": MAX_LIMIT,
        "as_of": as_of,
    }

    def offers(level_name: str, level: float, is_wide: bool) -> dict[str, object]:
        return shared | {
            level_name: level,
            "stake": profile.stake,
            "max_age_seconds": _AT_ANY_AGE if is_wide else None,
        }

    def bet(row: Row) -> tuple[object, ...]:
        return row["event_id"], row["market_type"], row["subject"], row["outcome"]

    if target.kind == "edge":
        more = {"reference": list(profile.reference or ()) or None, "min_odds": target.min_odds}
        return _Scan(
            lambda *how: find_edges(context, EdgesQuery.of(offers("min_edge_pct", *how) | more)),
            target.min_edge_pct or 0,
            _EDGE_MARGIN,
            lambda row: (*bet(row), row["line"], row["source"]),
            partial(_edge_text, display),
        )
    if target.kind == "arbitrage":
        return _Scan(
            lambda *how: find_arbitrage(
                context, ArbitrageQuery.of(offers("min_return_pct", *how) | {"kind": "arbitrage"})
            ),
            target.min_return_pct or 0,
            _RETURN_MARGIN,
            lambda row: (
                row["event_id"] or row["event"],
                row["subject"],
                sorted(repr((it["market_type"], it["outcome"], it["line"])) for it in row["legs"]),
            ),
            partial(_arbitrage_text, display),
        )
    start = rfc3339(context.clock() - (target.within_seconds or 0) * SECOND)
    return _Scan(
        lambda level, _: find_moves(
            context, MovesQuery.of(shared | {"start": start, "min_move": max(level, 0.01)})
        ),
        target.min_move or 0,
        (target.min_move or 0) / 2,
        bet,
        lambda row: (
            f"{game_title(row)}. {bet_title(row)} moved from {row['probability_then']:.1%} to "
            f"{row['probability_now']:.1%}."
        ),
    )


def board_of(context: Context, target: Target) -> Answer[Any]:
    profile = read_profile(context)
    named = {
        name: getattr(target, name)
        for name in ("event_id", "market_type", "outcome", "line", "subject")
    }
    sources = list(target.sources or profile.my_sources or ()) or None
    return get_board(
        context,
        BoardQuery.of(named | {"sources": sources, "stake": profile.stake, "limit": MAX_LIMIT}),
    )


def _look_at_board(context: Context, target: Target) -> Look:
    answer, display, level = board_of(context, target), display_for(context), target.min_odds or 0
    board = answer.data
    if parse_instant(board["starts_at"]) <= context.clock():
        return Look(is_over=True)
    priced = [
        (offer, outcome)
        for outcome in board["outcomes"]
        for offer in outcome["offers"]
        if outcome["name"] == target.outcome and offer["odds"]
    ]
    if not (firm := [pair for pair in priced if _is_firm(pair[0])]):
        return Look(blind=_NO_PRICES)
    offer, outcome = max(firm, key=lambda pair: pair[0]["odds"])
    row = {
        name: board[name] for name in ("event_id", "sport", "starts_at", "market_type", "subject")
    }
    row |= {"event": board["name"], "outcome": outcome["name"], "line": outcome["line"], **offer}
    row |= {"fair_odds": outcome["fair_odds"], "reference": board["reference"]}
    text = (
        f"{game_title(row)}. {bet_title(row)} is {display.odds(offer['odds'])} at "
        f"{source_title(offer['source'])}."
    )
    is_near = any(each["odds"] > level * (1 - _ODDS_MARGIN) for each, _ in priced)
    finds = [_find("price", text, row, answer)] if offer["odds"] >= level else []
    return Look(finds, {"price"} if is_near else set())


def _is_firm(row: Row) -> bool:
    parts: Iterable[Row] = (row, *row.get("legs", ()))
    is_old = any(
        part.get("age_seconds", 0) is None or part.get("age_seconds", 0) * SECOND > STALE_AFTER
        for part in parts
    )
    return not is_old and not any(each["code"].startswith(_DOUBTS) for each in row["caveats"])


def _find(key: str, text: str, row: Row, answer: Answer[Any]) -> Find:
    parts = [row, *row.get("legs", ()), *row.get("behind", ())]
    sources = {
        *row.get("reference", ()),
        *row.get("moved_first", ()),
        *(it["source"] for it in parts if "source" in it),
    }
    return Find(key, text, row, sources, {seen.feed for seen in answer.evidence})


def _edge_text(display: Display, row: Row) -> str:
    return (
        f"{game_title(row)}. {bet_title(row)} is {display.odds(row['odds'])} at "
        f"{source_title(row['source'])}, "
        f"{row['edge_pct']:+.1f}% against a fair {display.odds(row['fair_odds'])}."
    )


def _arbitrage_text(display: Display, row: Row) -> str:
    def title(leg: Row) -> str:
        if leg["market_type"]:
            return bet_title({**row, **leg})
        return f"{leg.get('title', '')} {leg['outcome']}".strip()

    legs = (
        f"{'lay ' * (it['side'] == 'lay')}{title(it)} is {display.odds(it['odds'])} at "
        f"{source_title(it['source'])}"
        for it in row["legs"]
    )
    return f"{game_title(row)}. {'; '.join(legs)}. That returns {row['return_pct']:+.1f}% at worst."
