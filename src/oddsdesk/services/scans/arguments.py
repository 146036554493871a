"""Defines the arguments that the scans share."""

from typing import Self

from pydantic import Field, model_validator

from oddsdesk.services.answers import Paged, Text, Time
from oddsdesk.services.odds import arguments


class ScanQuery(Paged):
    """Chooses the games of a scan, and whose prices it shows."""

    sport: arguments.SportArgument = None
    event_id: arguments.AnyEventId = None
    market_type: Text = Field(
        arguments.ALL_TYPES, description="h2h, spreads, totals, or see list_markets."
    )
    sources: arguments.Sources = None
    starts_after: Time | None = None
    starts_before: Time | None = Field(None, description="A time, or +6h, today or tomorrow.")
    include_started: bool = False
    as_of: arguments.AsOf = None
    odds_format: arguments.Format = "decimal"

    @model_validator(mode="after")
    def _window_is_in_order(self) -> Self:
        after, before = self.starts_after, self.starts_before
        if after is not None and before is not None and after > before:
            raise ValueError("starts_after is later than starts_before")
        return self


class OfferScanQuery(ScanQuery):
    """Adds what a scan of prices that can be taken needs."""

    stake: float = Field(100, ge=1, le=10**7, description="Dollars spent, fees included.")
    max_age_seconds: int | None = Field(
        None, ge=0, le=10**10, description="Default: 900, or 90 in play."
    )
