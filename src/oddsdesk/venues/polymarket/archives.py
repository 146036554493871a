"""Reads Polymarket's public archives: pmxt, poly_data and prediction-market-analysis."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import msgspec

from oddsdesk.model.research import sql_text
from oddsdesk.model.responses import Unreadable
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.venues.archives import Archive, Choice, Row, instant
from oddsdesk.venues.polymarket.ids import POLYMARKET

# Each match is logged for its makers, and once more with an exchange's contract as the taker.
_EXCHANGES = (
    "0x4bfb41d5b3570defd03c39a9a4d8de6bd8b8982e",
    "0xc5d563a36ae78145c45a50134d48a1215220f80a",
    "0xe111180000d2663c0091e4f400237545b87b996b",
    "0xe2222d279d744050d28e00520010520000310f59",
)
_IS_NO_REPEAT = f"lower(taker) NOT IN ({', '.join(map(sql_text, _EXCHANGES))})"


def _in_first_outcome(trades: str) -> str:
    return f"""
        SELECT key, "at", trade_id, CAST(size * 1000000 AS BIGINT) AS size,
            CAST(if(is_first, price, 1 - price) * 1000000 AS BIGINT) AS price,
            is_first = is_buy AS taker_bought
        FROM ({trades})"""


def _poly_data(choice: Choice) -> str:
    """Its `market_id` is a condition, or else Gamma's number, which its own markets explain."""
    with choice.path.open("rb") as file:
        cells = (line.split(b",")[1:2] for line in file.readlines(65_536)[1:])
        is_numbered = any(cell.isdigit() for its in cells for cell in its)
    key, joined = "lower(market_id)", ""
    if is_numbered:
        key = "condition"
        columns = "id AS market_id, lower(COLUMNS('(?i)^condition_?id$')) AS condition"
        markets = choice.beside("markets", "markets.csv", "data/markets.csv")
        joined = f"JOIN (SELECT DISTINCT {columns} FROM {markets}) USING (market_id)"
    return _in_first_outcome(f"""
        SELECT {key} AS key, {instant('"timestamp"')} AS "at", transactionHash AS trade_id,
            CAST(token_amount AS DOUBLE) AS size, CAST(price AS DOUBLE) AS price,
            nonusdc_side = 'token1' AS is_first, upper(taker_direction) = 'BUY' AS is_buy
        FROM saved {joined} WHERE {_IS_NO_REPEAT} AND {choice.among(key)}""")


def _fills(choice: Choice) -> str:
    """A fill names only its assets, of which 0 is the dollar, and its block in place of a time."""
    assets = [
        f"({sql_text(asset)}, {sql_text(contract.key)}, {at == 0})"
        for contract in choice.contracts
        for at, asset in enumerate(contract.assets)
    ]
    if not assets:
        raise Unreadable(
            "names only assets, so it needs --market-id for markets whose listings are held. "
            "Import the archive's markets first, or run `oddsdesk sync`"
        )
    blocks = choice.beside("blocks", "blocks/*.parquet", "blocks*.parquet")
    return _in_first_outcome(f"""
        SELECT key, {instant('blocks."timestamp"')} AS "at", is_first, is_buy,
            transaction_hash || ':' || log_index AS trade_id,
            if(is_buy, given, taken) / 1000000 AS size,
            if(is_buy, taken / given, given / taken) AS price
        FROM (
            SELECT *, CAST(taker_asset_id AS VARCHAR) = '0' AS is_buy,
                CAST(if(is_buy, maker_asset_id, taker_asset_id) AS VARCHAR) AS asset,
                CAST(maker_amount AS DOUBLE) AS given, CAST(taker_amount AS DOUBLE) AS taken
            FROM saved WHERE {_IS_NO_REPEAT}
        ) JOIN (VALUES {", ".join(assets)}) AS assets(asset, key, is_first) USING (asset)
        LEFT JOIN {blocks} AS blocks USING (block_number)""")


def _markets(choice: Choice) -> str:
    return f"""
        SELECT lower(condition_id) AS key, {instant("_fetched_at")} AS "at",
            {instant("end_date")} AS ends_at, CAST(volume AS DOUBLE) AS volume,
            COLUMNS('^(id|question|slug|outcomes|outcome_prices|clob_token_ids|active|closed)$')
        FROM saved WHERE {choice.among("key")} OR {choice.among("slug")}"""


def _response(rows: list[Row]) -> object:
    def market(row: Row) -> Row:
        prices = row["outcome_prices"] or "[]"
        is_paid = row["closed"] and {"0", "1"} == set(
            prices.replace('"', "").strip("[]").split(", ")
        )
        return {name: row[name] for name in ("id", "question", "slug", "active", "closed")} | {
            "conditionId": row["key"],
            "outcomes": row["outcomes"],
            "outcomePrices": prices,
            "clobTokenIds": row.get("clob_token_ids"),
            "volumeNum": row["volume"],
            "endDate": row["ends_at"] and rfc3339(row["ends_at"]),
            "umaResolutionStatus": "resolved" if is_paid else None,
        }

    return list(map(market, rows))


def _pmxt(choice: Choice) -> str:
    keys = ", ".join(f"CAST({sql_text(key)} AS BLOB)" for key in choice.keys)
    return f"""
        SELECT CAST(market AS VARCHAR) AS key, {instant("timestamp_received")} AS "at",
            row_number() OVER () AS place, event_type, asset_id, bids, asks, side,
            CAST(COLUMNS('^(price|size|transaction_hash|new_tick_size)$') AS VARCHAR)
        FROM saved WHERE {f"market IN ({keys})" if keys else "true"}"""


def _frames(rows: Iterator[Row]) -> Iterator[tuple[Instant, object]]:
    for (at, market, kind), its in groupby(rows, key=itemgetter("at", "key", "event_type")):
        head = {"market": market, "event_type": kind, "timestamp": str(at)}
        events = [{k: v for k, v in row.items() if v is not None} for row in its]
        if kind == "price_change":  # The archive gives each level of one frame a row.
            yield at, head | {"price_changes": events}
            continue
        for event in events:
            sides = {name: _levels(event[name]) for name in ("bids", "asks") if name in event}
            yield at, event | head | sides


def _levels(text: str) -> object:
    try:
        pairs = msgspec.json.decode(text, type=list[tuple[str | float, str | float]])
    except msgspec.DecodeError:
        return text  # The stream's reader refuses the frame, and marks a gap.
    return [{"price": str(price), "size": str(size)} for price, size in pairs]


ARCHIVES = (
    Archive(
        "pmxt",
        POLYMARKET,
        {"timestamp_received", "market", "event_type", "asset_id", "bids", "asks"},
        _pmxt,
        frames=_frames,
    ),
    Archive(
        "poly_data",
        POLYMARKET,
        {"timestamp", "market_id", "nonusdc_side", "taker_direction", "price", "token_amount"},
        _poly_data,
    ),
    Archive(
        "prediction-market-analysis",
        POLYMARKET,
        {"block_number", "log_index", "maker_asset_id", "taker_asset_id", "maker_amount"},
        _fills,
    ),
    Archive(
        "prediction-market-analysis",
        POLYMARKET,
        {"condition_id", "question", "outcome_prices", "_fetched_at"},
        _markets,
        response=_response,
    ),
)
