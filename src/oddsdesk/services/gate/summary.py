"""Describes a proposal for a person: on the page, in Telegram and at the terminal."""

import textwrap
from datetime import UTC, tzinfo
from decimal import Decimal

from oddsdesk.model.proposals import BoostTerms, PriceBefore, Proposal
from oddsdesk.model.time import Instant, to_datetime
from oddsdesk.model.titles import bet_title
from oddsdesk.pricing.limits import expected_cost_of, plain, price_limit
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.gate.outlook import Outlook
from oddsdesk.services.gate.reference import selection_of
from oddsdesk.services.gate.wording import offer_of

Figure = tuple[str, str]

_NOTE_WIDTH = 60
_REPEATS_SHOWN = 5
_WITHHELD = "withheld: they rest on a source that this key lacks"


def figures_of(
    context: Context, db: Transaction, proposal: Proposal, outlook: Outlook, zone: tzinfo = UTC
) -> list[Figure]:
    """Return the labelled figures that every channel shows. They use the newest known prices."""
    terms, money, now = proposal.terms, proposal.terms.currency, outlook.reference
    total, odds = plain(terms.max_total_stake), plain(terms.boosted_odds)
    fair_then = proposal.fair_odds
    fair = now.fair_odds if now else fair_then
    before = now.price_before if now else proposal.price_before
    when = "now" if now else "when proposed"
    figures = [
        ("Event", f"{terms.event}, starting {_time(terms.starts_at, zone)}"),
        ("Bet", bet_title(offer_of(proposal))),
        ("Boosted odds", odds),
        ("Price before the boost", _price_before(terms, before, when)),
        ("Fair odds when proposed", _against(terms, fair_then, len(terms.reference))),
    ]
    if proposal.awaits_publication:
        unknown = "unknown; they are checked again before publishing"
        figures += [
            ("Fair odds now", _against(terms, now.fair_odds, len(now.books)) if now else unknown),
            ("Limit", _limit(fair, context.settings.gate_max_boost_pct, when)),
        ]
    figures += [
        ("Stakes", f"{plain(terms.max_stake)} a bet, {total} {money} in all"),
        ("Expected cost", _expected_cost(terms, fair, before)),
        ("Liability", f"{proposal.liability:,.2f} {money}, which is {total} x ({odds} - 1)"),
    ]
    if proposal.awaits_publication:
        figures += [("Expires", _time(proposal.expires_at, zone)), *_repeats(db, terms)]
    return figures


def for_a_person(
    context: Context, db: Transaction, proposal: Proposal, outlook: Outlook
) -> tuple[str, str]:
    """Return the desk's own figures and, apart from them, the agent's note as quoted lines."""
    decided = f" ({proposal.decided_by} decided)" if proposal.decided_by else ""
    lines = [f"Boost {proposal.id}: {proposal.status}{decided}"]
    lines += (f"WARNING: {caveat['text']}" for caveat in outlook.caveats)
    lines += map(": ".join, figures_of(context, db, proposal, outlook))
    if note := proposal.terms.note or "":
        lines.append("\nThe agent's note, which nobody has checked:")
    return "\n".join(lines), textwrap.fill(
        note, _NOTE_WIDTH, initial_indent="> ", subsequent_indent="> "
    )


def _time(at: Instant, zone: tzinfo) -> str:
    return f"{to_datetime(at).astimezone(zone):%d %b %Y, %H:%M %Z}".removeprefix("0")


def _price_before(terms: BoostTerms, before: PriceBefore | None, when: str) -> str:
    if before is None:
        return _WITHHELD if terms.price_before else "not recorded"
    return f"{plain(round(before.odds, 4))} {when}, {before.origin}"


def _against(terms: BoostTerms, fair_odds: Decimal | None, books: int) -> str:
    if fair_odds is None:
        return _WITHHELD
    over = terms.boosted_odds / fair_odds - 1
    return f"{fair_odds:.4f} from {books} books; the boost is {over:+.2%}"


def _limit(fair_odds: Decimal | None, boost_pct: Decimal, when: str) -> str:
    rule = f"{plain(boost_pct)}% over the fair odds {when}"
    return f"{plain(price_limit(fair_odds, boost_pct))}, which is {rule}" if fair_odds else rule


def _expected_cost(terms: BoostTerms, fair_odds: Decimal | None, before: PriceBefore | None) -> str:
    if fair_odds is None:
        return _WITHHELD
    total, money = terms.max_total_stake, terms.currency
    cost = expected_cost_of(terms.boosted_odds, total, fair_odds)
    amount = f"{cost:,.2f}" if cost >= 0 else f"none, but a profit of {-cost:,.2f}"
    text = f"{amount} {money} if all {plain(total)} is staked"
    if before and (added := cost - expected_cost_of(before.odds, total, fair_odds)) > 0:
        text += f"; {added:,.2f} {money} worse than without the boost"
    return text


def _repeats(db: Transaction, terms: BoostTerms) -> list[Figure]:
    """List other open boosts on the same bet. An agent that lost a reply may propose twice."""
    others = [
        f"{other.id} at {plain(other.terms.boosted_odds)}, {other.status}"
        for other in db.proposals.holding_liability()
        if other.id != terms.proposal_id and selection_of(other.terms) == selection_of(terms)
    ]
    if earlier := others[:-_REPEATS_SHOWN]:
        others = [*others[-_REPEATS_SHOWN:], f"{len(earlier)} more, proposed before those"]
    return [("ALSO OPEN on this bet", each) for each in others]
