"""Builds the address and rate limit settings of each installed venue."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, create_model, model_validator
from pydantic_settings import BaseSettings, NoDecode

from oddsdesk.model.setting_types import BaseAddress, SocketAddress, split_names
from oddsdesk.model.venues import PROFILES, VENUES, VenueProfile


def _fields() -> Iterator[tuple[str, tuple[object, object]]]:
    for venue, profile in PROFILES.items():
        for name, address in profile.addresses.items():
            kind = SocketAddress if address.default.startswith("ws") else BaseAddress
            yield f"{venue}_{name}", (kind, Field(address.default, description=address.description))
        yield f"{venue}_requests_per_second", (int | None, _rate_field(profile))


def _rate_field(profile: VenueProfile) -> object:
    usual, signed = profile.requests_per_second, profile.signed_requests_per_second
    about = "For all processes on this home together."
    if signed:
        about += f" If unset, {usual} without a key and {signed} with one."
    return Field(None if signed else usual, ge=1, le=1000, description=about)


def _with_default_venues(stated: dict[str, Any]) -> dict[str, Any]:
    """Leave out an optional venue's real address where other venues are sent somewhere else."""
    redirected = {
        venue
        for venue, profile in PROFILES.items()
        for name, address in profile.addresses.items()
        if stated.get(f"{venue}_{name}", address.default) != address.default
    }
    if "venues" in stated or not redirected:
        return stated
    called = [name for name, its in PROFILES.items() if name in redirected or not its.is_optional]
    return stated | {"venues": called}


if TYPE_CHECKING:

    class VenueSettings(BaseSettings):
        venues: list[str]

else:
    VenueSettings = create_model(
        "VenueSettings",
        __base__=BaseSettings,
        __cls_kwargs__={"defer_build": True},
        __validators__={"_venues": model_validator(mode="before")(_with_default_venues)},
        venues=(
            Annotated[list[Literal[*VENUES, "none"]], NoDecode, BeforeValidator(split_names)],
            Field(list(VENUES), description="The prediction venues that are called, or `none`."),
        ),
        **dict(_fields()),
    )
