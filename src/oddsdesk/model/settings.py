"""Settings come from the environment, then from `config.toml` in the home folder."""

import base64
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, cast, get_args, get_type_hints
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from oddsdesk.model.methods import DEFAULT_METHOD, Method
from oddsdesk.model.refusal import Refusal

CONFIG_FILE = "config.toml"
SIGNING_KEY_FILE = "signing-key.pem"
ENV_PREFIX = "ODDSDESK_"


def names_in(items: Iterable[str]) -> list[str]:
    names = (name.strip().lower() for item in items for name in item.split(","))
    return list(dict.fromkeys(name for name in names if name))


def split_names(value: object) -> object:
    """Lists of names may be typed as one string with commas, in any letter case."""
    items = [value] if isinstance(value, str) else value
    is_texts = isinstance(items, list | tuple) and all(isinstance(item, str) for item in items)
    return names_in(cast(list[str], items)) if is_texts else value


def _whole_address(url: str) -> str:
    if not url.startswith(("http://", "https://")) or any(mark in url for mark in "?@#"):
        raise ValueError("must be an http or https address with no query and no credentials")
    return url


def _base_address(url: str) -> str:
    return _whole_address(url).rstrip("/")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _private_address(url: str) -> str:
    if not (url.startswith("https://") or is_loopback(url)):
        raise ValueError("must be an https address, unless it is on this machine")
    return url


def _webhook_secret(secret: SecretStr) -> SecretStr:
    try:
        key = base64.b64decode(secret.get_secret_value().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < 24:
        raise ValueError("must be 24 bytes or more in base64, as from `openssl rand -base64 32`")
    return secret


def _bot_token(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"\d+:[\w-]+", token.get_secret_value(), re.ASCII):
        raise ValueError("must be a bot token: digits, a colon, and then letters")
    return token


Names = Annotated[list[str], NoDecode, BeforeValidator(split_names)]
BaseAddress = Annotated[str, AfterValidator(_base_address)]
PrivateAddress = Annotated[BaseAddress, AfterValidator(_private_address)]
Money = Annotated[Decimal, Field(gt=0, le=10**12, decimal_places=2)]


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

    offline: bool = Field(
        False, description="Forbid every call to a feed, and any other call off this machine."
    )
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

    currency: str = Field(
        "USD", pattern=r"^[A-Za-z]{3,5}$", description="What the gate's stakes and caps are in."
    )
    gate_max_boost_pct: Decimal = Field(
        Decimal(5), ge=0, le=1000, description="How far over the fair odds a boost may be."
    )
    gate_max_stake: Money = Field(Decimal(100), description="The cap on `max_stake`, for one bet.")
    gate_default_total_stake: Money = Field(
        Decimal(1000), description="`max_total_stake` where a proposal names none."
    )
    gate_max_event_liability: Money = Field(
        Decimal(10_000), description="The cap on open liability for one event."
    )
    gate_max_total_liability: Money = Field(
        Decimal(50_000), description="The cap on open liability in all."
    )
    gate_max_pending: int = Field(20, ge=0, description="How many proposals may wait for a person.")
    gate_reference_books: Names = Field(
        [], description="The books that count in the gate's fair price. Empty means all."
    )
    gate_house_sources: Names = Field([], description="Your own prices, which never count.")
    gate_reference_seconds: int = Field(
        900, ge=1, le=86_400, description="How lately a book must have been seen to count."
    )
    gate_devig: Method = Field(DEFAULT_METHOD, description="The gate's de-vig method.")
    gate_proposal_seconds: int = Field(
        1800, ge=1, le=604_800, description="The time to decide, and then the time to publish."
    )
    gate_token_seconds: int = Field(300, ge=1, le=3600, description="How long a token lasts.")
    webhook_url: (
        Annotated[str, AfterValidator(_whole_address), AfterValidator(_private_address)] | None
    ) = Field(
        None, description="Where boosts are sent. Without it they go to `boosts.jsonl` in the home."
    )
    webhook_secret: Annotated[SecretStr, AfterValidator(_webhook_secret)] | None = Field(
        None, description="The Standard Webhooks secret that signs them."
    )
    telegram_token: Annotated[SecretStr, AfterValidator(_bot_token)] | None = Field(
        None, description="The token of the bot that sends approval cards."
    )
    telegram_chat_id: int | None = Field(
        None, description="One chat for all cards. Without it each approver gets their own."
    )
    telegram_url: PrivateAddress = Field(
        "https://api.telegram.org", description="The base address of Telegram's Bot API."
    )

    def require_reachable(self, name: str, url: str) -> None:
        """An offline desk still talks to its own machine."""
        if self.offline and not is_loopback(url):
            raise Refusal("not_configured", f"{name} is not called, because the desk is offline.")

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


_SECRETS = {name for name, kind in get_type_hints(Settings).items() if SecretStr in get_args(kind)}


def is_secret(name: str) -> bool:
    return name in _SECRETS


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
