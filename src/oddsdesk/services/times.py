"""Defines the type of every time argument, which may be absolute or relative."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Annotated

from pydantic import BeforeValidator, ValidationInfo, WithJsonSchema

from oddsdesk.model.time import (
    Clock,
    Instant,
    parse_day,
    parse_instant,
    parse_offset,
    start_of_day,
    system_clock,
    to_datetime,
    to_instant,
)

_UPPER_BOUNDS = ("end", "as_of", "expires_at", "_before")
"""An argument is an upper bound if its name ends in one of these."""


@dataclass
class TimeOrigin:
    """Resolves the relative times of one call, all from the same moment."""

    clock: Clock = system_clock
    zone: Callable[[], tzinfo] = lambda: UTC
    now: Instant | None = None
    """It stays None until a relative time needs it."""

    def resolve(self, value: object, *, name: str = "") -> Instant:
        """Return the instant that the argument of this name means, or raise `ValueError`."""
        try:
            return (
                to_instant(value) if isinstance(value, datetime) else self._read(str(value), name)
            )
        except (ValueError, OverflowError):
            raise ValueError(
                "must be a time such as 2026-07-10T19:15:00Z, now, -90m, -24h, +3d or today"
            ) from None

    def _read(self, text: str, name: str) -> Instant:
        if (offset := parse_offset(text)) is not None:
            return to_instant(to_datetime(self._now() + offset))  # This checks the year.
        if (days := parse_day(text)) is None:
            return parse_instant(text)
        if not name.endswith(_UPPER_BOUNDS):
            return start_of_day(self._now(), self.zone(), days_ahead=days)
        end = start_of_day(self._now(), self.zone(), days_ahead=days + 1) - 1
        # Nothing is known yet of the rest of today.
        return min(end, self._now()) if name == "as_of" and days == 0 else end

    def _now(self) -> Instant:
        if self.now is None:
            self.now = self.clock()
        return self.now


def _instant(value: object, info: ValidationInfo) -> Instant:
    origin: TimeOrigin = info.context or TimeOrigin()
    return origin.resolve(value, name=info.field_name or "")


Time = Annotated[Instant, BeforeValidator(_instant), WithJsonSchema({"type": "string"})]
