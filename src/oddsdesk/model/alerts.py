"""Defines alerts, what each remembers between looks, and what it has fired."""

from typing import Any, Literal

from msgspec import Struct

from oddsdesk.model.time import Instant

AlertKind = Literal["price", "edge", "move", "arbitrage", "phrase"]
AlertStatus = Literal["watching", "off", "done", "expired"]


class Target(Struct, frozen=True, omit_defaults=True):
    """What an alert watches, with every name resolved, and its level."""

    kind: AlertKind
    market_id: str | None = None
    event_id: str | None = None
    sport: str | None = None
    market_type: str | None = None
    outcome: str | None = None
    line: float | None = None
    subject: str | None = None
    sources: tuple[str, ...] | None = None
    phrase: str | None = None
    price_below: float | None = None
    price_above: float | None = None
    min_odds: float | None = None
    min_edge_pct: float | None = None
    min_return_pct: float | None = None
    min_move: float | None = None
    within_seconds: int | None = None

    @property
    def priced_market(self) -> str | None:
        """Return the market whose best prices it watches. A phrase's market is none."""
        return None if self.kind == "phrase" else self.market_id


class Alert(Struct, frozen=True, omit_defaults=True):
    alert_id: str
    namespace: str
    target: Target
    created_at: Instant
    key_id: str | None = None
    """The key with whose grants it looks."""
    note: str | None = None
    repeat: bool = True
    expires_at: Instant | None = None
    status: AlertStatus = "watching"
    started: tuple[str, str] | None = None
    """The recording that was begun for it, which ends with the last alert that needs it."""
    met: frozenset[str] = frozenset()
    """The conditions that have fired, and have not cleared since."""
    position: int = 0
    """How far a phrase alert has read the log of detections."""
    blind: str | None = None
    blind_since: Instant | None = None
    has_said_blind: bool = False
    looked_at: Instant = 0
    """When the look that last changed it began, by the real clock. An older look is ignored."""
    fired_count: int = 0
    fired_at: Instant | None = None


class Firing(Struct, omit_defaults=True):
    alert_id: str
    kind: AlertKind
    type: Literal["alert_fired", "alert_blind"]
    at: Instant
    text: str
    found: dict[str, Any] = {}
    sources: list[str] = []
    feeds: list[str] = []
    """With `sources`, what it rests on. A reader who is not granted all of them is not shown it."""
    note: str | None = None
