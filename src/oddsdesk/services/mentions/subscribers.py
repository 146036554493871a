"""Selects what a subscriber to the log of detections is sent, over any transport."""

import logging
from collections.abc import Collection, Hashable
from contextlib import suppress

import msgspec

from oddsdesk.model.refusal import Refusal
from oddsdesk.services.context import Context
from oddsdesk.services.mentions.linking import MentionSubject
from oddsdesk.services.mentions.log import (
    Detected,
    DetectionRow,
    detections_after,
    latest_position,
    position_of,
    watchable,
)

_DAMAGE = (msgspec.DecodeError, ValueError, ArithmeticError, RecursionError)

log = logging.getLogger(__name__)


class Interest:
    """Selects the detections of some events, each named as a transcript or a venue's event."""

    def __init__(self, subjects: Collection[MentionSubject]) -> None:
        self._event_ids = {subject.event_id for subject in subjects}
        self._transcripts = {each.transcript.event_id for each in subjects if each.transcript}

    def takes(self, row: DetectionRow) -> bool:
        if self._event_ids.isdisjoint((row["event_id"], row["market_event_id"])):
            # An ending names only its transcript.
            return row["type"] == "event_ended" and row["event_id"] in self._transcripts
        self._transcripts.add(row["event_id"])
        return True


def start_position(context: Context, cursor: str | None) -> int:
    if cursor is None:
        return latest_position(context)
    position = position_of(cursor)
    detections_after(context, position, until=position)  # It refuses one ahead of the log.
    return position


def find_subjects(
    context: Context, named: list[str]
) -> tuple[dict[str, MentionSubject], list[str]]:
    """Return each id's subject, and the unknown ids. Those stay, as a listener may begin later."""
    events, unknown = {name: MentionSubject(name, None, []) for name in named}, []
    for name in events:
        try:
            events[name] = watchable(context, name)
        except Refusal as refusal:
            if refusal.code != "not_found":
                raise
            unknown.append(name)
    return events, unknown


def audience_of(context: Context) -> Hashable:
    """Return a value that is equal for callers who can share one read of the log."""
    return context.store.detection_audience


def event_version(context: Context, event_id: str) -> str:
    """Return text that changes whenever the event's transcript or its markets do."""
    _, held, listed = watchable(context, event_id)
    return f"{held and (held.seq, held.ended_at, held.coverage)} {len(listed)}"


def readable_after(context: Context, position: int) -> Detected:
    """Read on from a position. Near a damaged entry, go one by one and pass over that alone."""
    with suppress(*_DAMAGE):
        return detections_after(context, position)
    try:
        return detections_after(context, position, until=position + 1)
    except _DAMAGE as error:
        cause = type(error).__name__
        log.error(
            "Entry %d of the mentions cannot be read (%s), and is left out.", position + 1, cause
        )
        return Detected(rows=[], position=position + 1, has_more=True)
