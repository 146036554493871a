"""The model-labelled pairs of the private data, as the venues' payloads, and their score."""

import hashlib
import json
from typing import NamedTuple

from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.paths import PRIVATE_DATA

PAIRS = PRIVATE_DATA / "matching" / "pairs.jsonl"
MATCHES = ("same", "inverse")
SEEN_AT = "2026-07-01T00:00:00Z"


class Score(NamedTuple):
    pairs: int
    matches: int
    claimed: int
    right: int
    reversed: int

    @property
    def precision(self):
        return self.right / self.claimed

    @property
    def recall(self):
        return self.right / self.matches


def pairs(*, held_out):
    """A third of the events, chosen by their hash, is held out. No rule may be fitted to it."""
    rows = map(json.loads, PAIRS.read_text(encoding="utf-8").splitlines())
    return [
        row
        for row in rows
        if (int(hashlib.sha256(row["event"].encode()).hexdigest(), 16) % 3 == 0) == held_out
    ]


def relations(desk, folder, rows):
    """Imports both sides of each pair with no more than the row holds, and asks the desk."""
    at_kalshi = {row["kalshi"]["ticker"]: _kalshi(row) for row in rows}
    at_polymarket = {_name(row): _polymarket(row) for row in rows}
    for markets in ({"markets": list(at_kalshi.values())}, list(at_polymarket.values())):
        path = folder / "markets.json"
        path.write_text(json.dumps(markets))
        report = desk.import_file(path, captured_at=SEEN_AT)
        assert report["data"]["refused_rows"] == [], report
    answers = (
        desk.call(
            "compare_venues",
            market_id=f"kalshi:{row['kalshi']['ticker']}",
            other_id=p.market_id(_name(row)),
        )
        for row in rows
    )
    return [answer["data"][0] for answer in answers]


def score(rows, said):
    both = [(row["label"], relation) for row, relation in zip(rows, said, strict=True)]
    return Score(
        pairs=len(both),
        matches=sum(label in MATCHES for label, _ in both),
        claimed=sum(relation in MATCHES for _, relation in both),
        right=sum(label == relation and label in MATCHES for label, relation in both),
        reversed=sum({label, relation} == set(MATCHES) for label, relation in both),
    )


def _name(row):
    return f"{row['polymarket']['id']} {row['polymarket']['question']}"


def _kalshi(row):
    market = row["kalshi"]
    stated = {"title": market["title"], "close_time": market["close_time"]}
    return k.market(
        market["ticker"],
        market["subtitle"],
        event_ticker=row["event"],
        rules_primary=market["rules"],
        **stated,
    )


def _polymarket(row):
    market = row["polymarket"]
    made = p.market(_name(row), market["question"], market["outcomes"] or ("Yes", "No"))
    stated = {"description": market["description"], "endDate": market["end_date"]}
    return made | stated | {"slug": market["slug"] or ""}
