"""Resources: addresses that a host can attach, each answered by a tool through the pipeline."""

from dataclasses import dataclass
from urllib.parse import unquote

from oddsdesk.operations.envelope import Envelope
from oddsdesk.operations.pipeline import Pipeline


@dataclass(frozen=True)
class Resource:
    name: str
    template: str
    """With one `{argument}` of the tool."""
    description: str
    tool: str
    fields: tuple[str, ...] = ()
    """The fields of `data` that are kept, if not all."""

    def arguments_in(self, uri: str) -> dict[str, str] | None:
        head, _, rest = self.template.partition("{")
        name, _, tail = rest.partition("}")
        if not (uri.startswith(head) and uri.endswith(tail)):
            return None
        return {name: unquote(uri.removeprefix(head).removesuffix(tail))}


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
            *("market_id", "title", "label", "url", "status", "closes_at", "outcomes"),
            *("last_price", "volume", "volume_24h", "fee", "age_seconds", "stale"),
        ),
    ),
)


def listed_resources(pipeline: Pipeline) -> list[Resource]:
    """A resource is offered only where its tool is."""
    return [resource for resource in RESOURCES if resource.tool in pipeline.listed()]


def read_resource(pipeline: Pipeline, uri: str) -> Envelope | None:
    """None where no resource has this form of address."""
    for resource in listed_resources(pipeline):
        if arguments := resource.arguments_in(uri):
            envelope = pipeline.call(resource.tool, arguments)
            if envelope["ok"] and resource.fields:
                envelope["data"] = {name: envelope["data"][name] for name in resource.fields}
            return envelope
    return None
