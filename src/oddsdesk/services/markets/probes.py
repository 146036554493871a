"""Calls each of a venue's endpoints once, to see whether it answers as this version expects."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from oddsdesk.model.contracts import Contract, Venue
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import fetch
from oddsdesk.venues.registry import adapter_of
from oddsdesk.venues.requests import VenueRequest
from oddsdesk.venues.responses import BLOCKED

ProbeState = Literal["reachable", "blocked", "changed", "unreachable", "untried"]


class Probe(NamedTuple):
    endpoint: str
    state: ProbeState
    detail: str


def probe(context: Context, venue: Venue) -> Iterator[Probe]:
    """Probe each endpoint. Those that need a market get the busiest one that the rest listed."""
    client, listed = adapter_of(venue).client, list[Contract]()
    for endpoint, request in client.probes(None, context.clock()).items():
        yield _ask(context, venue, endpoint, request, listed)
    usable = [each for each in listed if each.status == "open" and adapter_of(venue).has_book(each)]
    if sample := max(usable, key=lambda each: each.volume_24h or 0, default=None):
        for endpoint, request in client.probes(sample, context.clock()).items():
            yield _ask(context, venue, endpoint, request, listed)
    else:
        yield Probe("books and history", "untried", "No open market was listed to ask about.")


def _ask(
    context: Context, venue: Venue, endpoint: str, request: VenueRequest, listed: list[Contract]
) -> Probe:
    try:
        parsed = fetch(context, venue, request, attempts=1)
    except Refusal as refusal:
        if refusal.code == "internal":
            raise
        if refusal.meta.get("status") in BLOCKED:
            return Probe(endpoint, "blocked", refusal.message)
        is_changed = refusal.code in ("upstream_changed", "not_found")
        return Probe(endpoint, "changed" if is_changed else "unreachable", refusal.message)
    listed += [contract for contract, _ in parsed.venue.contracts] if parsed.venue else []
    bad = parsed.bad_rows
    return Probe(endpoint, "reachable", f"{len(bad)} row(s) refused: {bad[0].why}" if bad else "")
