"""Decides which operations are offered, by one rule for both listing and calling."""

from collections.abc import Collection
from functools import lru_cache
from typing import Literal

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.operation import Operation
from oddsdesk.operations.table import (
    ACCOUNT,
    COLLECT,
    GATE,
    LOCAL_TOOLSETS,
    OPERATIONS,
    STRATEGY,
    TOOLSETS,
)

Deployment = Literal["local", "hosted", "remote"]

_WRITING_TOOLSETS = {GATE, COLLECT, STRATEGY}


def check_toolsets(names: Collection[str]) -> None:
    if unknown := [name for name in names if name not in TOOLSETS]:
        raise Refusal(
            "not_configured",
            f"There is no toolset {unknown[0]}. The toolsets are {', '.join(TOOLSETS)}.",
        )


def check_prices(names: Collection[str]) -> None:
    """Refuse a price for an unknown or free tool, since a misspelt name would go unnoticed."""
    for name in names:
        if name not in OPERATIONS or not OPERATIONS[name].credits:
            raise Refusal(
                "not_configured",
                f"x402_prices names {name}, and no tool of that name costs a credit. "
                "`oddsdesk call` lists the tools.",
            )


def visible(
    place: Deployment, toolsets: Collection[str], read_only: bool, strategy_tools: bool = False
) -> dict[str, Operation]:
    return _visible(place, tuple(toolsets), read_only, strategy_tools).copy()


@lru_cache(maxsize=16)
def _visible(
    place: Deployment, toolsets: tuple[str, ...], read_only: bool, strategy_tools: bool
) -> dict[str, Operation]:
    check_toolsets(toolsets)

    def is_offered(operation: Operation) -> bool:
        toolset = operation.toolset
        writes = operation.writes or toolset in _WRITING_TOOLSETS
        if (read_only and writes) or (place != "local" and toolset in LOCAL_TOOLSETS):
            return False
        if place == "remote" and operation.name == "set_profile":
            return False  # Naming the toolset of reads is no consent to this write.
        if toolset == STRATEGY and not strategy_tools:
            return False
        if toolsets:
            return toolset in toolsets
        if place == "remote":
            return not (writes or operation.waits)
        return place == "hosted" or toolset != ACCOUNT

    return {name: operation for name, operation in OPERATIONS.items() if is_offered(operation)}


def find_operation(offered: dict[str, Operation], name: str) -> Operation:
    if name not in offered:
        raise Refusal(
            "not_found",
            "No such tool is offered here.",
            alternatives=[{"tool": each} for each in offered],
        )
    return offered[name]
