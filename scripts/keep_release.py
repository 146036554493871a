"""Saves a made-up home as this version stores it, with its answers, for later versions to match."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from oddsdesk import Desk
from oddsdesk.cli.demo.briefing import EVENT
from oddsdesk.cli.demo.data import APPROVER, PASSPHRASE, demo_home
from oddsdesk.cli.demo.tape import RULE
from oddsdesk.model.time import MINUTE, parse_instant, rfc3339, system_clock
from oddsdesk.model.version import VERSION
from oddsdesk.operations.table import OPERATIONS
from oddsdesk.services.account.keys import create_key
from oddsdesk.services.alerts.watcher import Watcher
from oddsdesk.services.context import Context
from oddsdesk.surfaces.mcp import tool_of
from tests.support.programs import run, run_json
from tests.support.public_names import public_names

RELEASE = Path(__file__).resolve().parents[1] / "tests" / "compatibility" / VERSION

BRIDGE = {"query": "bridge", "venue": "kalshi"}

Call = tuple[str, dict[str, Any]]


def main() -> None:
    if RELEASE.exists():
        sys.exit(f"{VERSION} is kept already, and what was released is never made anew.")
    with demo_home() as home:
        _use(home)
        _bet(home)
        with closing(Context(home)) as context:
            key, _ = create_key(context, "team", ["odds"], ["all"], 100)
        _save_files(home)
        now = system_clock()
        with Desk(home, clock=lambda: now) as desk:
            calls = [
                {"tool": tool, "arguments": given, "data": desk.call(tool, **given)["data"]}
                for tool, given in _reads(desk)
            ]
        run_json("backup", RELEASE / "home")
        names = sorted(public_names(home))
    (RELEASE.with_name("names") / f"{VERSION}.txt").write_text("\n".join(names) + "\n")
    tools = {name: tool_of(each).input_schema for name, each in OPERATIONS.items()}
    kept = {"now": rfc3339(now), "key": key, "tools": tools, "calls": calls}
    (RELEASE / "kept.json").write_text(json.dumps(kept, separators=(",", ":")) + "\n")


def _use(home: Path) -> None:
    """A boost goes through the gate, and a mention is heard."""
    with Desk(home) as desk:
        game = desk.call("list_events", feed="csv")["data"][0]["event_id"]
        bet = {"market_type": "h2h", "outcome": "home", "boosted_odds": 1.7, "max_stake": 25}
        named = desk.call("propose_boost", event_id=game, **bet)["data"]["proposal_id"]
        run_json("approve", named, "--as", APPROVER, "--passphrase-stdin", stdin=PASSPHRASE)
        token = desk.call("approve_proposal", proposal_id=named)["data"]["token"]
        desk.call("publish_boost", proposal_id=named, token=token)["data"]
    run(
        "listen", "--event-id", EVENT, stdin="Chair: The ferries are back.\n", apart=True
    ).check_returncode()


def _bet(home: Path) -> None:
    """A bettor keeps a profile, bets on games and on a contract, and is told of an edge."""
    with Desk(home) as desk:
        coming, *_, played = desk.call("list_events", feed="csv")["data"]
        side = {"outcome": "home", "odds": 1.8, "stake": 50, "source": "demo_slow"}
        before = rfc3339(parse_instant(played["starts_at"]) - MINUTE)
        calls: list[Call] = [
            ("set_profile", {"odds_format": "american", "timezone": "America/New_York"}),
            ("log_bet", side | {"event_id": coming["event_id"]}),
            ("log_bet", side | {"event_id": played["event_id"], "placed_at": before}),
            ("log_bet", _bridge(desk) | {"outcome": "Yes", "size": 20, "price": 0.55, "fee": 0.35}),
            ("set_alert", {"kind": "edge", "min_edge_pct": 2}),
            ("set_alert", _bridge(desk) | {"kind": "price", "price_above": 0.9}),
        ]
        for tool, given in calls:
            if not (answer := desk.call(tool, **given))["ok"]:
                sys.exit(answer["message"])
    with closing(Context(home)) as context:
        jobs = Watcher(context).jobs()
        for job in jobs:
            job.step()
        for lease in filter(None, (job.lease for job in jobs)):
            lease.release(context)


def _bridge(desk: Desk) -> dict[str, Any]:
    return {"market_id": desk.call("search_markets", **BRIDGE)["data"][0]["market_id"]}


def _save_files(home: Path) -> None:
    """What a user may have handed to someone else."""
    (files := RELEASE / "files").mkdir(parents=True)
    with Desk(home) as desk:
        game = desk.call("list_events", feed="csv")["data"][0]["event_id"]
        (heard,) = desk.call("watch_event", event_id=EVENT)["data"]["detections"]
        signed = {
            "receipt": desk.call("verify_receipt", receipt=heard["receipt_id"])["data"]["receipt"],
            "count-pack": desk.call("get_evidence_pack", event_id=EVENT)["data"]["pack"],
            "price-pack": desk.call("get_evidence_pack", event_id=game)["data"]["pack"],
        }
        desk.call("get_replay_bundle", market_id=RULE["market_id"])
    for name, statement in signed.items():
        (files / f"{name}.json").write_text(json.dumps(statement) + "\n")
    (files / "audit.jsonl").write_text(run("audit", "export", apart=True).stdout)
    shutil.copy(next(home.rglob("*.zip")), RELEASE / "bundle.zip")


def _reads(desk: Desk) -> Iterator[Call]:
    games = [{"event_id": row["event_id"]} for row in desk.call("list_events", feed="csv")["data"]]
    yield from ((tool, {}) for tool in ("list_events", "list_sources", "list_recordings"))
    yield from ((tool, {}) for tool in ("list_proposals", "get_audit_trail", "get_calendar"))
    yield from ((tool, games[0]) for tool in ("get_fair_price", "get_board", "get_odds"))
    yield from ((tool, games[-1]) for tool in ("get_ticks", "get_opening_closing"))
    yield from ((tool, {}) for tool in ("find_edges", "find_arbitrage", "find_moves"))
    yield "price_bet", {"legs": [{"outcome": "Gulls"}, {"outcome": "Otters"}]}
    yield from ((tool, {}) for tool in ("get_bets", "get_positions", "set_profile"))
    yield "watch_alerts", {"wait_seconds": 0}
    yield "backtest_edges", {}
    yield "run_sql", {"sql": "SELECT source, count(*) AS prices FROM quotes GROUP BY 1 ORDER BY 1"}
    yield "search_markets", BRIDGE
    bridge = _bridge(desk)
    yield from ((tool, bridge) for tool in ("get_event", "compare_venues"))
    yield "get_order_book", bridge | {"size": 500}
    yield "get_market_history", bridge | {"interval": "1d"}
    yield from ((tool, {"event_id": EVENT}) for tool in ("get_mentions", "get_transcript"))
    yield "watch_event", {"event_id": EVENT, "wait_seconds": 0}
    yield "get_base_rate", {"speaker": "Chair", "phrase": "Ferry"}
    (heard,) = desk.call("watch_event", event_id=EVENT)["data"]["detections"]
    yield "verify_receipt", {"receipt": heard["receipt_id"]}
    taped = rfc3339(parse_instant(desk.call("list_recordings")["data"][0]["start"]) + 30 * MINUTE)
    yield "get_order_book", {"market_id": RULE["market_id"], "as_of": taped}
    yield (
        "get_simulation",
        {"simulation_id": desk.call("run_simulation", rules=[RULE])["data"]["simulation_id"]},
    )
    yield "run_simulation", {"rules": [RULE]}


if __name__ == "__main__":
    main()
