"""Defines the arguments that name one bet, or the legs of a parlay."""

import re
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from oddsdesk.model.markets import H2H
from oddsdesk.model.quotes import OVER, UNDER
from oddsdesk.services.answers import Arguments, Read, Text, as_objects
from oddsdesk.services.odds import arguments

MAX_LEGS = 12
_TOTAL = re.compile(r"(?P<side>o(?:ver)?|u(?:nder)?) ?(?P<line>\d{0,5}\.?\d{1,5})", re.IGNORECASE)
_SIDE = re.compile(r"(?P<side>.+) (?P<line>[+-]\d{0,5}\.?\d{1,5}|0|pk|ml)", re.IGNORECASE)


class Leg(Arguments):
    event_id: Text | None = None
    game: Text | None = None
    market_type: Text | None = None
    outcome: Text
    line: float | None = Field(None, ge=-(10**6), le=10**6)
    subject: Text | None = None

    def spelled_out(self) -> Self:
        """Return the leg with an outcome such as "Chiefs -3", "Chiefs ML" or "o47.5" in parts."""
        typed = " ".join(self.outcome.replace("\N{MINUS SIGN}", "-").split())
        parts: dict[str, object]
        if found := _TOTAL.fullmatch(typed):
            side = OVER if found["side"][0] in "oO" else UNDER
            parts = {"outcome": side, "line": float(found["line"])}
        elif not (found := _SIDE.fullmatch(typed)):
            return self
        elif (line := found["line"].lower()) == "ml":
            parts = {"outcome": found["side"], "market_type": self.market_type or H2H}
        else:
            parts = {"outcome": found["side"], "line": 0.0 if line == "pk" else float(line)}
        if self.line not in (None, parts.get("line")):
            raise ValueError("outcome and line name different lines")
        return self.model_copy(update=parts)


class Slip(Read):
    event_id: arguments.AnyEventId = None
    game: Text | None = Field(
        None, description="Instead of event_id, a team or both: their next game. Default: outcome."
    )
    market_type: arguments.MarketType = None
    outcome: arguments.OutcomeArgument = None
    line: float | None = Field(
        None, ge=-(10**6), le=10**6, description="The total, or the outcome's own handicap."
    )
    subject: arguments.SubjectArgument = None
    legs: Annotated[list[Leg], BeforeValidator(as_objects)] = Field(
        [], max_length=MAX_LEGS, description="A parlay. Each leg is named as a single bet is."
    )

    @model_validator(mode="after")
    def _is_one_bet_or_a_parlay(self) -> Self:
        own = self.model_fields_set & Leg.model_fields.keys() - {"event_id", "game"}
        if self.legs and own:
            raise ValueError(f"with legs, give {', '.join(sorted(own))} inside each leg")
        if not self.legs and self.outcome is None:
            raise ValueError("give an outcome, or legs for a parlay")
        _ = self.all_legs  # Spelling them out may refuse one.
        return self

    @property
    def all_legs(self) -> list[Leg]:
        """The legs, or the one bet. A leg that names no game takes the slip's."""
        if not self.legs:
            return [Leg(**self.model_dump(include=set(Leg.model_fields))).spelled_out()]
        shared = {"event_id": self.event_id, "game": self.game}
        legs = (leg.spelled_out() for leg in self.legs)
        return [leg if leg.event_id or leg.game else leg.model_copy(update=shared) for leg in legs]
