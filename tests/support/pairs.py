"""The model-labelled pairs of the private data, as the venues' payloads, and their score."""

import hashlib
import json
from typing import NamedTuple

from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.paths import PRIVATE_DATA

PAIRS = PRIVATE_DATA / "matching" / "pairs.jsonl"
PAIRS_BY_TOPIC = PAIRS.with_name("pairs_2.jsonl")
HELD_OUT_TOPICS = ("companies and ai", "house primaries")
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
    return [
        row
        for row in _rows(PAIRS)
        if (int(hashlib.sha256(row["event"].encode()).hexdigest(), 16) % 3 == 0) == held_out
    ]


def pairs_by_topic(*, held_out):
    """Two of the four topics are held out whole. No rule may be fitted to them."""
    return [row for row in _rows(PAIRS_BY_TOPIC) if (row["topic"] in HELD_OUT_TOPICS) == held_out]


def hold(desk, folder, rows):
    """Imports both sides of each pair with no more than the row holds, as of its day."""
    for seen_at in sorted({row.get("seen_at", SEEN_AT) for row in rows}):
        seen = [row for row in rows if row.get("seen_at", SEEN_AT) == seen_at]
        at_kalshi = {row["kalshi"]["ticker"]: _kalshi(row) for row in seen}
        events = {row["event"]: _event(row) for row in seen if row["kalshi"].get("event_title")}
        at_polymarket = {_name(row): _polymarket(row) for row in seen}
        for payload in (
            {"events": list(events.values())},
            {"markets": list(at_kalshi.values())},
            list(at_polymarket.values()),
        )[0 if events else 1 :]:
            path = folder / "markets.json"
            path.write_text(json.dumps(payload))
            report = desk.import_file(path, captured_at=seen_at)
            assert report["data"]["refused_rows"] == [], report


def ids(row):
    return f"kalshi:{row['kalshi']['ticker']}", p.market_id(_name(row))


def compared(desk, rows):
    """Returns the desk's row for each pair."""
    return [
        desk.call("compare_venues", market_id=one, other_id=other)["data"][0]
        for one, other in map(ids, rows)
    ]


def among_first_three(desk, rows):
    """Returns, for each true match, whether it is listed that high when only one side is named."""
    return [
        other in [each["market_id"] for each in answer["data"][:3]]
        for one, other in (ids(row) for row in rows if row["label"] in MATCHES)
        for answer in [desk.call("compare_venues", market_id=one)]
    ]


def score(rows, said):
    both = [(row["label"], relation) for row, relation in zip(rows, said, strict=True)]
    return Score(
        pairs=len(both),
        matches=sum(label in MATCHES for label, _ in both),
        claimed=sum(relation in MATCHES for _, relation in both),
        right=sum(label == relation and label in MATCHES for label, relation in both),
        reversed=sum({label, relation} == set(MATCHES) for label, relation in both),
    )


def _rows(path):
    return map(json.loads, path.read_text(encoding="utf-8").splitlines())


def _name(row):
    return f"{row['polymarket']['id']} {row['polymarket']['question']}"


def _event(row):
    market = row["kalshi"]
    return k.event(row["event"], market["event_title"], sub_title=market["event_subtitle"] or "")


def _kalshi(row):
    market = row["kalshi"]
    stated = {"title": market["title"], "close_time": market["close_time"]}
    return k.market(
        market["ticker"],
        market["subtitle"],
        event_ticker=row["event"],
        rules_primary=market["rules"],
        rules_secondary=market.get("rules_secondary") or "",
        **stated,
    )


def _polymarket(row):
    market = row["polymarket"]
    made = p.market(_name(row), market["question"], market["outcomes"] or ("Yes", "No"))
    stated = {"description": market["description"], "endDate": market["end_date"]}
    if title := market.get("event_title"):
        stated["events"] = [p.event(f"event {market['event'] or title}", title)]
    if label := market.get("label"):
        stated["groupItemTitle"] = label
    return made | stated | {"slug": market["slug"] or ""}
