"""Settings come from the environment, then from `config.toml` in the home folder."""

import os
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args, get_type_hints

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from oddsdesk.model.methods import DEFAULT_METHOD, Method
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.setting_types import (
    BaseAddress,
    BearerKey,
    BotToken,
    EvmAddress,
    MoneySetting,
    NamesSetting,
    PostgresqlAddress,
    PricesSetting,
    PrivateAddress,
    WebhookAddress,
    WebhookSecret,
    is_loopback,
)
from oddsdesk.model.venue_settings import VenueSettings

CONFIG_FILE = "config.toml"
SIGNING_KEY_FILE = "signing-key.pem"
ENV_PREFIX = "ODDSDESK_"
HOME_VARIABLE = f"{ENV_PREFIX}HOME"


class Settings(VenueSettings):
    # An unknown name is refused: a misspelt limit must not fall back to its default unseen.
    model_config = SettingsConfigDict(
        defer_build=False,
        env_prefix=ENV_PREFIX,
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
    )

    offline: bool = Field(
        False,
        description="Forbid every call to a feed, and any other call off this machine but to "
        "the desk's own database and bucket.",
    )
    toolsets: NamesSetting = Field(
        [], description="The toolsets that a server offers. Empty means all."
    )
    bet_accounts: NamesSetting = Field(
        [],
        description="Accounts whose trades are read into the ledger: a venue whose key is set, or "
        "a venue and a wallet's address with a colon between them.",
    )
    read_only: bool = Field(False, description="Offer no tool that writes or spends.")
    capture_retention_days: int = Field(
        90, ge=0, description="`prune` removes raw captures that were stored longer ago than this."
    )

    sql_seconds: float = Field(30, gt=0, le=86_400, description="How long a query may run.")
    sql_memory_megabytes: int = Field(1024, ge=64, description="How much memory it may use.")

    odds_api_key: SecretStr | None = Field(None, description="Your key for The Odds API.")
    odds_api_url: BaseAddress = Field(
        "https://api.the-odds-api.com", description="The base address of The Odds API."
    )
    odds_api_monthly_credits: int = Field(
        500, ge=0, description="The most credits that this desk may spend in a calendar month."
    )
    odds_api_regions: NamesSetting = Field(
        ["us"], min_length=1, description="The regions whose books are fetched by default."
    )
    odds_api_bookmakers: NamesSetting = Field(
        [], description="Books to fetch by name, in place of the regions. Ten cost one region."
    )
    odds_api_market_types: NamesSetting = Field(
        ["h2h"], min_length=1, description="The market types that are fetched by default."
    )
    odds_api_poll_seconds: int = Field(
        300, ge=30, description="The shortest time between routine polls of one sport."
    )
    odds_api_closing_lead_seconds: int = Field(
        180, ge=30, le=900, description="How long before a start the closing poll is made."
    )
    odds_api_record_scores: bool = Field(
        False, description="Let the recorder fetch results, for at most 2 credits a sport a day."
    )

    espn: bool = Field(False, description="Fetch results and one book's lines from ESPN.")
    espn_url: BaseAddress = Field(
        "https://site.api.espn.com", description="The base address of ESPN's scoreboards."
    )
    espn_odds_url: BaseAddress = Field(
        "https://sports.core.api.espn.com", description="The base address of its closing lines."
    )
    espn_poll_seconds: int = Field(
        600, ge=120, description="The time between routine polls of one sport at ESPN."
    )
    espn_pause_seconds: float = Field(
        1, ge=0, le=10, description="How long a process waits between two requests to ESPN."
    )

    kalshi_whole_cents: bool = Field(
        False, description="Round Kalshi costs up to a cent, as for an account through a broker."
    )
    kalshi_key_id: BearerKey | None = Field(
        None, description="The id of your Kalshi key, for its stream and for live orders."
    )
    kalshi_key_file: Path | None = Field(None, description="That key's RSA or Ed25519 PEM file.")
    tape_poll_seconds: float = Field(
        2, ge=0.05, le=60, description="How often books are polled where there is no stream."
    )
    tape_check_seconds: float = Field(
        30, ge=0.1, le=3600, description="A stream's book this quiet is compared with REST."
    )
    strategy_tools: bool = Field(False, description="Offer the `strategy` toolset, over stdio.")
    i_understand_live: bool = Field(False, description="Let `oddsdesk run --mode live` start.")
    catalogue_closed_days: int = Field(
        3, ge=0, le=90, description="How many days of closed markets a full sync reaches back for."
    )
    catalogue_full_hours: int = Field(
        0, ge=0, description="Hours between full syncs of a desk in use. With 0, only on request."
    )
    catalogue_keep_days: int = Field(
        14, ge=1, description="How long an ended market that nobody read stays in the index."
    )
    catalogue_capture_megabytes: int = Field(
        2000, ge=0, description="The most raw catalogue pages kept, before tenfold compression."
    )

    currency: str = Field(
        "USD", pattern=r"^[A-Za-z]{3,5}$", description="What the gate's stakes and caps are in."
    )
    gate_max_boost_pct: Decimal = Field(
        Decimal(5), ge=0, le=1000, description="How far over the fair odds a boost may be."
    )
    gate_max_stake: MoneySetting = Field(
        Decimal(100), description="The cap on `max_stake`, for one bet."
    )
    gate_default_total_stake: MoneySetting = Field(
        Decimal(1000), description="`max_total_stake` where a proposal names none."
    )
    gate_max_event_liability: MoneySetting = Field(
        Decimal(10_000), description="The cap on open liability for one event."
    )
    gate_max_total_liability: MoneySetting = Field(
        Decimal(50_000), description="The cap on open liability in all."
    )
    gate_max_pending: int = Field(20, ge=0, description="How many proposals may wait for a person.")
    gate_reference_books: NamesSetting = Field(
        [], description="The books that count in the gate's fair price. Empty means all."
    )
    gate_house_sources: NamesSetting = Field([], description="Your own prices, which never count.")
    gate_reference_seconds: int = Field(
        900, ge=1, le=86_400, description="How lately a book must have been seen to count."
    )
    gate_devig: Method = Field(DEFAULT_METHOD, description="The gate's de-vig method.")
    gate_proposal_seconds: int = Field(
        1800, ge=1, le=604_800, description="The time to decide, and then the time to publish."
    )
    gate_token_seconds: int = Field(300, ge=1, le=3600, description="How long a token lasts.")
    webhook_url: WebhookAddress | None = Field(
        None, description="Where boosts are sent. Without it they go to `boosts.jsonl` in the home."
    )
    webhook_secret: WebhookSecret | None = Field(
        None, description="The Standard Webhooks secret that signs them."
    )
    alert_webhook_url: WebhookAddress | None = Field(
        None, description="Where alerts are sent. It must not be the address that takes boosts."
    )
    alert_webhook_secret: WebhookSecret | None = Field(
        None, description="The Standard Webhooks secret that signs alerts."
    )
    alert_telegram_chat_id: int | None = Field(None, description="The chat that gets alerts.")
    alert_namespaces: NamesSetting = Field(
        ["local"], description="The namespaces whose alerts go to that webhook and that chat."
    )
    telegram_token: BotToken | None = Field(
        None, description="The token of the bot that sends approval cards and alerts."
    )
    telegram_chat_id: int | None = Field(
        None, description="One chat for all cards. Without it each approver gets their own."
    )
    telegram_url: PrivateAddress = Field(
        "https://api.telegram.org", description="The base address of Telegram's Bot API."
    )

    database_url: PostgresqlAddress | None = Field(
        None, description="A PostgreSQL database, in place of the SQLite file in the home."
    )
    object_store_url: str | None = Field(
        None,
        pattern=r"^s3://[\w.-]+(/\w[\w.=-]*)*/?$",
        description="`s3://BUCKET/PREFIX` in place of `objects/` in the home.",
    )
    signing_key_file: Path | None = Field(
        None,
        description="In place of `signing-key.pem` in the home. Servers on one database share it.",
    )

    public_url: BaseAddress | None = Field(
        None, description="The address at which callers reach `serve --http`, as through a proxy."
    )
    http_hosts: NamesSetting = Field([], description="Further names that the Host header may have.")
    http_requests_per_minute: int = Field(
        6000, ge=1, description="On each server, for each key, and for each address with no key."
    )
    key_help: str | None = Field(None, description="Tells a refused caller how to get a key.")

    x402_pay_to: EvmAddress | None = Field(
        None, description="Who is paid. With a facilitator, it turns x402 on."
    )
    x402_facilitator_url: PrivateAddress | None = Field(
        None, description="Checks and settles payments."
    )
    x402_facilitator_key_id: str | None = Field(
        None, description="The id of a Coinbase (CDP) API key, for a facilitator that needs a JWT."
    )
    x402_facilitator_secret: SecretStr | None = Field(
        None, description="That key's secret. With no key id, it is sent as a bearer token."
    )
    x402_network: str = Field(
        "eip155:8453", pattern=r"^eip155:\d+$", description="The chain; Base by default."
    )
    x402_asset: EvmAddress = Field(
        "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
        description="A dollar token with six decimals; USDC by default.",
    )
    x402_asset_name: str = Field("USD Coin", description="The name in its EIP-712 domain.")
    x402_asset_version: str = Field("2", description="The version in its EIP-712 domain.")
    x402_prices: PricesSetting = Field(
        {}, description="Dollars a call, as `get_ticks=0.1,get_odds=0.01`. 0 stops a sale."
    )

    remote_url: PrivateAddress | None = Field(
        None, description="Another desk, whose tools this one offers."
    )
    remote_key: BearerKey | None = Field(None, description="Your key for that desk.")
    remote_namespace: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9_-]+$",
        description="If set, a key of another namespace is refused.",
    )
    remote_push: bool = Field(
        False, description="Hold a socket to that desk while a client is subscribed to mentions."
    )
    remote_max_calls: int = Field(
        20, ge=1, le=100, description="How many calls a process may make."
    )

    @property
    def sells_by_the_call(self) -> bool:
        return bool(self.x402_pay_to and self.x402_facilitator_url)

    def address(self, venue: str, name: str) -> str:
        """Return one of the addresses that a venue's profile declares."""
        return str(getattr(self, f"{venue}_{name}"))

    def signing_key_path(self, home: Path) -> Path:
        return home / (self.signing_key_file or Path(SIGNING_KEY_FILE)).expanduser()

    def require_reachable(self, name: str, url: str) -> None:
        """Refuse an address off this machine while the desk is offline."""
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
    if named := os.environ.get(HOME_VARIABLE):
        return Path(named).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("oddsdesk", appauthor=False)


def setting_name(typed: str) -> str:
    """Return the setting that is meant by `ODDSDESK_ODDS_API_KEY` or `odds-api-key`."""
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
    """Describe each faulty field without its value, which may be a secret."""
    faults = []
    for fault in error.errors():
        is_unknown = fault["type"] == "extra_forbidden"
        cause = "unknown name" if is_unknown else fault["msg"].removeprefix("Value error, ")
        place = " ".join(str(at + 1 if isinstance(at, int) else at) for at in fault["loc"])
        faults.append(f"{place}: {cause}" if place else cause)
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
