"""Gathers the pages of what is said: the calendar, a live event and a receipt."""

from collections.abc import Mapping
from typing import Any

from oddsdesk.services.mentions.subscribers import event_version
from oddsdesk.surfaces.web.page_request import ROWS, Asked, PageRequest, Values


def calendar(page_request: PageRequest) -> Values:
    asked = page_request.asked_for("status", "cursor")
    return {"events": page_request.ask("get_calendar", limit=ROWS, **asked)}


def live(page_request: PageRequest) -> Values:
    event = page_request.asked_for("event_id")
    version = live_version(page_request)  # First, so that what arrives meanwhile is not missed.
    counts = page_request.ask_all("get_mentions", "markets", **event)
    transcript = page_request.ask(
        "get_transcript", limit=50, newest_first=True, **event, **page_request.asked_for("cursor")
    )
    log, detections = _detections(page_request, event)
    typed = page_request.query.get("receipts", "")
    older_than = int(typed) if typed.isdecimal() and len(typed) < 10 else len(detections)
    first = max(min(older_than, len(detections)) - ROWS, 0)
    return {
        "version": version,
        "name": (transcript.data or {}).get("title") or _venues_title(page_request, counts),
        "counts": counts,
        "transcript": transcript,
        "phrase": _one_phrase(page_request),
        "log": log,
        "detections": detections[first:older_than][::-1],
        "detection_count": len(detections),
        "older": str(first) if first else None,
        "retracted": _retracted(detections),
    }


def _one_phrase(page_request: PageRequest) -> Asked | None:
    if not (named := page_request.asked_for("phrase") or page_request.asked_for("market_id")):
        return None
    event = page_request.asked_for("event_id") if "phrase" in named else {}
    cursor = page_request.query.get("mentions")
    return page_request.ask("get_mentions", limit=ROWS, cursor=cursor, **event, **named)


def _venues_title(page_request: PageRequest, counts: Asked) -> str | None:
    ids = [row["market_id"] for row in (counts.data or {}).get("markets", ()) if row["market_id"]]
    market = page_request.ask("get_market_context", market_id=ids[0]).data if ids else None
    return market["event"]["title"] if market and market["event"] else None


def _detections(page_request: PageRequest, event: Mapping[str, str]) -> tuple[Asked, list[Any]]:
    """Return the last page of the log, and every mention or retraction in it, oldest first."""
    rows, last = [], page_request.ask("watch_event", limit=100, wait_seconds=0, **event)
    while last.ok:
        rows += [row for row in last.data["detections"] if row["phrase"]]
        if not last.data["has_more"]:
            break
        last = page_request.ask(
            "watch_event", **{**last.arguments, "cursor": last.data["next_cursor"]}
        )
    return last, rows


def _retracted(detections: list[Any]) -> set[str]:
    """Return the receipts whose last entry in the log takes them back."""
    last = {row["receipt_id"]: row["type"] for row in detections if row["receipt_id"]}
    return {receipt for receipt, kind in last.items() if kind == "phrase_retracted"}


def live_version(page_request: PageRequest) -> str:
    """Return text that changes when the page would. Asking costs no credit."""
    return event_version(page_request.context_for("mentions"), page_request.text("event_id"))


def receipt(page_request: PageRequest) -> Values:
    return {"checked": page_request.ask("verify_receipt", **page_request.asked_for("receipt"))}
