"""Reads Kalshi's trades and markets from Jon Becker's prediction-market-analysis, in cents."""

from oddsdesk.model.research import sql_text
from oddsdesk.model.time import rfc3339
from oddsdesk.venues.archives import Archive, Choice, Row, instant
from oddsdesk.venues.kalshi.ids import KALSHI

_PRICES = ("yes_bid", "yes_ask", "last_price")
_TIMES = ("open_time", "close_time")


def _chosen(choice: Choice) -> str:
    """An event's or a series' ticker begins those of its markets."""
    begun = (f"starts_with(ticker, {sql_text(f'{key}-')})" for key in choice.keys)
    return " OR ".join([choice.among("ticker"), *begun])


def _trades(choice: Choice) -> str:
    return f"""
        SELECT ticker AS key, {instant("created_time")} AS "at", trade_id,
            CAST(CAST(yes_price AS DOUBLE) * 10000 AS BIGINT) AS price,
            CAST(CAST("count" AS DOUBLE) * 1000000 AS BIGINT) AS size,
            CASE lower(taker_side) WHEN 'yes' THEN true WHEN 'no' THEN false END AS taker_bought
        FROM saved WHERE {_chosen(choice)}"""


def _markets(choice: Choice) -> str:
    numbers = ", ".join(f"CAST({it} AS DOUBLE) AS {it}" for it in (*_PRICES, "volume"))
    times = ", ".join(f"{instant(name)} AS {name}" for name in _TIMES)
    return f"""
        SELECT ticker AS key, {instant("_fetched_at")} AS "at", event_ticker, title, yes_sub_title,
            status, result, {numbers}, {times}
        FROM saved WHERE {_chosen(choice)}"""


def _response(rows: list[Row]) -> object:
    markets = [
        {name: row[name] or "" for name in ("event_ticker", "title", "yes_sub_title", "result")}
        | {"ticker": row["key"], "status": "active" if row["status"] == "open" else row["status"]}
        | {f"{name}_dollars": f"{(row[name] or 0) / 100:.4f}" for name in _PRICES}
        | {name: rfc3339(row[name]) for name in _TIMES if row[name]}
        | {"volume_fp": f"{row['volume'] or 0:.2f}"}
        for row in rows
    ]
    return {"markets": markets}


_TITLE = "prediction-market-analysis"
ARCHIVES = (
    Archive(
        _TITLE,
        KALSHI,
        {"trade_id", "ticker", "count", "yes_price", "taker_side", "created_time"},
        _trades,
    ),
    Archive(
        _TITLE,
        KALSHI,
        {"ticker", "event_ticker", "yes_sub_title", "yes_bid", "result", "_fetched_at"},
        _markets,
        response=_response,
    ),
)
