"""Defines `Operation`, from which a tool, a command and a reference page are derived."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from importlib import import_module
from typing import Any, Literal, cast, get_args, get_type_hints

from oddsdesk.model.settings import Settings
from oddsdesk.operations.signatures import Signature, written_signatures
from oddsdesk.services.account.metering import Tariff
from oddsdesk.services.answers import DEFAULT_LIMIT, Answer, Arguments
from oddsdesk.services.context import Context

FromProfile = Literal["sources", "reference", "odds_format", "stake", "commissions"]
Service = Callable[[Context, Any], Answer[Any]]


@dataclass(frozen=True)
class Operation:
    service: Service | str
    """The function whose annotations give the types, or its name if it is to load at first use."""
    toolset: str
    description: str
    """The text that tells an agent when to use the tool."""
    writes: bool = False
    calls_out: bool = False
    """Whether the operation may contact a feed or another outside service."""
    only_renews: bool = False
    """Whether it calls out only now and then to refresh stored data, and mostly just reads."""
    credits: int = 1
    needs_token: bool = False
    """Whether the operation needs the token of a person's approval."""
    per_call_usd: str | None = None
    """The default price of one call, where pay-per-call is on."""
    waits: bool = False
    """Whether the operation may hold a request open until something happens."""
    is_bounded: bool = True
    """Whether its answer must fit an agent's context. One that only fills a page need not."""
    from_profile: tuple[FromProfile, ...] = ()
    """The arguments that the profile fills when a call leaves them out, as `meta.profile` reports.

    `commissions` is only reported: the service gets them from `read_profile`.
    """

    @property
    def name(self) -> str:
        return self.service if isinstance(self.service, str) else self.service.__name__

    @property
    def signature(self) -> Signature | None:
        return written_signatures().get(self.service) if isinstance(self.service, str) else None

    @cached_property
    def run(self) -> Service:
        if not isinstance(self.service, str):
            return self.service
        module = self.signature.module if self.signature else "oddsdesk.operations.functions"
        return cast(Service, getattr(import_module(module), self.service))

    @property
    def route(self) -> str:
        return f"/v1/{self.name}"

    @property
    def method(self) -> str:
        return "POST" if self.writes else "GET"

    def tariff(self, settings: Settings) -> Tariff:
        usd = Decimal(settings.x402_prices.get(self.name, self.per_call_usd or 0))
        is_sold = settings.sells_by_the_call and self.credits and usd
        return Tariff(self.name, self.credits, usd if is_sold else None)

    @cached_property
    def arguments(self) -> type[Arguments]:
        _, arguments, _ = get_type_hints(self.run).values()
        return arguments  # type: ignore[no-any-return]

    @property
    def lists_rows(self) -> bool:
        """Whether `limit` counts rows. A series or an event is one row, with longer pages."""
        limit = self.arguments.model_fields.get("limit")
        return limit is not None and (limit.default or 0) <= DEFAULT_LIMIT

    @cached_property
    def data_type(self) -> Any:
        return get_args(get_type_hints(self.run)["return"])[0]
