"""Defines the messages in the outbox."""

from typing import NamedTuple

from oddsdesk.model.time import Instant


class Message(NamedTuple):
    """One notice about a subject, such as a proposal, on its way to one destination."""

    id: str
    subject: str
    destination: str
    """The destination's name. Each process finds its address and secret in its own settings."""
    body: str
    attempts: int = 0
    delivered_at: Instant | None = None
    last_error: str | None = None
