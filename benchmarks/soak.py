"""Everything at once on one home for half an hour, while the stand-in venues fail at random."""

import os
import re
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.harness import Figure, resident_megabytes
from benchmarks.soak_actors import EVENT, Actors
from benchmarks.soak_venues import MARKETS, FlakyVenues
from oddsdesk import Desk
from oddsdesk.services.account.keys import current_keys
from oddsdesk.services.context import Context
from tests.support.programs import run_json
from tests.support.sockets import in_a_thread

SECONDS = int(os.environ.get("SOAK_SECONDS", "1800"))

_TROUBLE = re.compile(r"Traceback|database is locked|database is busy", re.IGNORECASE)


def run(scratch: Path) -> Iterator[Figure]:
    home, memory = scratch / "home", defaultdict[str, list[float]](list)
    with FlakyVenues(scratch) as venues, closing(Context(home)) as context:
        os.environ.update(venues.environment | {"ODDSDESK_HOME": str(home)})
        with Actors(context, scratch) as actors, ExitStack() as threads:
            for work in (venues.move_prices, venues.fail_at_random, *actors.jobs()):
                threads.enter_context(in_a_thread(work))
            for _ in range(SECONDS // 5):
                time.sleep(5)
                for name, process in actors.processes.items():
                    memory[name].append(resident_megabytes(process.pid))
        os.environ["ODDSDESK_OFFLINE"] = "1"
        charged = sum(actors.CREDITS - key.credits for key in current_keys(context))
    with Desk(home) as desk:
        yield from _losses(desk, actors)
        yield from _tapes(desk, venues)
    yield Figure("Credits charged, less answers", abs(charged - actors.paid), "exact", at_most=0)
    said = [line for log in scratch.glob("*.log") for line in log.read_text().splitlines()]
    troubles = [*filter(_TROUBLE.search, said), *actors.faults]
    detail = f"{dict(actors.answers)}; {venues.faults} venue faults; {troubles[:3]}"
    yield Figure("Lock errors, crashes and wrong refusals", len(troubles), detail, at_most=0)
    for name, sizes in memory.items():
        fifth = len(sizes) // 5
        early, late = statistics.mean(sizes[fifth : 2 * fifth]), statistics.mean(sizes[-fifth:])
        title = f"Memory of {name}, last fifth against second"
        yield Figure(title, late / early, f"{late:.0f} MB", at_most=1.15)
    checks = [run_json("audit", "verify"), run_json("doctor")]
    detail = f"{checks[0].get('data')}; {[c for c in checks if not c['ok']]}"
    yield Figure("Failed checks", sum(not each["ok"] for each in checks), detail, at_most=0)


def _losses(desk: Desk, actors: Actors) -> Iterator[Figure]:
    count = desk.call("get_mentions", event_id=EVENT, phrase="Ferry")["data"]["count"]
    yield Figure("Mentions lost", abs(actors.ferries - count), f"of {actors.ferries}", at_most=0)
    expected, told = Counter(range(1, actors.ferries + 1)), Counter(actors.pushed_counts)
    wrong = (expected - told).total() + (told - expected).total()
    yield Figure("Pushes lost or repeated", wrong, f"of {told.total()}", at_most=0)
    held = desk.call("get_pipeline_health")["data"]["counts"]["prices"]
    yield Figure("Imported prices lost", abs(actors.prices - held), f"of {held:,}", at_most=0)
    logged = desk.call("get_bets")["meta"]["summary"]["count"]
    yield Figure("Bets lost or repeated", abs(actors.bets - logged), f"of {logged}", at_most=0)
    fired = desk.call("watch_alerts")["data"]["alerts"][0]["fired_count"]
    yield Figure(
        "Alerts missed or repeated", abs(actors.crossings - fired), f"of {fired}", at_most=0
    )
    entries = run_json("audit", "verify")["data"]["entries"]
    lost = abs(actors.attempts - entries)
    yield Figure("Attempts at the gate that are not in its log", lost, f"of {entries}", at_most=0)


def _tapes(desk: Desk, venues: FlakyVenues) -> Iterator[Figure]:
    """At each moment that the venues noted, the tape has their book or owns up to a gap."""
    outcomes, wrong = Counter[str](), []
    for at, books in venues.truths:
        for market_id, bids in zip(MARKETS, books, strict=True):
            answer = desk.call("get_order_book", market_id=market_id, as_of=at, depth=100)
            if answer["ok"]:
                taped = {level["price"]: level["size"] for level in answer["data"]["bids"]}
                outcome = "right" if taped == bids else "wrong"
            else:
                outcome = "in a gap" if "gap_reason" in answer.get("meta", {}) else "wrong"
            outcomes[outcome] += 1
            wrong += [f"{market_id.partition(':')[0]} at {at}"] if outcome == "wrong" else []
    detail = f"{dict(outcomes)}; {wrong}; the last was asked at {venues.truths[-1][0]}"
    yield Figure("Past books that are wrong", len(wrong), detail, at_most=0)
    share = outcomes["right"] / outcomes.total()
    yield Figure("Share of past books outside gaps", share, "faults included", at_least=0.5)
