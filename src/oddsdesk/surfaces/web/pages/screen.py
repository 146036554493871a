"""Gathers the odds screen and the list of games."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from oddsdesk.model.sources import source_of, source_title
from oddsdesk.services.answers import MAX_LIMIT
from oddsdesk.services.profile import read_profile
from oddsdesk.surfaces.web.page_request import ROWS, Asked, PageRequest, Values
from oddsdesk.surfaces.web.pages.days import chosen_day, day_in, starting_on, today


def screen(page_request: PageRequest) -> Values:
    sports, day = page_request.ask_all("list_sports"), chosen_day(page_request)
    prices, latest = _prices(page_request, day), None
    if prices.ok and not prices.meta["market_types"] and not day:
        latest = _latest_day(page_request)
        prices = _prices(page_request, latest) if latest else prices
    shown, first = day or latest, today(page_request)
    profile = read_profile(page_request.visitor.context)
    days = [("Today", first), ("Tomorrow", first + timedelta(1))]
    return {
        "prices": prices,
        "sports": sports,
        "columns": _columns(prices.data or ()),
        "cells_of": _cells,
        "is_new": sports.ok
        and not prices.data
        and not any(row["event_count"] for row in sports.data),
        "is_unasked": not (profile.timezone or profile.odds_format),
        "day": shown,
        "is_latest": bool(latest),
        "days": [("Upcoming", ""), *((name, str(its)) for name, its in days)],
    }


def _prices(page_request: PageRequest, day: date | None) -> Asked:
    return page_request.ask_at(
        "stake",
        None,
        "get_screen" if page_request.may_use("get_screen") else "get_books_screen",
        limit=MAX_LIMIT,
        include_started=bool(day),
        **starting_on(page_request, day),
        **page_request.asked_for("sport", "market_type", "sources", "cursor"),
    )


def _latest_day(page_request: PageRequest) -> date | None:
    """Return the day of the last game that has begun, for a desk that holds none to come."""
    past = page_request.ask("list_events", starts_before="now", **page_request.asked_for("sport"))
    starts = [row["starts_at"] for row in past.data or () if row["starts_at"] and row["sport"]]
    return (
        date.fromisoformat(page_request.display.time(max(starts), "%Y-%m-%d")) if starts else None
    )


def _columns(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the sources with a price, in an order that an update does not change."""
    sources = {
        offer["source"]
        for row in rows
        for offers in (row["other_lines"], *(each["offers"] for each in row["outcomes"]))
        for offer in offers
    }
    return sorted(
        sources, key=lambda it: (source_of(it).kind != "venue", source_title(it).lower(), it)
    )


def _cells(row: Mapping[str, Any], outcome: Mapping[str, Any]) -> dict[str, object]:
    """Return each source's best offer on an outcome or, failing that, its price at another line."""
    elsewhere = (it for it in row["other_lines"] if it["outcome"] == outcome["name"])
    return {offer["source"]: offer for offer in (*elsewhere, *reversed(outcome["offers"]))}


def games(page_request: PageRequest) -> Values:
    named, words = day_in(page_request.query.get("query", ""), today(page_request))
    day = named or chosen_day(page_request)
    events = page_request.ask(
        "list_events",
        limit=ROWS,
        query=words,
        **starting_on(page_request, day),
        **page_request.asked_for("sport", "status", "cursor"),
    )
    return {"events": events, "day": day, "sports": page_request.ask_all("list_sports")}
