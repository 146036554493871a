"""Defines the fields with which a row about one bet begins."""

from typing_extensions import TypedDict


class BetRow(TypedDict):
    event_id: str
    event: str
    sport: str
    starts_at: str
    market_type: str
    subject: str | None
