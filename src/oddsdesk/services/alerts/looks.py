"""Defines what one look at an alert's target finds."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple


class Find(NamedTuple):
    """One condition that is met now, on a current price."""

    key: str
    text: str
    row: Mapping[str, Any]
    sources: Collection[str]
    feeds: Collection[str]


class Look(NamedTuple):
    finds: Sequence[Find] = ()
    near: Collection[str] | None = None
    """The conditions that have not cleared by the margin. With None, none is known to have."""
    blind: str | None = None
    is_over: bool = False
    """Whether the target can never meet the condition again, as a settled market cannot."""
    position: int | None = None
