"""Stores transcripts, their segments, and the index of their speakers' words."""

from collections.abc import Collection, Iterable, Iterator, Mapping

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, bindparam, delete, func, or_, select, update

from oddsdesk.model.speech import PastEvent, Segment, Transcript
from oddsdesk.model.time import Instant, utc_day
from oddsdesk.store.core.rows import Queries, as_json, in_chunks
from oddsdesk.store.mentions.tables import segments, spoken_words, transcripts

_decode = msgspec.json.Decoder(Transcript).decode
_decode_segment = msgspec.json.Decoder(Segment).decode
_COLUMNS = (
    "event_id",
    "speaker",
    "series",
    "day",
    "rights",
    "is_complete",
    "ended_at",
    "completed_at",
    "corrected_at",
    "last_hash",
    "capture",
    "is_call",
)
_ONE = select(transcripts.c.body).where(transcripts.c.event_id == bindparam("event_id"))
_FROM_SLOT = select(segments.c.body).where(
    segments.c.transcript_id == bindparam("id"), segments.c.slot >= bindparam("slot")
)
_ITS = select(segments.c.body).where(segments.c.transcript_id == bindparam("id"))
_IN_SLOTS = _ITS.where(segments.c.slot.between(bindparam("a"), bindparam("b")))
_IN_CHAIN = _ITS.where(segments.c.seq.between(bindparam("a"), bindparam("b"))).order_by(
    segments.c.seq
)
_SENT_AS = select(segments.c.sender_id, segments.c.body).where(
    segments.c.transcript_id == bindparam("id"),
    segments.c.sender_id.in_(bindparam("sent_as", expanding=True)),
)
_ANY = select(transcripts.c.id).limit(1)


class Transcripts(Queries):
    """Reads and writes transcripts whatever their rights. The services decide what is shown."""

    def any(self) -> bool:
        return self.connection.scalar(_ANY) is not None

    def get(self, event_id: str) -> Transcript | None:
        body = self.connection.scalar(_ONE, {"event_id": event_id})
        return _decode(body) if body else None

    def by_id(self, row_id: int) -> Transcript | None:
        return next(iter(self._where(transcripts.c.id == row_id)), None)

    def citing(self, sha256: str) -> Transcript | None:
        """Find a transcript by the hash of its file or of any of its segments."""
        holder = select(segments.c.transcript_id).where(segments.c.hash == sha256)
        found = self._where(or_(transcripts.c.capture == sha256, transcripts.c.id.in_(holder)))
        return next(iter(found), None)

    def among(self, event_ids: Collection[str], days: Collection[str] = ()) -> list[Transcript]:
        """Return the transcripts with one of the ids, in any letter case, or of one of the days."""
        is_named = func.lower(transcripts.c.event_id).in_([each.lower() for each in event_ids])
        return self._where(or_(is_named, transcripts.c.day.in_(days)))

    def of_days(self, first: str, last: str) -> list[Transcript]:
        return self._where(transcripts.c.day.between(first, last))

    def calls(self) -> list[Transcript]:
        return self._where(transcripts.c.is_call)

    def unended_or_since(self, since: Instant) -> list[Transcript]:
        return self._where(or_(transcripts.c.ended_at.is_(None), transcripts.c.ended_at >= since))

    def newest(self, limit: int) -> list[Transcript]:
        found = select(transcripts.c.body).order_by(transcripts.c.id.desc()).limit(limit)
        return [_decode(body) for body in self.connection.scalars(found)]

    def add(self, transcript: Transcript) -> Transcript:
        added = transcripts.insert().returning(transcripts.c.id)
        row_id = self.connection.execute(added, _row(transcript)).scalar_one()
        self.save(numbered := replace(transcript, id=row_id))
        return numbered

    def save(self, transcript: Transcript) -> None:
        saved = update(transcripts).where(transcripts.c.id == transcript.id)
        self.connection.execute(saved, _row(transcript))

    def append(self, transcript: Transcript, added: Iterable[tuple[str | None, Segment]]) -> None:
        """Append segments, each paired with the id that its sender gave it."""
        own = {"transcript_id": transcript.id}
        rows = [
            own | {"seq": s.seq, "slot": s.slot, "sender_id": n, "hash": s.hash, "body": as_json(s)}
            for n, s in added
        ]
        self._insert(segments, rows)
        behind = update(transcripts).where(transcripts.c.id == transcript.id)
        self.connection.execute(behind, {"index_version": None})

    def segments(self, transcript: Transcript, from_slot: int = 0) -> list[Segment]:
        """Return the segments in the hash chain's order, superseded ones included."""
        bodies = self.connection.scalars(_FROM_SLOT, {"id": transcript.id, "slot": from_slot})
        return sorted(map(_decode_segment, bodies.all()), key=lambda segment: segment.seq)

    def in_slots(self, transcript: Transcript, first: int, last: int) -> list[Segment]:
        """Return every version of these slots that the transcript's head covers."""
        bodies = self.connection.scalars(_IN_SLOTS, {"id": transcript.id, "a": first, "b": last})
        return [each for each in map(_decode_segment, bodies.all()) if each.seq <= transcript.seq]

    def in_chain(self, transcript: Transcript, first: int, last: int) -> list[Segment]:
        """Return a stretch of the hash chain, in its order."""
        bodies = self.connection.scalars(_IN_CHAIN, {"id": transcript.id, "a": first, "b": last})
        return [*map(_decode_segment, bodies.all())]

    def sent_as(self, transcript: Transcript, sender_ids: Collection[str]) -> dict[str, Segment]:
        chunks = ({"id": transcript.id, "sent_as": ids} for ids in in_chunks(sender_ids))
        rows = (row for chunk in chunks for row in self.connection.execute(_SENT_AS, chunk))
        return {sender_id: _decode_segment(body) for sender_id, body in rows}

    def speakers(self) -> list[str]:
        named = select(transcripts.c.speaker).where(transcripts.c.speaker.is_not(None))
        return sorted(self.connection.scalars(named.distinct()))

    def complete(self, speakers: Collection[str]) -> list[PastEvent]:
        found = select(*(transcripts.c[name] for name in PastEvent._fields)).where(
            transcripts.c.speaker.in_(speakers), transcripts.c.is_complete
        )
        return [PastEvent(*row) for row in self.connection.execute(found).all()]

    def incomplete_count(self, speakers: Collection[str], until: Instant) -> int:
        held = transcripts.c
        theirs = (held.speaker.in_(speakers), ~held.is_complete, held.day <= utc_day(until))
        return self.connection.execute(select(func.count()).where(*theirs)).scalar_one()

    def put_index(
        self, transcript: Transcript, postings: Mapping[str, bytes], words: int, version: str
    ) -> None:
        own, its_row = {"transcript_id": transcript.id}, transcripts.c.id == transcript.id
        # The key begins with the word, so this reads the whole index. A first one is spared it.
        if self.connection.scalar(select(transcripts.c.words).where(its_row)) is not None:
            self.connection.execute(delete(spoken_words).filter_by(**own))
        self._insert(spoken_words, [own | {"word": w, "places": postings[w]} for w in postings])
        indexed = update(transcripts).where(its_row).values(index_version=version, words=words)
        self.connection.execute(indexed)

    def drop_stale_indexes(self, version: str) -> None:
        """Drop outdated word indexes in one scan, where `put_index` would take one each."""
        held = transcripts.c
        is_stale = held.words.is_not(None), held.index_version.is_distinct_from(version)
        theirs = spoken_words.c.transcript_id.in_(select(held.id).where(*is_stale))
        self.connection.execute(delete(spoken_words).where(theirs))
        self.connection.execute(update(transcripts).where(*is_stale).values(words=None))

    def postings(
        self, keys: Collection[str], speakers: Collection[str]
    ) -> Iterator[tuple[str, int, bytes]]:
        theirs = select(transcripts.c.id).where(transcripts.c.speaker.in_(speakers))
        # The sum keeps the planner from probing every pair of a key and a transcript.
        found = select(spoken_words).where((spoken_words.c.transcript_id + 0).in_(theirs))
        for chunk in in_chunks(keys):
            yield from self.connection.execute(found.where(spoken_words.c.word.in_(chunk))).all()

    def _where(self, condition: ColumnElement[bool]) -> list[Transcript]:
        found = select(transcripts.c.body).where(condition).order_by(transcripts.c.id)
        return [_decode(body) for body in self.connection.scalars(found)]


def _row(transcript: Transcript) -> dict[str, object]:
    return {name: getattr(transcript, name) for name in _COLUMNS} | {"body": as_json(transcript)}
