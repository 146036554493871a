"""Validates the values of settings. No message here repeats a value, which may be a secret."""

import base64
import re
from collections.abc import Iterable
from decimal import Decimal
from ipaddress import ip_address
from typing import Annotated, cast
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import NoDecode


def names_in(items: Iterable[str]) -> list[str]:
    names = (name.strip().lower() for item in items for name in item.split(","))
    return list(dict.fromkeys(name for name in names if name))


def split_names(value: object) -> object:
    """Split a list of names, which may be typed as one string with commas, in any case."""
    items = [value] if isinstance(value, str) else value
    is_texts = isinstance(items, list | tuple) and all(isinstance(item, str) for item in items)
    return names_in(cast(list[str], items)) if is_texts else value


def _whole_address(url: str) -> str:
    if not url.startswith(("http://", "https://")) or any(mark in url for mark in "?@#"):
        raise ValueError("must be an http or https address with no query and no credentials")
    return url


def _base_address(url: str) -> str:
    return _whole_address(url).rstrip("/")


def _socket_address(url: str) -> str:
    if not url.startswith(("ws://", "wss://")) or any(mark in url for mark in "?@#"):
        raise ValueError("must be a ws or wss address with no query and no credentials")
    return url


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


def _postgresql_address(url: SecretStr) -> SecretStr:
    """Check the shape of a PostgreSQL address.

    A stray `@` or `/` would make part of the password a host, which errors then name.
    """
    host = r"(\[[^]@/]+\]|[^][:@/?,]*)(:\d+)?"
    shape = rf"postgres(ql)?(\+psycopg)?://([^@/]*@)?{host}(,{host})*([/?][^@]*)?"
    if not re.fullmatch(shape, url.get_secret_value()):
        raise ValueError(
            "must be postgresql://USER:PASSWORD@HOST:PORT/DATABASE, the password percent-encoded"
        )
    return url


def _header_value(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("must be the key alone, with no spaces")
    return secret


def _pairs(value: object) -> object:
    if not isinstance(value, str):
        return value
    pairs = (pair.partition("=") for pair in names_in([value]))
    return {name.strip(): price.strip() for name, _, price in pairs}


NamesSetting = Annotated[list[str], NoDecode, BeforeValidator(split_names)]
BaseAddress = Annotated[str, AfterValidator(_base_address)]
SocketAddress = Annotated[str, AfterValidator(_socket_address)]
PrivateAddress = Annotated[BaseAddress, AfterValidator(_private_address)]
MoneySetting = Annotated[Decimal, Field(gt=0, le=10**12, decimal_places=2)]
WebhookAddress = Annotated[str, AfterValidator(_whole_address), AfterValidator(_private_address)]
WebhookSecret = Annotated[SecretStr, AfterValidator(_webhook_secret)]
BotToken = Annotated[SecretStr, AfterValidator(_bot_token)]
PostgresqlAddress = Annotated[SecretStr, AfterValidator(_postgresql_address)]
BearerKey = Annotated[SecretStr, AfterValidator(_header_value)]
EvmAddress = Annotated[str, Field(pattern=r"^0x[0-9a-fA-F]{40}$")]
PricesSetting = Annotated[
    dict[str, Annotated[Decimal, Field(ge=0, decimal_places=6)]], NoDecode, BeforeValidator(_pairs)
]
