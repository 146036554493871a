"""Defines MCP resources, which are addresses that a host can attach and a tool answers."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from oddsdesk.operations.caller import Runner
from oddsdesk.operations.envelope import Envelope


@dataclass(frozen=True)
class Resource:
    name: str
    template: str
    """The resource's address, with at most one `{argument}` of the tool."""
    description: str
    tool: str
    fields: tuple[str, ...] = ()
    """The fields of `data` that are kept, if not all."""
    follows: Literal["mentions", "price", "alerts"] | None = None
    """The kind of change that subscribers are told of, if any."""
    given: tuple[tuple[str, str], ...] = ()
    """Arguments that the address implies."""

    @property
    def is_fixed(self) -> bool:
        return "{" not in self.template

    def arguments_in(self, uri: str) -> dict[str, str] | None:
        if self.is_fixed:
            return dict(self.given) if uri == self.template else None
        head, _, rest = self.template.partition("{")
        name, _, tail = rest.partition("}")
        if not (uri.startswith(head) and uri.endswith(tail)):
            return None
        return dict(self.given) | {name: unquote(uri.removeprefix(head).removesuffix(tail))}

    def subject_in(self, uri: str) -> str | None:
        found = self.arguments_in(uri) or {}
        return next(
            (value for name, value in found.items() if f"{{{name}}}" in self.template), None
        )

    def narrowed(self, envelope: Envelope) -> Envelope:
        if not self.fields:
            return envelope
        return envelope | {"data": {name: envelope["data"][name] for name in self.fields}}


RESOURCES = (
    Resource(
        "context",
        "oddsdesk://context/{market_id}",
        "A prediction market's prices, rules, fee, top of book and event.",
        "get_market_context",
    ),
    Resource(
        "brief",
        "oddsdesk://markets/{market_id}/brief",
        "A prediction market in a few lines: its question, prices, fee and close.",
        "get_market_context",
        (
            "market_id",
            "title",
            "label",
            "url",
            "status",
            "closes_at",
            "outcomes",
            "last_price",
            "volume",
            "volume_24h",
            "fee",
            "age_seconds",
            "stale",
        ),
    ),
    Resource(
        "price",
        "oddsdesk://markets/{market_id}/price",
        "A prediction market's best bid and ask. Subscribers are told only while it is recorded.",
        "get_order_book",
        given=(("depth", "1"),),
        follows="price",
    ),
    Resource(
        "alerts",
        "oddsdesk://alerts",
        "Your alerts, and what they last fired.",
        "watch_alerts",
        follows="alerts",
    ),
    Resource(
        "live_events",
        "oddsdesk://events/live",
        "Events with markets on what is said that are under way.",
        "get_calendar",
        given=(("status", "live"),),
    ),
    Resource(
        "calendar",
        "oddsdesk://calendar",
        "Live and coming events with markets on what is said.",
        "get_calendar",
    ),
    Resource(
        "latency",
        "oddsdesk://latency",
        "Measured delays of live mentions, from said to received to detected.",
        "get_latency",
    ),
    Resource(
        "transcript",
        "oddsdesk://events/{event_id}/transcript",
        "An event's transcript, or only its phrase facts where the text is closed.",
        "get_transcript",
    ),
    Resource(
        "mentions",
        "oddsdesk://events/{event_id}/mentions",
        "The count, price and base rate of each of an event's mention markets.",
        "get_mentions",
        given=(("limit", "100"),),
        follows="mentions",
    ),
)


def listed_resources(runner: Runner) -> list[Resource]:
    """Return the resources whose tools are offered."""
    return [resource for resource in RESOURCES if resource.tool in runner.listed()]
