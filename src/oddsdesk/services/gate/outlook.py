"""Works out whether a boost could be published now, and which caveats apply to it."""

from typing import NamedTuple

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.proposals import Proposal
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.gate.delivery import check_receiver, delivery_caveats, delivery_of
from oddsdesk.services.gate.envelope import check_before_publishing
from oddsdesk.services.gate.reference import (
    GateReference,
    can_refresh,
    reference_of,
    selection_of,
)


class Outlook(NamedTuple):
    publishable: bool | None
    """Whether the prices held now would let it through. None if decided for good, or unknown."""
    caveats: list[Caveat]
    reference: GateReference | None = None


def outlook_of(context: Context, db: Transaction, proposal: Proposal) -> Outlook:
    """Run the checks of `publish_boost` on the prices that are held, without fetching any."""
    if not proposal.awaits_publication:
        return Outlook(None, delivery_caveats(delivery_of(db, proposal.id)))
    settings, terms, now = context.settings, proposal.terms, context.clock()
    reference = None
    try:
        reference = reference_of(db, settings, selection_of(terms), now)
        check_receiver(settings)
        check_before_publishing(db, settings, terms, reference)
    except Refusal as refusal:
        lacks_prices = refusal.code in ("stale_reference", "insufficient_reference")
        if proposal.hides_fair_odds or (
            lacks_prices and can_refresh(db, settings, terms.event_id, now)
        ):
            return Outlook(None, [], reference)
        text = f"This boost cannot be published now. {refusal.message}"
        return Outlook(False, [Caveat(code="cannot_publish", text=text)], reference)
    return Outlook(True, [], reference)
