"""Implements `get_coverage`, `get_usage` and the price list."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.access import Key
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.model.sources import feed_rights
from oddsdesk.model.time import DAY, rfc3339
from oddsdesk.outlets.facilitator import X402_VERSION
from oddsdesk.services.account.keys import KeyRow, row_of
from oddsdesk.services.account.metering import Tariff
from oddsdesk.services.account.payments import requirements_of
from oddsdesk.services.answers import Answer, Arguments
from oddsdesk.services.context import Context

_CREDIT_RULE = (
    "A completed page costs its credits, even if it is empty or insufficient_reference. Other "
    "refusals, account reads and the list of tools are free."
)


class NoArguments(Arguments):
    pass


class FeedAccess(TypedDict):
    feed: str
    served: bool
    terms: str


class KeyCoverage(KeyRow):
    feeds: list[FeedAccess]
    sources_with_data: list[str]


def get_coverage(context: Context, _: NoArguments) -> Answer[KeyCoverage]:
    key, now = _key_in_use(context), context.clock()
    with context.store.read() as db:
        held = sorted(
            {totals.source for totals in db.captures.source_totals()} | {*db.contracts.counts()}
        )
        feeds = [
            FeedAccess(feed=feed, served=db.provenance.serves(feed), terms=rights.terms)
            for feed, rights in feed_rights().items()
        ]
    why = f"none is granted; the operator adds them with `oddsdesk key grant {key.id}`"
    grants = {"toolsets": key.toolsets, "sources": key.sources}
    missing = [Missing(what=name, why=why) for name, granted in grants.items() if not granted]
    return Answer(
        KeyCoverage(**row_of(key, now), feeds=feeds, sources_with_data=held), now, missing
    )


class UsageQuery(Arguments):
    days: int = Field(30, ge=1, le=3660, description="How many UTC days, counting today.")


class ToolUsage(TypedDict):
    tool: str
    calls: int
    credits: int
    paid_usd: float


class Spending(TypedDict):
    key_id: str
    namespace: str
    since: str
    credits_left: int | None
    credits_spent: int
    paid_usd: float
    tools: list[ToolUsage]


def get_usage(context: Context, query: UsageQuery) -> Answer[Spending]:
    key, now = _key_in_use(context), context.clock()
    since = now - now % DAY - (query.days - 1) * DAY
    with context.store.read() as db:
        (key,), usage = db.keys.all([key.id]), db.keys.usage(key.id, since)
    data = Spending(
        key_id=key.id,
        namespace=key.namespace,
        since=rfc3339(since),
        credits_left=key.credits,
        credits_spent=sum(row.credits for row in usage),
        paid_usd=sum(row.paid_micro_usd for row in usage) / 1e6,
        tools=[
            ToolUsage(tool=tool, calls=calls, credits=credits, paid_usd=paid / 1e6)
            for tool, calls, credits, paid in usage
        ],
    )
    return Answer(data, now)


class Pricing(TypedDict):
    credit_rule: str
    credits: dict[str, int]
    per_call: dict[str, float]
    x402: dict[str, Any]


def price_list(settings: Settings, tariffs: Iterable[Tariff]) -> Pricing:
    listed = list(tariffs)
    x402: dict[str, Any] = {"enabled": settings.sells_by_the_call}
    if settings.sells_by_the_call:
        terms = requirements_of(settings, Decimal(0))
        x402 |= {"x402Version": X402_VERSION} | {k: v for k, v in terms.items() if k != "amount"}
    return Pricing(
        credit_rule=_CREDIT_RULE,
        credits={tariff.tool: tariff.credits for tariff in listed},
        per_call={tariff.tool: float(tariff.usd) for tariff in listed if tariff.usd},
        x402=x402,
    )


def _key_in_use(context: Context) -> Key:
    if context.key is None:
        raise Refusal(
            "not_configured", "No key is in use: a local desk reads everything, unmetered."
        )
    return context.key
