"""An operation is declared once. Its tool, its command and its reference page derive from this."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args, get_type_hints

from oddsdesk.services.answers import Answer, Arguments
from oddsdesk.services.context import Context


@dataclass(frozen=True)
class Operation:
    run: Callable[[Context, Any], Answer[Any]]
    """Its name is the operation's, and its annotations are the input and output types."""
    toolset: str
    description: str
    """Says when to reach for the tool."""
    writes: bool = False
    calls_out: bool = False
    """It may contact a feed or another outside service."""
    credits: int = 1
    needs_token: bool = False
    """It acts only with the token of a person's approval."""

    @property
    def name(self) -> str:
        return self.run.__name__

    @cached_property
    def arguments(self) -> type[Arguments]:
        _, arguments, _ = get_type_hints(self.run).values()
        return arguments  # type: ignore[no-any-return]

    @cached_property
    def data_type(self) -> Any:
        return get_args(get_type_hints(self.run)["return"])[0]
