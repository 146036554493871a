"""`set_profile` shows the caller's profile, and changes the parts that are given."""

from collections.abc import Collection
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator
from typing_extensions import TypedDict

from oddsdesk.model.profile import Profile, commission_pct
from oddsdesk.model.refusal import Missing
from oddsdesk.model.responses import OddsFormat
from oddsdesk.model.setting_types import split_names
from oddsdesk.model.sources import source_of
from oddsdesk.services.answers import Answer, Arguments, Names, Text
from oddsdesk.services.context import Context
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.profile_checks import (
    checked_commissions,
    checked_sources,
    checked_timezone,
)
from oddsdesk.services.odds.source_names import GROUPS, is_named

_SOURCE_GROUPS = (*GROUPS, "all")
_REFERENCE_GROUPS = (*_SOURCE_GROUPS, "sharp")

ProfilePart = Literal[
    "all", "my_sources", "reference", "commissions", "odds_format", "timezone", "stake"
]


def _rates(value: object) -> object:
    """Read `betfair_ex_uk=2,matchbook=4%` into a mapping."""
    if isinstance(value, dict):
        value = [f"{name}={rate}" for name, rate in value.items()]
    items = split_names(value)
    if not isinstance(items, list):
        return value
    pairs = [str(item).partition("=") for item in items]
    rates = {name.strip(): rate.removesuffix("%") for name, _, rate in pairs if rate}
    if len(rates) < len(pairs):
        raise ValueError("must give each exchange one percentage, as betfair_ex_uk=2,matchbook=4")
    return rates


Commissions = Annotated[
    dict[Text, float], BeforeValidator(_rates), WithJsonSchema({"type": "string"})
]


class ProfileChange(Arguments):
    my_sources: Names | None = Field(None, description="Where the user can bet.")
    reference: Names | None = Field(None, description="Judges edges: sharp, or source names.")
    commissions: Commissions | None = Field(
        None, description="Percent of net winnings: betfair_ex_uk=2,matchbook=4"
    )
    odds_format: arguments.Format | None = None
    timezone: Text | None = Field(None, description="Such as America/New_York.")
    stake: float | None = Field(None, ge=1, le=10**7)
    clear: Annotated[list[ProfilePart], BeforeValidator(split_names)] | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _clear_as_a_flag(cls, given: Any, validate: Any) -> Any:
        """Read `clear=true` as `clear=all`."""
        flag = {"true": ["all"], "false": None}
        clear = given.get("clear")
        if isinstance(clear, bool | str) and str(clear).lower() in flag:
            given = {**given, "clear": flag[str(clear).lower()]}
        return validate(given)


class ProfileRow(TypedDict):
    my_sources: list[str]
    reference: list[str]
    commissions: dict[str, float]
    odds_format: OddsFormat | None
    timezone: str | None
    stake: float | None


def set_profile(context: Context, change: ProfileChange) -> Answer[ProfileRow]:
    with context.store.read() as db:
        profile = db.profiles.get()
        held = {totals.source for totals in db.captures.source_totals()}
    given = _checked(change, held)
    if given or change.clear:
        with context.store.write() as db:
            profile = _cleared(db.profiles.get(), change.clear or ())
            given["commissions"] = {**profile.commissions, **given.get("commissions", {})}
            profile = replace(profile, **given)
            db.profiles.put(profile)
    row = ProfileRow(
        my_sources=list(profile.my_sources),
        reference=list(profile.reference),
        commissions=dict(profile.commissions),
        odds_format=profile.odds_format,
        timezone=profile.timezone,
        stake=profile.stake,
    )
    return Answer(row, context.clock(), _notices(profile, held))


def _checked(change: ProfileChange, held: Collection[str]) -> dict[str, Any]:
    """Return the parts that were given, as the profile holds them."""
    parts = {
        "my_sources": checked_sources("my_sources", change.my_sources or (), held, _SOURCE_GROUPS),
        "reference": checked_sources("reference", change.reference or (), held, _REFERENCE_GROUPS),
        "commissions": checked_commissions(change.commissions or {}, held),
        "odds_format": change.odds_format,
        "timezone": change.timezone and checked_timezone(change.timezone),
        "stake": change.stake,
    }
    return {name: value for name, value in parts.items() if value}


def _cleared(profile: Profile, parts: Collection[str]) -> Profile:
    empty = Profile()
    if "all" in parts:
        return empty
    return replace(profile, **{name: getattr(empty, name) for name in parts})


def _notices(profile: Profile, held: Collection[str]) -> list[Missing]:
    """Say which named sources have no prices yet, and which exchanges lack a commission."""
    named = dict.fromkeys([*profile.my_sources, *profile.reference, *profile.commissions])
    unheld = [
        name
        for name in named
        if name not in _REFERENCE_GROUPS and source_of(name).kind != "venue"
        if not any(is_named(source, [name]) for source in held)
    ]
    unpriced = [
        source
        for source in sorted(held)
        if source_of(source).kind == "exchange" and is_named(source, profile.my_sources)
        if commission_pct(source, profile.commissions) is None
    ]
    no_prices = "no prices are held under this name yet; see list_sources"
    no_commission = "its commission is not set, so its prices have no net odds and no edge"
    return [
        *(Missing(what=name, why=no_prices) for name in unheld),
        *(Missing(what=source, why=no_commission) for source in unpriced),
    ]
