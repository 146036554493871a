"""The cost of a count as a live transcript grows, and the server's memory meanwhile."""

import json
import os
import random
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.harness import DESK_SERVER, Figure, Session, resident_megabytes
from oddsdesk import Desk
from oddsdesk.services.context import Context
from tests.support.speech import kalshi_mentions, say

SIZES = (4000, 40_000)
SOAK_SECONDS = float(os.environ.get("SOAK_SECONDS", 1800))

_WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("an", "er", "ol") for c in "aeiouy"]
_PHRASES = _WORDS[:10]
_ROUNDS = 15
_SOAKED_SEGMENTS = 9000


def run(scratch: Path) -> Iterator[Figure]:
    home, noise, ids = scratch / "home", random.Random(3), count()
    os.environ["ODDSDESK_OFFLINE"] = "1"
    events = {size: f"KXLONG-{size}" for size in SIZES}

    def speak(event: str, segments: int) -> None:
        texts = (" ".join(noise.choices(_WORDS, k=12)) + "." for _ in range(segments))
        batch = ({"id": next(ids), "text": text, "speaker": "Chair"} for text in texts)
        say(context, *batch, event_id=event, rights="licensed")

    with closing(Context(home)) as context, Desk(home) as desk:
        for size, event in events.items():
            for _ in range(size // 200):
                speak(event, 200)
            (saved := scratch / "listing.json").write_text(
                json.dumps(kalshi_mentions(*_PHRASES, event=event))
            )
            desk.import_file(saved)
            speak(event, 1)
        with Session(DESK_SERVER, home) as server:
            for name, asked in {
                "An event's counts": {},
                "One phrase": {"phrase": _PHRASES[0]},
            }.items():
                first = [
                    server.time_call("get_mentions", event_id=e, **asked) for e in events.values()
                ]
                times: dict[tuple[str, int], list[float]] = {}
                for _ in range(_ROUNDS):
                    for size, event in events.items():
                        speak(event, 1)
                        for kind in ("after a new segment", "repeated"):
                            taken = server.time_call("get_mentions", event_id=event, **asked)
                            times.setdefault((kind, size), []).append(1000 * taken)
                for kind in ("after a new segment", "repeated"):
                    short, long = (median(times[kind, size]) for size in SIZES)
                    detail = (
                        f"{long:.1f} ms against {short:.1f} ms; the first call {first[1]:.1f} s"
                    )
                    yield Figure(
                        f"{name} {kind}, 40,000 segments to 4,000",
                        long / short,
                        detail,
                        at_most=1.5,
                    )
        with Session(DESK_SERVER, home) as server:
            event, began, sent, memory = events[SIZES[0]], time.monotonic(), 0, []
            while (share := (time.monotonic() - began) / SOAK_SECONDS) < 1:
                due = min(max(round(share * _SOAKED_SEGMENTS) - sent, 0), 200)
                speak(event, due)
                sent += due
                server.time_call("get_mentions", event_id=event)
                server.time_call("get_mentions", event_id=event, phrase=_PHRASES[0])
                server.time_call("get_transcript", event_id=event, newest_first=True)
                memory.append(resident_megabytes(server.process.pid))
    fifth = len(memory) // 5
    early, late = median(memory[fifth : 2 * fifth]), median(memory[-fifth:])
    detail = f"{late:.1f} MB against {early:.1f} MB; {sent:,} segments"
    detail += f" and {3 * len(memory):,} calls in {SOAK_SECONDS:g} s"
    yield Figure("Memory in the last fifth to the second", late / early, detail, at_most=1.1)
