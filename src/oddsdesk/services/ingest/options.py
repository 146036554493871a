"""Defines the options that the user can give for an import."""

from collections.abc import Mapping
from datetime import tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BeforeValidator, Field

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import DateOrder, OddsFormat, ReadOptions
from oddsdesk.model.time import CLOCK_SKEW, Instant
from oddsdesk.services.answers import AnyCase, Arguments, Time


def _as_pairs(given: object) -> object:
    """Read `NAME=VALUE` texts as a mapping. Several columns to ignore are joined by commas."""
    items = given.items() if isinstance(given, Mapping) else None
    if isinstance(given, str | list | tuple):
        texts = [str(text) for text in ([given] if isinstance(given, str) else given)]
        if wrong := [text for text in texts if "=" not in text]:
            raise ValueError(f"{wrong[0]!r} is not NAME=VALUE")
        items = [text.split("=", 1) for text in texts]  # type: ignore[assignment]
    pairs: dict[str, str] = {}
    for name, value in items or ():
        key = str(name).strip()
        if key in pairs and key != "ignore":
            raise ValueError(f"{key} is given twice")
        listed = value if isinstance(value, list | tuple) else [value]
        pairs[key] = ",".join([*filter(None, [pairs.get(key)]), *map(str, listed)])
    return given if items is None else pairs


_Name = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]
Pairs = Annotated[dict[_Name, _Name], BeforeValidator(_as_pairs), Field(max_length=500)]


class ImportOptions(Arguments):
    captured_at: Time | None = None
    odds_format: Annotated[OddsFormat, AnyCase] | None = None
    timezone: str | None = Field(None, max_length=100)
    date_order: Annotated[DateOrder, AnyCase] | None = None
    market_id: str | None = Field(None, max_length=20_000)
    set: Pairs = Field(default_factory=dict)
    map: Pairs = Field(default_factory=dict)
    sheet: str | None = Field(None, max_length=100)
    replace: bool = False
    replaces: list[int] | None = Field(None, max_length=1000)
    force: bool = False
    dry_run: bool = False
    yes_prices: bool = False

    @property
    def reads_anew(self) -> bool:
        return self.replace or bool(self.replaces)

    @property
    def in_words(self) -> str:
        """Return the options that decide what a file means, the same in any order."""
        pairs = (("set", self.set), ("map", self.map))
        stated = [f"--{kind} {k}={v}" for kind, its in pairs for k, v in sorted(its.items())]
        stated += [f"--sheet {self.sheet}"] if self.sheet else []
        return " ".join(filter(None, (self.odds_format, self.timezone, self.date_order, *stated)))

    def for_reading(self, now: Instant) -> ReadOptions:
        if self.captured_at is not None and self.captured_at > now + CLOCK_SKEW:
            raise Refusal("invalid_argument", "The capture time is in the future.")
        try:
            zone: tzinfo | None = ZoneInfo(self.timezone) if self.timezone else None
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise Refusal(
                "invalid_argument", "The time zone is unknown. Use a name such as America/New_York."
            ) from None
        return ReadOptions(
            now,
            self.captured_at,
            self.odds_format,
            zone,
            self.date_order,
            constants=self.set,
            mappings=self.map,
            sheet=self.sheet,
        )
