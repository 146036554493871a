"""Options that several commands take."""

from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from oddsdesk.model.refusal import Refusal

if TYPE_CHECKING:
    from oddsdesk.services.answers import Arguments

A = TypeVar("A", bound="Arguments")


class AudienceName(StrEnum):
    SPORTS = "sports"
    MARKETS = "markets"
    OPERATOR = "operator"


AudienceOption = Annotated[
    AudienceName | None,
    typer.Option("--for", case_sensitive=False, help="Offer only the tools for this kind of user."),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON on standard output.")]
Namespace = Annotated[str, typer.Option(help="Whose gate. Without keys there is only `local`.")]
ReadOnlyFlag = Annotated[
    bool, typer.Option("--read-only", help="Offer no tool that writes or spends.")
]
Toolsets = Annotated[
    list[str] | None, typer.Option(help="Offer only these toolsets, separated by commas.")
]


def toolset_names(typed: list[str] | None) -> list[str]:
    from oddsdesk.model.setting_types import names_in
    from oddsdesk.operations.visibility import check_toolsets

    names = names_in(typed or [])
    try:
        check_toolsets(names)
    except Refusal as refusal:
        raise typer.BadParameter(refusal.message, param_hint="--toolsets") from None
    return names


def checked(options: type[A], given: Mapping[str, object]) -> A:
    """Validate a command's options, reporting a bad one as a usage error and not a refusal."""
    from pydantic import ValidationError

    from oddsdesk.model.settings import faults_of

    try:
        return options.model_validate(dict(given))
    except ValidationError as error:
        raise typer.BadParameter(faults_of(error)) from None
