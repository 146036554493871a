"""Counts phrases from where this process last left off, checking the hash chain as it goes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from heapq import merge
from typing import NamedTuple

from oddsdesk.model.quotes import Evidence
from oddsdesk.model.speech import TRANSCRIPT, Phrase, Segment, Transcript
from oddsdesk.model.time import DAY, Instant
from oddsdesk.proof import segments as chain
from oddsdesk.proof.chain import GENESIS, Broken, Walk
from oddsdesk.proof.signatures import SigningKey
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.mentions.record import check_head, refusing_broken
from oddsdesk.services.recent import RecentResults
from oddsdesk.speech.matching import Hit, Speech, current_segments, speech_of
from oddsdesk.speech.tallies import TAIL, Scan, Tally, Use

_BATCH = 500
_KEPT_BYTES = 32 * 2**20


class _Place(NamedTuple):
    """How far a kept tally has come."""

    seq: int = 0
    hash: str = GENESIS
    """The chain was checked up to here."""
    seen: int = 0
    """The last segment that the tally has taken account of."""
    slot: int = 1
    """The tally holds the uses that begin before this slot."""
    open_from: int = 1
    """A correction of an earlier slot than this may change them."""


class Uses:
    """A phrase's uses in a whole transcript: the kept ones as they were, and those at its end."""

    def __init__(self, kept: Tally, tail: Tally) -> None:
        self._parts = [(part, part.counts) for part in (kept, tail)]
        self.counts = kept.counts + tail.counts
        self.assumed, self.near = kept.assumed | tail.assumed, kept.near + tail.near
        self.voices, self.segments = kept.voices | tail.voices, kept.segments + tail.segments

    def by(self, speakers: Collection[str | None], *, backwards: bool = False) -> Iterator[Use]:
        runs = (
            part.uses(speaker, counts[speaker], backwards=backwards)
            for part, counts in self._parts
            for speaker in speakers
        )
        return merge(*runs, reverse=backwards)


@dataclass(frozen=True)
class Running:
    """A transcript as of one read, with the uses of the phrases that were asked for."""

    transcript: Transcript
    key: SigningKey
    last: Segment | None
    known_at: Instant | None
    uses: dict[Phrase | None, Uses]
    """`None` has no uses, only the voices and the number of segments."""

    @property
    def evidence(self) -> list[Evidence]:
        """Cite the chain's head, which covers all that was recorded up to it."""
        return [Evidence(self.last.hash, TRANSCRIPT, self.last.received_at)] if self.last else []

    def segments(self, db: Transaction, first: int, last: int) -> list[Segment]:
        """Return the current segments of these slots, each checked against its hash."""
        found = _current(db, self.transcript, first, last, self.known_at)
        with refusing_broken(self.transcript):
            for each in found:
                walk = Walk(seq=each.seq - 1, last_hash=each.previous)
                walk.step(chain.entry_of(self.transcript.event_id, each))
        return found

    def located(self, db: Transaction, use: Use) -> tuple[Speech, Hit]:
        speech = speech_of(self.segments(db, use.slot, use.last_slot))
        return speech, use.hit_in(speech)


def count_running(
    context: Context,
    transcript: Transcript,
    phrases: Collection[Phrase],
    *,
    near: bool = False,
    known_at: Instant | None = None,
) -> Running:
    """Count in the transcript as it is now, or as it was at `known_at`. `near` adds near misses."""
    kept = context.jobs.shared("tallies", lambda: RecentResults(_KEPT_BYTES, DAY))
    key, now = context.store.signing_key.load(), context.clock()
    # The lock comes first, so that no reader has an older view than the tallies have.
    with context.jobs.lock_for(f"tallies of {transcript.id}"), context.store.read() as db:
        transcript = db.transcripts.by_id(transcript.id) or transcript
        check_head(transcript, key)
        last = next(iter(db.transcripts.in_chain(transcript, transcript.seq, transcript.seq)), None)
        known_at = known_at if known_at and last and last.received_at > known_at else None
        groups: dict[_Place, dict[Phrase | None, Tally]] = {}
        asked: list[Phrase | None] = [*phrases] if phrases else [None]
        for phrase in dict.fromkeys(asked):
            held = None if known_at else kept.pop((transcript.id, phrase, near), now)
            place, tally = held if isinstance(held, tuple) else (_Place(), Tally())
            groups.setdefault(place, {})[phrase] = tally
        uses = {}
        for place, tallies in groups.items():
            place, tails = _advance(db, transcript, place, tallies, near, known_at)
            for phrase, tally in tallies.items():
                uses[phrase] = Uses(tally, tails[phrase])
                if not known_at:
                    kept.put(
                        (transcript.id, phrase, near), (place, tally), size=tally.size, now=now
                    )
    return Running(transcript, key, last, known_at, uses)


def _advance(
    db: Transaction,
    transcript: Transcript,
    place: _Place,
    tallies: dict[Phrase | None, Tally],
    near: bool,
    known_at: Instant | None,
) -> tuple[_Place, dict[Phrase | None, Tally]]:
    """Add what has settled to the tallies. Return their new place, and tallies of the rest."""
    with refusing_broken(transcript):
        try:
            checked, is_corrected = _checked(db, transcript, place)
        except Broken:  # The chain may be another one since a backup was restored.
            checked, is_corrected = _checked(db, transcript, _Place())[0], True
    if is_corrected:
        checked = checked._replace(slot=1, open_from=1)
        tallies.update({phrase: Tally() for phrase in tallies})
    phrases = [phrase for phrase in tallies if phrase]
    numbers: dict[Phrase | None, int] = {phrase: n for n, phrase in enumerate(phrases)}
    place, read_to, window = checked, checked.slot - 1, list[Segment]()
    while True:
        first, read_to = read_to + 1, min(read_to + max(_BATCH, len(window)), transcript.slots)
        window += _current(db, transcript, first, read_to, known_at)
        scan, open_from = Scan(window, phrases, near), read_to + 1 - TAIL
        if cut := scan.settled_before(open_from):
            for phrase, tally in tallies.items():
                scan.add_to(tally, numbers.get(phrase), place.slot, cut)
            place = place._replace(slot=cut, open_from=max(open_from, place.open_from))
            window = [segment for segment in window if segment.slot >= cut]
        if read_to == transcript.slots:
            break
    tails = {phrase: Tally() for phrase in tallies}
    for phrase, tail in tails.items():
        scan.add_to(tail, numbers.get(phrase), place.slot, read_to + 1)
    return place, tails


def _checked(db: Transaction, transcript: Transcript, place: _Place) -> tuple[_Place, bool]:
    """Check the chain from a place to the head. Also return whether settled slots have changed."""
    walk, is_corrected = Walk(seq=place.seq, last_hash=place.hash), place.seen > transcript.seq
    for first in range(place.seq + 1, transcript.seq + 1, _BATCH):
        for each in db.transcripts.in_chain(
            transcript, first, min(first + _BATCH - 1, transcript.seq)
        ):
            walk.step(chain.entry_of(transcript.event_id, each))
            is_corrected |= each.seq > place.seen and each.slot < place.open_from
            if each.seq == transcript.seq - TAIL:
                place = place._replace(seq=each.seq, hash=each.hash)
    chain.check_end(walk, transcript.seq, transcript.last_hash)
    return place._replace(seen=transcript.seq), is_corrected


def _current(
    db: Transaction, transcript: Transcript, first: int, last: int, known_at: Instant | None
) -> list[Segment]:
    held = db.transcripts.in_slots(transcript, first, last)
    return current_segments(s for s in held if known_at is None or s.received_at <= known_at)
