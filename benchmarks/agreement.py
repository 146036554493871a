"""Counts against the venues' own results, on settled markets with a transcript of their event."""

import json
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness import Figure
from oddsdesk import Desk
from oddsdesk.services.context import Context
from oddsdesk.services.mentions.importing import import_entry, manifest_in
from oddsdesk.services.mentions.links import link_transcript
from tests.support import kalshi, polymarket
from tests.support.paths import PRIVATE_DATA

MENTIONS = PRIVATE_DATA / "mentions"


class Outcome(NamedTuple):
    label: dict[str, Any]
    answer: dict[str, Any]

    @property
    def agrees(self) -> bool:
        """An answer of "cannot tell" is a miss, whatever the result was."""
        return self.answer.get("met") is (self.label["result"] == "yes")


def run(scratch: Path) -> Iterator[Figure]:
    if not MENTIONS.is_dir():
        return
    found = outcomes(scratch)
    for label, answer in (each for each in found if not each.agrees):
        apart = ("count", "met", "unattributed_count", "other_speakers_count", "near_miss_count")
        said = {name: answer.get(name) for name in apart}
        print(label["event"], label["phrase"], label["result"], said, file=sys.stderr)
    agreed = sum(each.agrees for each in found)
    wrong = sum(not each.agrees and each.answer.get("met") is not None for each in found)
    detail = f"{agreed} of {len(found)}; {wrong} wrong, {len(found) - agreed - wrong} undecided"
    yield Figure("Agreement with the venues, %", 100 * agreed / len(found), detail, at_least=99)


def outcomes(scratch: Path) -> list[Outcome]:
    """Each market is imported in its venue's form and linked, so its own text sets the rules."""
    labels = [json.loads(line) for line in (MENTIONS / "labels.jsonl").read_text().splitlines()]
    manifest, found = MENTIONS / "events.jsonl", []
    with Desk(scratch / "home") as desk, closing(Context(scratch / "home")) as context:
        for entry in manifest_in(manifest):
            event_id = import_entry(context, manifest, entry, {}, anew=False)["event_id"]
            for venue, listing in (("kalshi", _kalshi), ("polymarket", _polymarket)):
                theirs = [x for x in labels if (x["event"], x["venue"]) == (event_id, venue)]
                if not theirs:
                    continue
                name, response, ids = listing(entry.line, entry.fields["speaker"], theirs)
                (saved := scratch / "listing.json").write_text(json.dumps(response))
                desk.import_file(saved)
                link_transcript(context, event_id, name, linked=True)
                answers = (desk.call("get_mentions", market_id=each) for each in ids)
                found += map(Outcome, theirs, (answer.get("data", {}) for answer in answers))
    return found


def _kalshi(number: int, speaker: str, labels: list[dict[str, Any]]) -> tuple[str, Any, list[str]]:
    """Most rows have no rules, and get the sentence that Kalshi's all begin with."""
    event = f"KXSETTLED-{number}"
    usual = "If {} says {} as part of the event, then the market resolves to Yes."
    markets = [
        kalshi.market(
            f"{event}-{n}",
            custom_strike={"Word": label["phrase"]},
            rules_primary=label["rules"] or usual.format(speaker, label["phrase"]),
        )
        for n, label in enumerate(labels)
    ]
    return event, {"event": kalshi.event(event), "markets": markets}, [m["ticker"] for m in markets]


def _polymarket(number: int, _: str, labels: list[dict[str, Any]]) -> tuple[str, Any, list[str]]:
    event = f"settled-{number}"
    markets = [
        polymarket.market(f"{event}-{n}", label["question"], description=label["rules"])
        for n, label in enumerate(labels)
    ]
    return event, polymarket.event(event) | {"markets": markets}, [m["slug"] for m in markets]
