"""Defines the orders and rules that a caller passes to a simulation."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from oddsdesk.replay.orders import Side, TimeInForce
from oddsdesk.replay.plan import PlannedOrder
from oddsdesk.replay.strategy import MAX_SIZE
from oddsdesk.services.answers import AnyCase, Arguments, Text, Time, as_objects

MAX_ORDERS, MAX_RULES = 1000, 100

_TRIGGERS = ("phrase", "price_below", "price_above")


class _Spec(Arguments):
    market_id: Text
    outcome: Text | None = None
    side: Annotated[Side, AnyCase] = "buy"
    price: float = Field(gt=0, lt=1, description="The limit.")
    size: float = Field(gt=0, le=MAX_SIZE)
    time_in_force: Annotated[TimeInForce, AnyCase] = "ioc"

    def step(self) -> PlannedOrder:
        return PlannedOrder(**dict(self))


class OrderSpec(_Spec):
    at: Time


class RuleSpec(_Spec):
    phrase: Text | None = None
    price_below: float | None = Field(None, gt=0, lt=1, description="A buy watches the ask.")
    price_above: float | None = Field(None, gt=0, lt=1)

    @model_validator(mode="after")
    def _has_one_trigger(self) -> Self:
        if sum(getattr(self, name) is not None for name in _TRIGGERS) != 1:
            raise ValueError(f"a rule needs exactly one of {', '.join(_TRIGGERS)}")
        return self


Orders = Annotated[list[OrderSpec], BeforeValidator(as_objects), Field(max_length=MAX_ORDERS)]
Rules = Annotated[
    list[RuleSpec],
    BeforeValidator(as_objects),
    Field(max_length=MAX_RULES, description="Each has one trigger, and fires once."),
]
