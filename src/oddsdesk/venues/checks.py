"""Defines what a venue's own `checks` module tells `oddsdesk doctor --venues`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, cast

from oddsdesk.model.responses import VenueFacts
from oddsdesk.model.venues import Venue
from oddsdesk.venues.registry import modules_named


class Assumption(NamedTuple):
    text: str
    holds: Callable[[VenueFacts], bool]


class VenueChecks(NamedTuple):
    rare_fields: Collection[str] = ()
    """Declared fields that a sample may lack. Any other that never comes may have been renamed."""
    assumptions: Mapping[str, Sequence[Assumption]] = {}
    """What must hold of the answer to each of the client's `probes`, by the probe's name."""


def checks_of(venue: Venue) -> VenueChecks:
    module = modules_named("checks").get(venue)
    return cast(VenueChecks, module.CHECKS) if module else VenueChecks()


def lists_open_markets(facts: VenueFacts) -> bool:
    return any(contract.status == "open" for contract, _ in facts.contracts)


def lists_only_ended_markets(facts: VenueFacts) -> bool:
    return all(contract.has_ended for contract, _ in facts.contracts)
