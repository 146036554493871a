"""Defines the options that the user can give for an import."""

from datetime import tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import DateOrder, OddsFormat, ReadOptions
from oddsdesk.model.time import CLOCK_SKEW, Instant
from oddsdesk.services.answers import AnyCase, Arguments, Time


class ImportOptions(Arguments):
    captured_at: Time | None = None
    odds_format: Annotated[OddsFormat, AnyCase] | None = None
    timezone: str | None = Field(None, max_length=100)
    date_order: Annotated[DateOrder, AnyCase] | None = None
    market_id: str | None = Field(None, max_length=1000)
    replace: bool = False
    replaces: list[int] | None = Field(None, max_length=1000)
    force: bool = False
    dry_run: bool = False
    yes_prices: bool = False

    @property
    def reads_anew(self) -> bool:
        return self.replace or bool(self.replaces)

    def for_reading(self, now: Instant) -> ReadOptions:
        if self.captured_at is not None and self.captured_at > now + CLOCK_SKEW:
            raise Refusal("invalid_argument", "The capture time is in the future.")
        try:
            zone: tzinfo | None = ZoneInfo(self.timezone) if self.timezone else None
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise Refusal(
                "invalid_argument", "The time zone is unknown. Use a name such as America/New_York."
            ) from None
        return ReadOptions(now, self.captured_at, self.odds_format, zone, self.date_order)
