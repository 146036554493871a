"""`get_latency` reports the measured delays of the latest live detections."""

import math
from collections.abc import Sequence

from typing_extensions import TypedDict

from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import optional_time
from oddsdesk.services.answers import Answer, Arguments, Text
from oddsdesk.services.context import Context
from oddsdesk.services.mentions.linking import find_subject

_SAMPLE = 1000


class LatencyQuery(Arguments):
    event_id: Text | None = None


class Delays(TypedDict):
    samples: int
    p50_ms: int | None
    p95_ms: int | None
    p99_ms: int | None
    max_ms: int | None


class Latency(TypedDict):
    said_to_received: Delays
    received_to_detected: Delays
    said_to_detected: Delays
    first_at: str | None
    last_at: str | None


def get_latency(context: Context, query: LatencyQuery) -> Answer[Latency]:
    now = context.clock()
    with context.store.read() as db:
        named = [find_subject(db, query.event_id, now).event_id] if query.event_id else None
        entries = db.detections.last_live(named, _SAMPLE)
    # A segment with several mentions is one measurement.
    times = {(e.event_id, e.segment): (e.said_at, e.received_at, e.detected_at) for e in entries}
    said, received, detected = ([each[at] for each in times.values()] for at in range(3))
    data = Latency(
        said_to_received=_delays(said, received),
        received_to_detected=_delays(received, detected),
        said_to_detected=_delays(said, detected),
        first_at=optional_time(entries[-1].detected_at if entries else None),
        last_at=optional_time(entries[0].detected_at if entries else None),
    )
    missing = []
    if not entries:
        missing.append(Missing(what="all delays", why="No mention has been detected live yet."))
    if untimed := said.count(None):
        missing.append(Missing(what="the time said", why=f"{untimed} segment(s) had no said_at."))
    note = f"Over the last {_SAMPLE} live detections at most. said_at is by the sender's clock."
    return Answer(data, now, missing, meta={"note": note})


def _delays(starts: Sequence[int | None], ends: Sequence[int | None]) -> Delays:
    pairs = zip(starts, ends, strict=True)
    spans = sorted(end - start for start, end in pairs if start is not None and end is not None)

    def rank(share: float) -> int | None:
        return spans[math.ceil(share * len(spans)) - 1] if spans else None

    return Delays(
        samples=len(spans), p50_ms=rank(0.5), p95_ms=rank(0.95), p99_ms=rank(0.99), max_ms=rank(1)
    )
