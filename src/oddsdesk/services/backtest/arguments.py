"""Defines the orders and rules that a caller passes to a simulation."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from oddsdesk.model.time import SECOND
from oddsdesk.replay.orders import Side, TimeInForce
from oddsdesk.replay.plan import PlannedOrder
from oddsdesk.replay.strategy import MAX_SIZE
from oddsdesk.services.answers import AnyCase, Arguments, Text, Time, as_objects
from oddsdesk.services.backtest.history_source import ReplayData
from oddsdesk.services.backtest.inputs import BacktestScope
from oddsdesk.services.markets.history import IntervalArgument, step_of

MAX_ORDERS, MAX_RULES = 1000, 100

_TRIGGERS = ("phrase", "price_below", "price_above")


class ReplayedOn(Arguments):
    data: Annotated[ReplayData, AnyCase] = Field(
        "tape", description="candles and trades need no recording, and fill approximately."
    )
    interval: IntervalArgument | None = None
    start: Time | None = None
    end: Time | None = None

    def scope(self, market_ids: Sequence[str], event_id: str | None) -> BacktestScope:
        step = step_of(self.interval) if self.interval else None
        return BacktestScope(market_ids, event_id, None, self.start, self.end, self.data, step)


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


class WideRule(_Spec):
    # A rule of `run_simulation`, which may also be for many markets, or wait for a move.
    market_id: Text | None = None  # type: ignore[assignment]
    event_id: Text | None = Field(None, description="Or each market of an event or a series.")
    series: Text | None = None
    price: float | None = Field(None, gt=0, lt=1, description="The limit. Default: the trigger.")  # type: ignore[assignment]
    phrase: Text | None = None
    price_below: float | None = Field(None, gt=0, lt=1, description="A buy watches the ask.")
    price_above: float | None = Field(None, gt=0, lt=1)
    move: float | None = Field(None, gt=-1, lt=1, description="Of the midpoint: 0.1, or -0.1.")
    within_seconds: int = Field(3600, ge=1, le=10**8)

    @model_validator(mode="after")
    def _is_one_rule(self) -> Self:
        for names in (("market_id", "event_id", "series"), (*_TRIGGERS, "move")):
            if sum(bool(getattr(self, name)) for name in names) != 1:
                raise ValueError(f"a rule needs exactly one of {', '.join(names)}")
        if self.limit is None:
            raise ValueError("price: give the limit, which this trigger does not imply")
        return self

    @property
    def limit(self) -> float | None:
        return self.price or (self.price_below if self.side == "buy" else self.price_above)

    def step_on(self, market_id: str) -> PlannedOrder:
        own = self.model_dump(include=set(PlannedOrder._fields))
        own |= {"market_id": market_id, "price": self.limit, "within": self.within_seconds * SECOND}
        return PlannedOrder(**own)


Orders = Annotated[list[OrderSpec], BeforeValidator(as_objects), Field(max_length=MAX_ORDERS)]
Rules = Annotated[
    list[RuleSpec],
    BeforeValidator(as_objects),
    Field(max_length=MAX_RULES, description="Each has one trigger, and fires once."),
]
WideRules = Annotated[
    list[WideRule],
    BeforeValidator(as_objects),
    Field(max_length=MAX_RULES, description="Each has one trigger, and fires once."),
]
