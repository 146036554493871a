"""How well `compare_venues` agrees with the private pairs, whose labels a model made."""

from collections.abc import Iterator
from pathlib import Path

from rapidfuzz import fuzz, utils

from benchmarks.harness import Figure
from oddsdesk import Desk
from oddsdesk.model.time import parse_instant
from tests.support import pairs

_BEST_THRESHOLD = 85


def run(scratch: Path) -> Iterator[Figure]:
    if not pairs.PAIRS.exists():
        return
    parts = {"tuning": pairs.pairs(held_out=False), "held-out": pairs.pairs(held_out=True)}
    said = {}
    for name, rows in parts.items():
        with Desk(scratch / name, clock=lambda: parse_instant(pairs.SEEN_AT)) as desk:
            said[name] = [row["relation"] for row in pairs.relations(desk, scratch, rows)]
    for both in (parts, said):
        both["all"] = both["tuning"] + both["held-out"]
    for name, rows in parts.items():
        ours, fuzzy = pairs.score(rows, said[name]), pairs.score(rows, map(_by_title, rows))
        label = f"on {ours.pairs} {name} model-labelled pairs"
        detail = f"{ours.right} of {ours.claimed}; fuzzy titles {fuzzy.precision:.2f}"
        yield Figure(f"Precision {label}", ours.precision, detail, at_least=0.98)
        detail = f"{ours.right} of {ours.matches}; fuzzy titles {fuzzy.recall:.2f}"
        yield Figure(f"Recall {label}", ours.recall, detail, at_least=0.8)
        yield Figure(f"Reversed polarity {label}", ours.reversed, "a count", at_most=0)


def _by_title(row: dict) -> str:
    """Similarity says nothing of polarity, so it is given the right one."""
    title = f"{row['kalshi']['title']} {row['kalshi']['subtitle'] or ''}"
    question = row["polymarket"]["question"]
    if fuzz.token_set_ratio(title, question, processor=utils.default_process) < _BEST_THRESHOLD:
        return "different"
    return "inverse" if row["label"] == "inverse" else "same"
