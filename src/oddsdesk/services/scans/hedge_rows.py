"""Writes the rows of `find_arbitrage` that are not on a game."""

from decimal import Decimal

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.contracts import Listed
from oddsdesk.model.time import DAY, Instant, optional_time, seconds_since
from oddsdesk.pricing.arbitrage.offers import ContractOffer
from oddsdesk.pricing.limits import CENT
from oddsdesk.services.answers import Item
from oddsdesk.services.odds.wording import as_odds, as_percent
from oddsdesk.services.scans.arbitrage_rows import (
    ArbitrageRow,
    LegRow,
    as_spent,
    plan_caveats,
    with_its_order,
)
from oddsdesk.services.scans.question_arbitrage import HedgeFind

_BEFORE_FEES = Caveat(code="unknown_fee", text="A fee is unknown, so the return leaves it out.")
_OVERDUE = Caveat(code="overdue", text="Its result was expected by now, and may be known.")


def hedge_item(find: HedgeFind, stake: Decimal, moment: Instant) -> Item[ArbitrageRow]:
    plan, first = find.plan, find.markets[0]
    is_costed = all(offer.is_cost_known for offer in find.offers)
    is_sure = is_costed and plan.worst_decided_profit >= CENT
    ends = [listed.contract.ends_at for listed in find.markets]
    last = max(filter(None, ends)) if all(ends) else None
    legs = zip(find.markets, find.offers, plan.sizes, plan.outlays, strict=True)
    is_of_one_event = find.hedge.structure != "matched" and first.event
    row = ArbitrageRow(
        kind="arbitrage" if is_sure else "gap",
        structure=find.hedge.structure,
        event_id=first.contract.event_id,
        event=first.event.title if first.event and is_of_one_event else first.title,
        sport=None,
        starts_at=None,
        subject=None,
        ends_at=optional_time(last),
        days_to_settle=round(max(last - moment, 0) / DAY, 1) if last else None,
        legs=[_leg(*each, moment) for each in legs],
        stake=as_spent(plan.outlay),
        return_pct=as_percent(plan.return_pct),
        best_return_pct=as_percent(plan.best_return_pct),
        probability=None,
        caveats=[*find.caveats, *plan_caveats(find.offers, plan, stake)],
    )
    row["caveats"] += [_BEFORE_FEES] * (not is_costed)
    row["caveats"] += [_OVERDUE] * any(end and end < moment for end in ends)
    if find.hedge.structure == "matched":
        row["likely"], row["gap"] = find.is_likely, find.gap and round(find.gap, 2)
    return Item(row, list(dict.fromkeys(seen for it in find.offers for seen in it.evidence)))


def _leg(
    listed: Listed, offer: ContractOffer, size: Decimal, outlay: Decimal, moment: Instant
) -> LegRow:
    contract = offer.depth.contract
    leg = LegRow(
        source=offer.source,
        market_id=None,
        market_type=None,
        side="back",
        outcome=contract.outcomes[offer.side],
        line=None,
        quoted_odds=as_odds(offer.quoted_odds),
        odds=as_odds(float(size / outlay)),
        stake=as_spent(outlay),
        age_seconds=seconds_since(offer.seen_at, moment),
        title=" | ".join(dict.fromkeys(filter(None, (listed.title, contract.label)))),
    )
    return with_its_order(leg, offer, size)
