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
    yield from _figures(scratch, "tuning", pairs.pairs(held_out=False), is_judged=False)
    yield from _figures(scratch, "held-out", pairs.pairs(held_out=True))
    tuning, held_out = (pairs.pairs_by_topic(held_out=each) for each in (False, True))
    yield from _figures(scratch, "tuning topics'", tuning, is_judged=False)
    yield from _figures(scratch, "held-out topics'", held_out)


def _figures(
    scratch: Path, name: str, rows: list[dict], *, is_judged: bool = True
) -> Iterator[Figure]:
    with Desk(scratch / name, clock=lambda: parse_instant(pairs.SEEN_AT)) as desk:
        pairs.hold(desk, scratch, rows)
        said, listed = pairs.compared(desk, rows), pairs.among_first_three(desk, rows)
    sure = pairs.score(rows, [row["relation"] for row in said])
    both = pairs.score(rows, [row["likely"] or row["relation"] for row in said])
    fuzzy, label = pairs.score(rows, map(_by_title, rows)), f"on {len(rows)} {name} pairs"
    detail = f"{sure.right} of {sure.claimed}; recall {sure.recall:.2f}"
    yield Figure(f"Precision of sure matches {label}", sure.precision, detail, at_least=0.99)
    detail = f"{both.right} of {both.claimed}; fuzzy titles {fuzzy.precision:.2f}"
    yield Figure(f"Precision with likely {label}", both.precision, detail, at_least=0.93)
    true = [(a["event"], b) for a, b in zip(rows, said, strict=True) if a["label"] in pairs.MATCHES]
    found = {event for event, row in true if (row["likely"] or row["relation"]) in pairs.MATCHES}
    detail = f"{both.right} of {both.matches}, in {len(found)} of {len(dict(true))} events"
    detail += f"; fuzzy titles {fuzzy.recall:.2f}"
    yield Figure(f"Recall with likely {label}", both.recall, detail, at_least=0.65)
    if is_judged:
        wrong = sum(row["relation"] == "different" for _, row in true)
        detail = f"{wrong} of {len(true)}"
        yield Figure(f"True matches called different {label}", wrong / len(true), detail, 0.1)
        share, detail = sum(listed) / len(listed), f"{sum(listed)} of {len(listed)}"
        yield Figure(f"True match in the first three {label}", share, detail, at_least=0.97)
        yield Figure(f"Reversed polarity {label}", both.reversed, "a count", at_most=0)


def _by_title(row: dict) -> str:
    """Similarity says nothing of polarity, so it is given the right one."""
    title = f"{row['kalshi']['title']} {row['kalshi']['subtitle'] or ''}"
    question = row["polymarket"]["question"]
    if fuzz.token_set_ratio(title, question, processor=utils.default_process) < _BEST_THRESHOLD:
        return "different"
    return "inverse" if row["label"] == "inverse" else "same"
