"""Keeps the log of detections in step with a transcript, inside the write that changed it."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from oddsdesk.model.speech import (
    Announced,
    Attribution,
    Detection,
    MentionMarket,
    MentionScope,
    Phrase,
    Transcript,
    Who,
)
from oddsdesk.model.time import Clock
from oddsdesk.proof.signatures import SigningKey
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.mentions.linking import markets_of
from oddsdesk.services.mentions.milestones import log_beginning
from oddsdesk.services.mentions.receipt_ids import receipt_id
from oddsdesk.services.mentions.record import check_head
from oddsdesk.speech.counting import decide
from oddsdesk.speech.matching import (
    LONGEST_MATCH,
    Hit,
    Speech,
    current_segments,
    excerpt,
    find,
    speech_of,
)
from oddsdesk.speech.phrases import read_phrase
from oddsdesk.speech.speakers import attribution_of, who_counts, who_is

_FIRST_LOOK_BACK = 4


class Watch(NamedTuple):
    """A phrase as it is counted in one transcript."""

    written: str
    phrase: Phrase
    who: Who
    market: MentionMarket | None = None

    @property
    def key(self) -> str:
        return self.market.market_id if self.market else f"phrase:{self.written}"

    @property
    def scope(self) -> MentionScope:
        return self.market.scope if self.market else "event"


_Identity = tuple[str, int, int, Attribution]
"""Identifies a mention by its place, so that a correction which keeps it does not repeat it."""


def market_watch(market: MentionMarket, transcript: Transcript | None) -> Watch:
    who = who_counts(market, transcript) if transcript else Who(market.speakers)
    return Watch(market.written, market.phrase, who, market)


def operators_watches(transcript: Transcript) -> list[Watch]:
    who = who_is(None, transcript)
    return [Watch(each, read_phrase(each), who) for each in transcript.watch]


def watches_of(db: Transaction, transcript: Transcript) -> list[Watch]:
    listed = [market_watch(market, transcript) for market in markets_of(db, transcript)]
    return listed + operators_watches(transcript)


def detect(
    db: Transaction,
    transcript: Transcript,
    key: SigningKey,
    clock: Clock,
    changed_slot: int | None,
    live_from: int | None = None,
) -> tuple[Transcript, list[Detection]]:
    """Log the difference between the transcript's mentions and those already announced.

    Only the speech around and after `changed_slot` is read, unless the watched phrases changed.
    Segments from `live_from` on have just arrived. The caller saves the transcript.
    """
    db = db.seen_by_operator()
    watches = watches_of(db, transcript)
    if (watched := _digest(watches)) != transcript.watched:
        transcript, changed_slot = replace(transcript, watched=watched), 0
    if changed_slot is None:
        return transcript, []
    speech, announced = _window(db, transcript, changed_slot)
    found = _mentions(watches, speech)
    gone = [each for each in announced if each[:4] not in found]
    positions = {each[:4]: each.position for each in announced}
    new = sorted(found.keys() - positions.keys(), key=lambda each: (found[each][1].end, each))
    changed = {each.watch for each in gone} | {each[0] for each in new}
    writer = _Writer(db, transcript, watches, clock, changed)
    writer.retract(gone)
    for identity in new:
        watch, hit = found[identity]
        is_live = live_from is not None and hit.segments[-1].seq >= live_from
        sealed = receipt_id(key, transcript, watch.phrase, hit)
        positions[identity] = writer.announce(watch, hit, identity[3], sealed, speech, is_live)
    current = {
        Announced(*identity, hit.segments[-1].slot, positions[identity])
        for identity, (_, hit) in found.items()
    }
    db.detections.announce(transcript, gone, sorted(current.difference(announced)))
    db.detections.append(writer.entries)
    if changed_slot == 0 and transcript.seq:  # The first words, or markets that were linked later.
        log_beginning(db, transcript, [each.market for each in watches if each.market], clock())
    return transcript, writer.entries


def catch_up(context: Context, event_id: str) -> None:
    """Log the mentions of markets that were listed since the transcript was last written."""
    store = context.as_operator().store
    with store.read() as db:
        held = db.transcripts.get(event_id)
        if held is None or held.watched == _digest(watches_of(db, held)):
            return
    with store.write() as db:
        redetect(context, db, db.transcripts.get(event_id) or held)


def redetect(context: Context, db: Transaction, transcript: Transcript) -> None:
    key = context.store.signing_key.load()
    check_head(transcript, key)
    db.transcripts.save(detect(db, transcript, key, context.clock, None)[0])


def _digest(watches: Sequence[Watch]) -> str:
    counted = [(watch.key, watch.phrase, watch.who) for watch in watches]
    return hashlib.sha256(msgspec.json.encode(counted)).hexdigest()[:16]


def _window(
    db: Transaction, transcript: Transcript, changed_slot: int
) -> tuple[Speech, list[Announced]]:
    """Return the speech to scan again after a change, and the mentions announced in it.

    It begins a whole phrase before the change and never inside an announced mention, so a scan
    finds exactly what a scan from the beginning would.
    """
    back = _FIRST_LOOK_BACK
    while True:
        start = max(changed_slot - back, 0)
        speech = speech_of(current_segments(db.transcripts.segments(transcript, start)))
        announced = db.detections.announced(transcript, start)
        before = sum(segment.slot < changed_slot for segment in speech.segments)
        if not start or (before >= LONGEST_MATCH and all(a.slot >= start for a in announced)):
            return speech, announced
        back *= 2


def _mentions(watches: Sequence[Watch], speech: Speech) -> dict[_Identity, tuple[Watch, Hit]]:
    """Return the mentions by the right speaker or by an unknown one."""
    found: dict[_Identity, tuple[Watch, Hit]] = {}
    for watch, hits in zip(watches, find([each.phrase for each in watches], speech), strict=True):
        for hit in hits:
            first = hit.segments[0]
            if (attribution := attribution_of(first.speaker, watch.who)) != "other":
                found[watch.key, first.slot, hit.nth, attribution] = watch, hit
    return found


class _Writer:
    """Numbers entries, and keeps the running count that each one states."""

    def __init__(
        self,
        db: Transaction,
        transcript: Transcript,
        watches: Sequence[Watch],
        clock: Clock,
        changed: set[str],
    ) -> None:
        self.entries: list[Detection] = []
        self._db, self._transcript, self._clock = db, transcript, clock
        self._watches = {watch.key: watch for watch in watches}
        self._latest = db.detections.latest() if changed else 0
        self._counts = Counter(db.detections.counts(transcript, changed))

    def retract(self, gone: Sequence[Announced]) -> None:
        earlier = self._db.detections.at([each.position for each in gone])
        for each in sorted(gone, key=lambda each: each.position):
            self._counts[each.watch] -= each.attribution == "speaker"
            entry = replace(earlier[each.position], type="phrase_retracted", is_live=False)
            self._add(each.watch, entry)

    def announce(
        self,
        watch: Watch,
        hit: Hit,
        attribution: Attribution,
        sealed: str,
        speech: Speech,
        is_live: bool,
    ) -> int:
        self._counts[watch.key] += attribution == "speaker"
        first, last, market = hit.segments[0], hit.segments[-1], watch.market
        entry = Detection(
            position=0,
            type="phrase_detected",
            event_id=self._transcript.event_id,
            detected_at=0,
            market_id=market.market_id if market else None,
            market_event_id=market.event_id if market else None,
            venue=market.venue if market else None,
            phrase=watch.written,
            receipt_id=sealed,
            form=hit.form,
            speaker=first.speaker,
            assumed=any(segment.assumed for segment in hit.segments),
            attribution=attribution,
            required=watch.phrase.required,
            segment=last.seq,
            said_at=last.said_at,
            received_at=max(segment.received_at for segment in hit.segments),
            excerpt=excerpt(speech, hit.start, hit.end),
            is_live=is_live and last.supersedes is None,
        )
        return self._add(watch.key, entry)

    def _add(self, watch_key: str, entry: Detection) -> int:
        count, watch = self._counts[watch_key], self._watches.get(watch_key)
        met = watch and decide(count, 0, watch.phrase.required, "partial", watch.scope, True)
        position = self._latest + len(self.entries) + 1
        self.entries.append(
            replace(entry, position=position, detected_at=self._clock(), count=count, met=met)
        )
        return position
