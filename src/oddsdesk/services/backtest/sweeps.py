"""Reads a sweep of parameters, and scores a strategy at each combination."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Annotated, Any

import msgspec
from pydantic import BeforeValidator, Field

from oddsdesk.model.refusal import Refusal
from oddsdesk.replay.strategy import Strategy
from oddsdesk.services.answers import Text
from oddsdesk.services.backtest.replaying import Replay
from oddsdesk.services.backtest.reports import SweepRow

MAX_COMBINATIONS = 36

Values = Mapping[str, Any]


def _as_texts(given: object) -> object:
    """Take an object of names and values too, as a program or some hosts would send it."""
    if isinstance(given, str) and given.lstrip().startswith(("{", "[")):
        given = msgspec.json.decode(given)
    if not isinstance(given, Mapping):
        return given.split(";") if isinstance(given, str) else given
    listed = (
        (name, its if isinstance(its, list | tuple | range) else [its])
        for name, its in given.items()
    )
    return [f"{name}={','.join(map(str, its))}" for name, its in listed]


Assignments = Annotated[list[Text], BeforeValidator(_as_texts), Field(max_length=20)]


def assigned(texts: list[str]) -> dict[str, str]:
    if wrong := [text for text in texts if not text.partition("=")[2].strip()]:
        raise Refusal("invalid_argument", f"{wrong[0]!r} is not NAME=VALUE.")
    return {name.strip(): value.strip() for name, value in (it.split("=", 1) for it in texts)}


def combinations(sweep: list[str]) -> list[dict[str, str]]:
    choices = {name: [it.strip() for it in its.split(",")] for name, its in assigned(sweep).items()}
    if (count := prod(map(len, choices.values()))) > MAX_COMBINATIONS:
        raise Refusal(
            "invalid_argument", f"That is {count:,} runs, and a sweep takes {MAX_COMBINATIONS}."
        )
    rows = product(*choices.values()) if choices else ()
    return [dict(zip(choices, row, strict=True)) for row in rows]


def swept(
    replay: Replay, makers: Sequence[tuple[Values, Callable[[], Strategy]]], since: int | None
) -> Iterator[SweepRow]:
    for values, make in makers:
        its = replay.score(make(), since)
        yield SweepRow(
            params=dict(values),
            profit=its["profit"],
            profit_with_unsettled=its["profit_with_unsettled"],
            fills=its["fills"],
            fill_rate=its["fill_rate"],
            max_drawdown=its["max_drawdown"],
        )
