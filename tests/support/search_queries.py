"""The private catalogue of real markets, and everyday queries with model-made labels."""

import json
import re
from pathlib import Path

from oddsdesk import Desk
from oddsdesk.model.time import parse_instant
from tests.support.paths import PRIVATE_DATA

SEEN_AT = "2026-01-10T11:00:00Z"
FOLDER = PRIVATE_DATA / "search"
_OTHER_FILES = (
    "kalshi/legacy/series_list.json",
    "kalshi/current/events_nfl_games.json",
    "kalshi/current/events_sports_nested.json.gz",
    "kalshi/current/markets_eth_ranges.json",
    "polymarket/gamma/markets_200_open.json.gz",
    "polymarket/gamma/events_nba_50.json.gz",
)


def open_desk(home):
    return Desk(home, clock=lambda: parse_instant(SEEN_AT))


def import_catalogue(desk):
    for path in (*sorted(FOLDER.glob("*.gz")), *(PRIVATE_DATA / name for name in _OTHER_FILES)):
        report = desk.import_file(path, captured_at=SEEN_AT)
        assert report["ok"], report


def own_queries(*, held_out):
    """Half are held out, by their hash. No word or weight may be fitted to those.

    `right` has the start of each right market's ticker or condition id.
    """
    rows = _rows(Path(__file__).with_suffix(".jsonl"))
    return [row for row in rows if row["held_out"] == held_out]


def private_queries():
    return _rows(FOLDER / "queries.jsonl")


def misses(desk, queries):
    """Return the queries that have no right market in their first three rows."""
    return [
        query["query"]
        for query in queries
        if not any(
            _is_right(query, row)
            for row in desk.call("search_markets", query=query["query"])["data"][:3]
        )
    ]


def _is_right(query, row):
    if "right" in query:
        return row["market_id"].partition(":")[2].startswith(tuple(query["right"].split()))
    texts = (row["title"], row["label"] or "")
    return any(re.search(query["title_or_label"], text, re.IGNORECASE) for text in texts)


def _rows(path):
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
