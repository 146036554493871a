"""Settings come from the environment, then from `config.toml` in the home folder."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, cast

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from oddsdesk.model.refusal import Refusal

CONFIG_FILE = "config.toml"
ENV_PREFIX = "ODDSDESK_"


def names_in(items: Iterable[str]) -> list[str]:
    names = (name.strip().lower() for item in items for name in item.split(","))
    return list(dict.fromkeys(name for name in names if name))


def split_names(value: object) -> object:
    """Lists of names may be typed as one string with commas, in any letter case."""
    items = [value] if isinstance(value, str) else value
    is_texts = isinstance(items, list | tuple) and all(isinstance(item, str) for item in items)
    return names_in(cast(list[str], items)) if is_texts else value


def _base_address(url: str) -> str:
    if not url.startswith(("http://", "https://")) or any(mark in url for mark in "?@#"):
        raise ValueError("must be an http or https address with no query and no credentials")
    return url.rstrip("/")


Names = Annotated[list[str], NoDecode, BeforeValidator(split_names)]
BaseAddress = Annotated[str, AfterValidator(_base_address)]


class Settings(BaseSettings):
    # An unknown name is refused: a misspelt limit must not fall back to its default unseen.
    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX,
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
    )

    offline: bool = Field(False, description="Forbid every call to a feed.")
    toolsets: Names = Field([], description="The toolsets that a server offers. Empty means all.")
    read_only: bool = Field(False, description="Offer no tool that writes or spends.")
    capture_retention_days: int = Field(
        90, ge=0, description="`prune` removes raw captures that were stored longer ago than this."
    )

    odds_api_key: SecretStr | None = Field(None, description="Your key for The Odds API.")
    odds_api_url: BaseAddress = Field(
        "https://api.the-odds-api.com", description="The base address of The Odds API."
    )
    odds_api_monthly_credits: int = Field(
        500, ge=0, description="The most credits that this desk may spend in a calendar month."
    )
    odds_api_regions: Names = Field(
        ["us"], min_length=1, description="The regions whose books are fetched by default."
    )
    odds_api_market_types: Names = Field(
        ["h2h"], min_length=1, description="The market types that are fetched by default."
    )
    odds_api_poll_seconds: int = Field(
        300, ge=30, description="The shortest time between routine polls of one sport."
    )
    odds_api_closing_lead_seconds: int = Field(
        180, ge=30, le=900, description="How long before a start the closing poll is made."
    )

    venues: Annotated[
        list[Literal["kalshi", "polymarket", "none"]], NoDecode, BeforeValidator(split_names)
    ] = Field(
        ["kalshi", "polymarket"], description="The prediction venues that are called, or `none`."
    )
    kalshi_url: BaseAddress = Field(
        "https://external-api.kalshi.com/trade-api/v2", description="The base address of Kalshi."
    )
    kalshi_requests_per_second: int = Field(
        15, ge=1, le=1000, description="For all processes on this home together."
    )
    kalshi_whole_cents: bool = Field(
        False, description="Round Kalshi costs up to a cent, as for an account through a broker."
    )
    polymarket_gamma_url: BaseAddress = Field(
        "https://gamma-api.polymarket.com", description="The base address of Polymarket's listings."
    )
    polymarket_clob_url: BaseAddress = Field(
        "https://clob.polymarket.com", description="The base address of Polymarket's books."
    )
    polymarket_data_url: BaseAddress = Field(
        "https://data-api.polymarket.com", description="The base address of Polymarket's history."
    )
    polymarket_requests_per_second: int = Field(
        18, ge=1, le=1000, description="For all processes on this home together."
    )
    catalogue_closed_days: int = Field(
        3, ge=0, le=90, description="How many days of closed markets a sync reaches back for."
    )
    catalogue_keep_days: int = Field(
        14, ge=1, description="How long an ended market that nobody read stays in the index."
    )
    catalogue_capture_megabytes: int = Field(
        2000, ge=0, description="The most raw catalogue pages kept, before tenfold compression."
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def is_secret(name: str) -> bool:
    return Settings.model_fields[name].annotation == SecretStr | None


def default_home() -> Path:
    if named := os.environ.get(f"{ENV_PREFIX}HOME"):
        return Path(named).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("oddsdesk", appauthor=False)


def setting_name(typed: str) -> str:
    """`ODDSDESK_ODDS_API_KEY` and `odds-api-key` both name `odds_api_key`."""
    return typed.strip().lower().replace("-", "_").removeprefix(ENV_PREFIX.lower())


def read_config(home: Path) -> dict[str, Any]:
    path = home / CONFIG_FILE
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise Refusal("not_configured", f"{path} cannot be read: {error}. Fix it.") from None
    return {setting_name(name): value for name, value in stored.items()}


def faults_of(error: ValidationError) -> str:
    """Names each faulty field and never its value, which may be a secret."""
    faults = []
    for fault in error.errors():
        is_unknown = fault["type"] == "extra_forbidden"
        cause = "unknown name" if is_unknown else fault["msg"].removeprefix("Value error, ")
        faults.append(f"{fault['loc'][0]}: {cause}" if fault["loc"] else cause)
    return "; ".join(faults)


def settings_from(stored: Mapping[str, Any]) -> Settings:
    try:
        return Settings(**stored)
    except ValidationError as error:
        raise Refusal(
            "not_configured",
            f"A setting is wrong ({faults_of(error)}). Fix it in the environment or with "
            "`oddsdesk config set` or `unset`.",
        ) from None


def load_settings(home: Path) -> Settings:
    return settings_from(read_config(home))
