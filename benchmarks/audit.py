"""Verifying an audit log of 100,000 entries, against one of 10,000."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import mean

from benchmarks.harness import Figure, in_fresh_process, peak_megabytes, seconds_of
from oddsdesk.services.context import Context
from oddsdesk.services.gate.audit_log import AGENT, Attempt
from oddsdesk.services.gate.verification import export_log, verify_file, verify_log

SIZES = (10_000, 100_000)


def run(scratch: Path) -> Iterator[Figure]:
    small, large = (_logged(scratch / str(size), size) for size in SIZES)
    for where in ("database", "export"):
        # Each size is timed for as long as the other, so that both meet the machine's slow spells.
        results: dict[Path, list[list[float]]] = {small: [], large: []}
        for home in ([small] * 5 + [large] + [small] * 5) * 3:
            results[home].append(in_fresh_process(__name__, "measure", home, where))
        (short, less), (long, more) = (
            map(mean, zip(*each, strict=True)) for each in results.values()
        )
        name = f"Verifying ten times the {where}'s entries"
        yield Figure(
            f"{name}, time", long / short, f"{long:.2f} s against {short:.2f} s", at_most=11
        )
        yield Figure(
            f"{name}, memory", more / less, f"{more:.0f} MB against {less:.0f} MB", at_most=1.1
        )


def measure(home: str, where: str) -> tuple[float, float]:
    with closing(Context(Path(home))) as context:
        if where == "export":
            elapsed = seconds_of(lambda: verify_file(context.home / "log.jsonl", None, None))
        else:
            context.store.signing_key.load()  # Start-up: loads the libraries.
            elapsed = seconds_of(lambda: verify_log(context))
    return elapsed, peak_megabytes()


def _logged(home: Path, size: int) -> Path:
    with closing(Context(home)) as context:
        with context.store.write() as db:
            for number in range(size):
                details = {"boosted_odds": 2 + number / size, "reference": ["north", "south"]}
                refused = Attempt(context, AGENT, "propose_boost", details=details)
                refused.record(db, "refused", "Outside the envelope.", "outside_envelope")
        with (home / "log.jsonl").open("w", encoding="utf-8") as file:
            export_log(context, file)
    return home
