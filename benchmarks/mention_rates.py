"""Base rates as forecasts of settled markets, beside the markets' own prices where any is held."""

import gzip
import json
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.agreement import MENTIONS
from benchmarks.harness import Figure
from oddsdesk import Desk
from tests.support import kalshi
from tests.support.paths import PRIVATE_DATA

_RULES = "If Donald Trump says {} as part of the event, then the market resolves to Yes."
_BASES = ("transcripts", "settlements")
_LEAST_EVENTS = 3
"""As `rank_mentions` asks by default."""


def run(scratch: Path) -> Iterator[Figure]:
    if not MENTIONS.is_dir():
        return
    lines = (MENTIONS / "labels.jsonl").read_text().splitlines()
    labels = [each for each in map(json.loads, lines) if each["venue"] == "kalshi"]
    listed = json.loads(
        gzip.decompress((PRIVATE_DATA / "search/kalshi_mentions.json.gz").read_bytes())
    )
    prices = {each["ticker"]: (each["yes_bid"] + each["yes_ask"]) / 200 for each in listed}
    with Desk(scratch / "home") as desk:
        desk.import_file(MENTIONS / "events.jsonl")
        _import_results(desk, scratch / "listing.json", labels)
        both: list[dict[str, Any]] = []
        for basis in _BASES:
            rated = [
                (each, rate) for each in labels if (rate := _rate(desk, each, basis)) is not None
            ]
            both.append({each["market_id"]: (each, rate) for each, rate in rated})
            detail = f"{len(rated)} of {len(labels)} markets; always 0.5 scores 0.25"
            brier = _brier(rated)
            yield Figure(f"Brier score, {basis}", brier, f"{brier:.3f} on {detail}", at_most=0.25)
            priced = [(each, rate) for each, rate in rated if each["market_id"] in prices]
            ours, theirs = _brier(priced), _brier([(e, prices[e["market_id"]]) for e, _ in priced])
            detail = f"{ours:.3f} against {theirs:.3f} on {len(priced)} markets"
            yield Figure(
                f"Brier score, {basis}, times the price's", ours / theirs, detail, at_most=1
            )
    shared = both[0].keys() & both[1].keys()
    spoken, settled = (_brier([each[key] for key in shared]) for each in both)
    detail = f"{spoken:.3f} against {settled:.3f} on the {len(shared)} markets that have both"
    yield Figure(
        "Brier score, transcripts, times settlements'", spoken / settled, detail, at_most=1
    )


def _brier(forecasts: list[tuple[dict[str, Any], float]]) -> float:
    return fmean((chance - (label["result"] == "yes")) ** 2 for label, chance in forecasts)


def _rate(desk: Desk, label: dict[str, Any], basis: str) -> float | None:
    """Only what had ended before the event's day is used, and settlements of its own series."""
    asked = {
        "speaker": "Donald Trump",
        "phrase": label["phrase"],
        "as_of": f"{label['event'][:10]}T00:00:00Z",
    }
    asked |= {"series": label["market_id"].partition("-")[0]} if basis == "settlements" else {}
    data = desk.call("get_base_rate", basis=basis, limit=1, **asked).get("data")
    return data["rate"] if data and data["events"] >= _LEAST_EVENTS else None


def _import_results(desk: Desk, path: Path, labels: list[dict[str, Any]]) -> None:
    """The labels have no time of settlement, so each gets Kalshi's usual one, the next morning."""

    def event_of(label: dict[str, Any]) -> str:
        return label["market_id"].rpartition("-")[0]

    for event, its in groupby(sorted(labels, key=event_of), event_of):
        markets = []
        for label in its:
            ended = f"{date.fromisoformat(label['event'][:10]) + timedelta(days=1)}T14:00:00Z"
            fields = {"status": "finalized", "result": label["result"]}
            fields |= {"close_time": ended, "settlement_ts": ended}
            fields |= {"custom_strike": {"Word": label["phrase"]}}
            rules = _RULES.format(label["phrase"])
            markets.append(
                kalshi.market(label["market_id"], label["phrase"], rules_primary=rules, **fields)
            )
        path.write_text(json.dumps({"event": kalshi.event(event), "markets": markets}))
        if not desk.import_file(path)["ok"]:
            raise RuntimeError(f"{event} was refused")
