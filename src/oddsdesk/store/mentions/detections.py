"""Stores the log of detections, and the mentions that it has announced."""

from collections.abc import Collection, Sequence

import msgspec
from sqlalchemy import ColumnElement, Select, bindparam, delete, func, or_, select

from oddsdesk.model.speech import OPEN_RIGHTS, Announced, Detection, DetectionType, Transcript
from oddsdesk.store.core.grants import GrantedQueries
from oddsdesk.store.core.rows import as_json, in_chunks
from oddsdesk.store.mentions.tables import announced, detections, transcripts

_decode = msgspec.json.Decoder(Detection).decode
_log = detections.c
_LATEST = select(func.coalesce(func.max(_log.position), 0))
_COLUMNS = ("position", "type", "event_id", "market_event_id", "venue", "is_live")
_IS_ITS = announced.c.transcript_id == bindparam("id")
_ANNOUNCED = select(*(announced.c[name] for name in Announced._fields)).where(
    _IS_ITS, announced.c.last_slot >= bindparam("slot")
)
_COUNTS = (
    select(announced.c.watch, func.count())
    .where(_IS_ITS, announced.c.attribution == "speaker")
    .where(announced.c.watch.in_(bindparam("watches", expanding=True)))
    .group_by(announced.c.watch)
)


class Detections(GrantedQueries):
    def latest(self) -> int:
        return int(self.connection.execute(_LATEST).scalar_one())

    def append(self, entries: Sequence[Detection]) -> None:
        """Append detections. Number them under the write lock, so none appears behind a cursor."""
        rows = [{n: getattr(e, n) for n in _COLUMNS} | {"body": as_json(e)} for e in entries]
        self._insert(detections, rows)

    def at(self, positions: Collection[int]) -> dict[int, Detection]:
        found = (select(_log.body).where(_log.position.in_(c)) for c in in_chunks(positions))
        entries = (_decode(body) for query in found for body in self.connection.scalars(query))
        return {entry.position: entry for entry in entries}

    def granted(self, entries: Sequence[Detection]) -> list[Detection]:
        """Keep the detections that belong to a granted venue or to no venue."""
        return [e for e in entries if e.venue is None or self.grants.has_venue(e.venue)]

    def between(
        self,
        after: int,
        until: int,
        *,
        event_ids: Collection[str] | None,
        types: Collection[DetectionType] | None,
        limit: int,
    ) -> list[tuple[Detection, bool]]:
        """Return detections in order, each with whether its transcript's text may now be shown."""
        found = self._visible(event_ids, _log.position.between(after + 1, until))
        if types is not None:
            found = found.where(_log.type.in_(types))
        rows = self.connection.execute(found.order_by(_log.position).limit(limit))
        return [(_decode(body), rights in OPEN_RIGHTS) for body, rights in rows]

    def market_events(self, transcript: Transcript, after: int = 0) -> set[str | None]:
        """Return the venue events that a transcript's detections name."""
        its = _log.event_id == transcript.event_id, _log.position > after
        named = select(_log.market_event_id).where(*its)
        return set(self.connection.scalars(named.distinct()))

    def last_live(self, event_ids: Collection[str] | None, limit: int) -> list[Detection]:
        found = self._visible(event_ids, _log.is_live)
        rows = self.connection.execute(found.order_by(_log.position.desc()).limit(limit))
        return [_decode(body) for body, _ in rows]

    def announced(self, transcript: Transcript, from_slot: int) -> list[Announced]:
        """Return the announced mentions that end in this slot or a later one."""
        rows = self.connection.execute(_ANNOUNCED, {"id": transcript.id, "slot": from_slot})
        return [Announced(*row) for row in rows]

    def counts(self, transcript: Transcript, watches: Collection[str]) -> dict[str, int]:
        chunks = ({"id": transcript.id, "watches": chunk} for chunk in in_chunks(watches))
        return {watch: n for each in chunks for watch, n in self.connection.execute(_COUNTS, each)}

    def announce(
        self, transcript: Transcript, gone: Sequence[Announced], current: Sequence[Announced]
    ) -> None:
        for chunk in in_chunks(each.position for each in gone):
            self.connection.execute(delete(announced).where(announced.c.position.in_(chunk)))
        own = {"transcript_id": transcript.id}
        self._upsert(announced, [own | each._asdict() for each in current])

    def _visible(
        self, event_ids: Collection[str] | None, within: ColumnElement[bool]
    ) -> Select[str, str]:
        found = select(_log.body, transcripts.c.rights).join(
            transcripts, transcripts.c.event_id == _log.event_id
        )
        if event_ids is not None:
            # Inside each choice, so that both indexes are read from the cursor on.
            columns = (_log.event_id, _log.market_event_id)
            within = or_(*(column.in_(sorted(event_ids)) & within for column in columns))
        found = found.where(within)
        if (venues := self.grants.venues) is not None:
            found = found.where(or_(_log.venue.is_(None), _log.venue.in_(sorted(venues))))
        if not self.grants.is_own:
            # What the operator watches beside the markets is their own affair.
            found = found.where(or_(_log.venue.is_not(None), _log.type == "event_ended"))
        return found
