"""Defines the arguments that name one bet, or the legs of a parlay."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from oddsdesk.services.answers import Arguments, Read, Text, as_objects
from oddsdesk.services.odds import arguments

MAX_LEGS = 12


class Leg(Arguments):
    event_id: Text | None = None
    game: Text | None = None
    market_type: Text | None = None
    outcome: Text
    line: float | None = Field(None, ge=-(10**6), le=10**6)
    subject: Text | None = None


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
        return self

    @property
    def all_legs(self) -> list[Leg]:
        """The legs, or the one bet. A leg that names no game takes the slip's."""
        if not self.legs:
            return [Leg(**self.model_dump(include=set(Leg.model_fields)))]
        shared = {"event_id": self.event_id, "game": self.game}
        return [
            leg if leg.event_id or leg.game else leg.model_copy(update=shared) for leg in self.legs
        ]
