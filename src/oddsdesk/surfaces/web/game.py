"""Gathers a game's page: its markets, the board of one of them, and how that moved."""

from collections import defaultdict
from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from oddsdesk.model.markets import market_key
from oddsdesk.model.time import HOUR, parse_instant, rfc3339
from oddsdesk.services.display import source_title
from oddsdesk.surfaces.web.charts import ChartPoint, of_contract, over_time, seconds_of
from oddsdesk.surfaces.web.page_request import Asked, PageRequest

_MOST_PAGES = 10
_HOURS = {"6h": 6, "24h": 24, "7d": 168}


def game(page_request: PageRequest) -> Mapping[str, object]:
    event = page_request.asked_for("event_id")
    markets = page_request.ask("list_markets", limit=100, **event, market_type="all")
    types = markets.envelope["meta"]["market_types"] if markets.ok else []
    chosen = market_key(page_request.query.get("market_type") or next(iter(types), ""))
    lines = [row for row in markets.data or () if row["market_type"] == chosen]
    if markets.next_cursor:
        lines = page_request.ask_all("list_markets", **event, market_type=chosen).data or []
    market: dict[str, Any] = {
        **event,
        **page_request.asked_for("line"),
        "main_line": not page_request.query.get("line"),
        "market_type": chosen,
        "subject": page_request.query.get("subject")
        or next((row["subject"] for row in lines), None),
        "outcome": page_request.query.get("runner"),
    }
    board = page_request.ask("get_board", **market, **page_request.asked_for("stake"))
    values = {"board": board, "markets": markets, "types": types, "chosen": chosen, "lines": lines}
    if not board.ok:
        return values
    outliers = page_request.ask_all("find_outliers", **market)
    flagged = {(row["source"], row["outcome"]): row for row in outliers.data or ()}
    values |= {
        "outliers": outliers,
        "offers": {
            row["name"]: [
                _marked(each, flagged.get((each["source"], row["name"]))) for each in row["offers"]
            ]
            for row in board.data["outcomes"]
        },
    }
    if not (outcomes := board.data["outcomes"]):
        return values
    named = (each for each in outcomes if each["name"] == page_request.query.get("outcome"))
    outcome = next(named, outcomes[0])
    values |= {"outcome": outcome["name"], **_at_the_books(page_request, board.data, outcome)}
    return values if values["chart"] else values | _at_the_venues(page_request, board.data, outcome)


def _first_pages(page_request: PageRequest, tool: str, **arguments: object) -> list[Asked]:
    pages = [page_request.ask(tool, limit=100, **arguments)]
    while (cursor := pages[-1].next_cursor) and len(pages) < _MOST_PAGES:
        pages.append(page_request.ask(tool, **pages[0].arguments, cursor=cursor))
    return pages


def _marked(offer: Mapping[str, Any], outlier: object) -> dict[str, object]:
    """Add an offer's outlier, and tell how it settles apart from what limits its price."""
    said = {caveat["text"] for caveat in offer["caveats"]}
    rules = [each for each in offer["differences"] if offer["market_id"] and each not in said]
    limits = [each for each in offer["differences"] if each not in rules]
    return {**offer, "outlier": outlier, "limits": limits, "rules": rules}


def _span(page_request: PageRequest, board: Mapping[str, Any]) -> dict[str, str]:
    now = page_request.visitor.context.clock()
    end = now if board["phase"] == "in_play" else min(now, parse_instant(board["starts_at"]))
    hours = _HOURS.get(page_request.query.get("span", ""))
    return {"end": rfc3339(end)} | ({"start": rfc3339(end - hours * HOUR)} if hours else {})


def _at_the_venues(
    page_request: PageRequest, board: Mapping[str, Any], row: Mapping[str, Any]
) -> dict[str, object]:
    """Chart the contract that each venue's offer buys, for when no book has a history."""
    histories = {
        offer["source"]: page_request.ask(
            "get_market_history",
            market_id=offer["market_id"],
            outcome=offer["buy"],
            **_span(page_request, board),
        )
        for offer in sorted(row["offers"], key=itemgetter("source"))
        if offer["market_id"]
    }
    zone = page_request.display.zone
    return {"histories": [(v, it, of_contract(it.data, zone)) for v, it in histories.items()]}


def _at_the_books(
    page_request: PageRequest, board: Mapping[str, Any], row: Mapping[str, Any]
) -> dict[str, object]:
    """Chart one outcome at each book: its odds or, in a market with lines, its latest line."""
    market = {name: board[name] for name in ("event_id", "market_type", "subject")}
    outcome, span, series = (
        row["name"],
        _span(page_request, board),
        defaultdict[str, list[ChartPoint]](list),
    )
    if "start" in span:
        then = page_request.ask_all("get_odds", **market, as_of=span["start"])
        for quote in then.data or ():
            for each in quote["outcomes"]:
                if each["name"] == outcome and not quote["kept_out"]:
                    series[quote["source"]] = [(seconds_of(span["start"]), _plotted(each))]
    ticks = _first_pages(page_request, "get_ticks", **market, **span, outcome=outcome)
    for tick in (row for page in ticks for row in page.data or ()):
        points, at = series[tick["source"]], seconds_of(tick["at"])
        if tick["odds"] is not None and not tick["kept_out"]:
            if points[-1:] == [(at, None)]:  # A line that moved: one withdrawn, another offered.
                points.pop()
            points.append((at, _plotted(tick)))
        elif points and tick["line"] in (None, points[-1][1]):
            points.append((at, None))
    is_cut = bool(ticks[-1].next_cursor) or not ticks[-1].ok
    if not any(each["line"] is not None for each in board["outcomes"]):
        current = {offer["source"] for each in board["outcomes"] for offer in each["offers"]}
        for source in series.keys() - current:  # It fell silent, so its last price is not held.
            series[source] += [(at, None) for at, _ in series[source][-1:]]
    until = None if is_cut else seconds_of(span["end"])
    titled = {source_title(source): points for source, points in sorted(series.items()) if points}
    chart = over_time(titled, page_request.display.zone, until)
    return {"ticks": ticks[0], "chart": chart, "is_cut": is_cut}


def _plotted(price: Mapping[str, Any]) -> float:
    return float(price["odds"] if price["line"] is None else price["line"])
