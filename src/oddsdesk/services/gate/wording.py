"""A proposal as an agent reads it, and as a person does."""

import os
import shlex
import textwrap
from decimal import Decimal
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from oddsdesk.model.access import LOCAL
from oddsdesk.model.proposals import Proposal, ProposalStatus, Terms
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import HOME_VARIABLE
from oddsdesk.model.time import Instant, rfc3339, to_datetime
from oddsdesk.pricing.limits import plain
from oddsdesk.services.context import Context
from oddsdesk.services.gate.reference import Selection, reference_of

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

_NOTE_WIDTH = 60
_REPEATS_SHOWN = 5


class Offer(TypedDict):
    proposal_id: str
    event_id: str
    event: str
    market_type: str
    subject: str | None
    outcome: str
    line: float | None
    boosted_odds: float
    max_stake: float
    max_total_stake: float
    currency: str
    liability: float


class ProposalRow(Offer):
    status: ProposalStatus
    holds_liability: bool
    fair_odds: float | None
    starts_at: str
    proposed_at: str
    expires_at: str | None
    decided_by: str | None
    note: str | None


def selection_of(terms: Terms) -> Selection:
    return Selection(terms.event_id, terms.market_type, terms.subject, terms.outcome, terms.line)


def offer_of(proposal: Proposal) -> Offer:
    terms = proposal.terms
    return Offer(
        proposal_id=terms.proposal_id,
        event_id=terms.event_id,
        event=terms.event,
        market_type=terms.market_type,
        subject=terms.subject,
        outcome=terms.outcome,
        line=terms.line,
        boosted_odds=float(terms.boosted_odds),
        max_stake=float(terms.max_stake),
        max_total_stake=float(terms.max_total_stake),
        currency=terms.currency,
        liability=float(proposal.liability),
    )


def row_of(context: Context, proposal: Proposal) -> ProposalRow:
    in_sight = all(map(context.sight.has_source, proposal.terms.reference))
    can_lapse = proposal.status in ("pending", "approved", "expired")
    return ProposalRow(
        **offer_of(proposal),
        status=proposal.status,
        holds_liability=proposal.holds_liability,
        fair_odds=float(proposal.terms.fair_odds) if in_sight else None,
        starts_at=rfc3339(proposal.terms.starts_at),
        proposed_at=rfc3339(proposal.terms.proposed_at),
        expires_at=rfc3339(proposal.expires_at) if can_lapse else None,
        decided_by=proposal.decided_by,
        note=proposal.terms.note,
    )


def _command(context: Context, arguments: str) -> str:
    """As a person would type it. Their terminal lacks the server's environment."""
    is_named = os.environ.get(HOME_VARIABLE) and context.key is None  # Others get no path of ours.
    home = f"{HOME_VARIABLE}={shlex.quote(str(context.home))} " if is_named else ""
    return f"`{home}oddsdesk {arguments}`"


def add_approver_command(context: Context) -> str:
    where = "" if context.namespace == LOCAL else f" --namespace {context.namespace}"
    return _command(context, f"approver add NAME{where}")


def how_to_approve(context: Context, proposal_id: str) -> str:
    card = "presses Approve on its Telegram card, or " if context.settings.telegram_token else ""
    return (
        f"A person {card}runs {_command(context, f'approve {proposal_id} --as NAME')} in their own "
        "terminal. Tell them so, and never ask for their passphrase. Then call approve_proposal."
    )


def figures_of(
    context: Context, db: "Transaction", proposal: Proposal, *, is_renewed: bool = False
) -> list[tuple[str, str]]:
    """What every channel shows a person. A page `is_renewed` at each look, and a message is not."""
    terms, money = proposal.terms, proposal.terms.currency
    sign = "" if terms.outcome in ("Over", "Under") else "+"
    line = None if terms.line is None else f"{terms.line:{sign}g}"
    bet = " ".join(filter(None, (terms.subject, terms.outcome, line)))
    total, odds = plain(terms.max_total_stake), plain(terms.boosted_odds)
    figures = [
        ("Event", f"{terms.event}, starting {_time(terms.starts_at)}"),
        ("Bet", f"{bet} ({terms.market_type})"),
        ("Boosted odds", odds),
        ("Fair odds when proposed", _fair_then(context, terms)),
        ("Stakes", f"{plain(terms.max_stake)} a bet, {total} {money} in all"),
        ("Liability", f"{proposal.liability:,.2f} {money}, which is {total} x ({odds} - 1)"),
    ]
    if proposal.status == "pending" or (is_renewed and proposal.status == "approved"):
        figures.insert(4, ("Fair odds now", _fair_now(context, db, terms)))
        figures += [("Expires", _time(proposal.expires_at)), *_repeats(db, terms)]
    return figures


def for_a_person(context: Context, db: "Transaction", proposal: Proposal) -> tuple[str, str]:
    """The desk's own figures, and apart from them the agent's note as quoted lines."""
    decided = f" ({proposal.decided_by} decided)" if proposal.decided_by else ""
    lines = [f"Boost {proposal.id}: {proposal.status}{decided}"]
    lines += map(": ".join, figures_of(context, db, proposal))
    if note := proposal.terms.note or "":
        lines.append("\nThe agent's note, which nobody has checked:")
    return "\n".join(lines), textwrap.fill(
        note, _NOTE_WIDTH, initial_indent="> ", subsequent_indent="> "
    )


def _time(at: Instant) -> str:
    return f"{to_datetime(at):%d %b %Y, %H:%M} UTC".removeprefix("0")


def _repeats(db: "Transaction", terms: Terms) -> list[tuple[str, str]]:
    """An agent that lost a reply may propose the same boost again."""
    others = [
        f"{other.id} at {plain(other.terms.boosted_odds)}, {other.status}"
        for other in db.proposals.holding_liability()
        if other.id != terms.proposal_id and selection_of(other.terms) == selection_of(terms)
    ]
    if earlier := others[:-_REPEATS_SHOWN]:
        others = [*others[-_REPEATS_SHOWN:], f"{len(earlier)} more, proposed before those"]
    return [("ALSO OPEN on this bet", each) for each in others]


def _fair_then(context: Context, terms: Terms) -> str:
    if not all(map(context.sight.has_source, terms.reference)):
        return "withheld: they rest on a source that this key lacks"
    return _against(terms, terms.fair_odds, len(terms.reference))


def _fair_now(context: Context, db: "Transaction", terms: Terms) -> str:
    try:
        reference = reference_of(db, context.settings, selection_of(terms), context.clock())
    except Refusal as refusal:
        return f"unknown ({refusal.code}); they are checked again before publishing"
    return _against(terms, reference.fair_odds, len(reference.books))


def _against(terms: Terms, fair_odds: Decimal, books: int) -> str:
    over = terms.boosted_odds / fair_odds - 1
    return f"{fair_odds:.4f} from {books} books; the boost is {over:+.2%}"
