"""Writes the rows of `find_arbitrage`: the legs to place, each result's profit, and the caveats."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from oddsdesk.model.amounts import exact
from oddsdesk.model.caveats import Caveat
from oddsdesk.model.quotes import NO, YES, own_line
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import DAY, MINUTE, Instant, in_words, rfc3339, seconds_since
from oddsdesk.pricing.arbitrage import MiddleValue, StakePlan
from oddsdesk.pricing.arbitrage.covers import ScoreOffer
from oddsdesk.pricing.arbitrage.hedges import Structure
from oddsdesk.pricing.arbitrage.offers import ContractOffer, Offer
from oddsdesk.pricing.arbitrage.plans import time_between
from oddsdesk.pricing.curves import LineBasis, NoPrice
from oddsdesk.pricing.curves.prices import ScoreKind
from oddsdesk.pricing.limits import CENT
from oddsdesk.services.answers import Item
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.odds.wording import as_odds, as_percent
from oddsdesk.services.scans.game_arbitrage import GameFind, Kind

_AGES_DIFFER_AFTER = 2 * MINUTE
_A_GAME = 180 * MINUTE
_LARGE_RETURN_PCT = 5
_NEARLY_ALL = Decimal("0.9")


class LegRow(TypedDict):
    source: str
    market_id: str | None
    market_type: str | None
    title: NotRequired[str]
    """The market's own question, where it is not on a game."""
    side: Literal["back", "lay"]
    outcome: str
    line: float | None
    """The outcome's own handicap, or the total."""
    quoted_odds: float
    odds: float
    """What a win pays for each dollar of `stake`, after fees and commission."""
    stake: float
    """The money put down: a lay's liability, or the contracts' cost with fees."""
    backer_stake: NotRequired[float]
    """The amount to enter for a lay at an exchange."""
    buy: NotRequired[str]
    contracts: NotRequired[int]
    limit_price: NotRequired[float]
    age_seconds: int | None


class ResultRow(TypedDict):
    """The profit on the scores from `lowest` to `highest`. A bound that is absent is open."""

    lowest: NotRequired[int]
    highest: NotRequired[int]
    profit: float


class ArbitrageRow(TypedDict):
    kind: Literal[Kind, "gap"]
    """A `gap` is a disagreement that fees and spreads leave no sure profit in."""
    structure: Literal["game", Structure]
    event_id: str | None
    event: str
    sport: str | None
    starts_at: str | None
    subject: str | None
    ends_at: NotRequired[str | None]
    days_to_settle: float | None
    """Until the last leg is expected to settle, and the money returns."""
    likely: NotRequired[bool]
    gap: NotRequired[float | None]
    """The points of probability between two venues' mids."""
    legs: list[LegRow]
    stake: float
    return_pct: float
    """The worst result's profit, in percent of `stake`."""
    decided_return_pct: NotRequired[float]
    """The worst return apart from a push that refunds every leg, where there is one."""
    best_return_pct: float
    probability: float | None
    """The probability that the score lands between the lines, with a profit."""
    expected_return_pct: NotRequired[float]
    basis: NotRequired[LineBasis]
    score: NotRequired[ScoreKind]
    """What `results` count: the home side's margin, or a total."""
    results: NotRequired[list[ResultRow]]
    caveats: list[Caveat]


def game_item(find: GameFind, stake: Decimal, moment: Instant) -> Item[ArbitrageRow]:
    event, plan, value = find.on.event, find.plan, find.value
    offers = [each.offer for each in find.cover.offers]
    sized = zip(find.cover.offers, plan.sizes, plan.outlays, strict=True)
    row = ArbitrageRow(
        kind=find.kind,
        structure="game",
        event_id=event.event_id,
        event=event.name,
        sport=event.sport,
        starts_at=rfc3339(event.starts_at),
        subject=find.on.score.subject,
        days_to_settle=round(max(event.starts_at + _A_GAME - moment, 0) / DAY, 1),
        legs=[_game_leg(find, held, size, outlay, moment) for held, size, outlay in sized],
        stake=as_spent(plan.outlay),
        return_pct=as_percent(plan.return_pct),
        best_return_pct=as_percent(plan.best_return_pct),
        probability=None,
        score=find.on.score.kind,
        results=list(_results(find)),
        caveats=[*_game_caveats(find, moment), *plan_caveats(offers, plan, stake)],
    )
    if plan.decided_return_pct != plan.return_pct:
        row["decided_return_pct"] = as_percent(plan.decided_return_pct)
    if isinstance(value, MiddleValue):
        row["probability"], row["basis"] = round(value.probability, 6), value.basis
        row["expected_return_pct"] = as_percent(value.expected_return_pct)
    return Item(row, list(dict.fromkeys(seen for offer in offers for seen in offer.evidence)))


def plan_caveats(offers: Sequence[Offer], plan: StakePlan, stake: Decimal) -> Iterator[Caveat]:
    """Yield what could make any set of stakes pay less than it seems to."""
    if plan.decided_return_pct > _LARGE_RETURN_PCT:
        text = "A return this large usually means a price that is gone, or one that will be voided."
        yield Caveat(code="large_return", text=text)
    if plan.decided_return_pct != plan.return_pct:
        yield Caveat(code="may_push", text="One result refunds every leg, and makes nothing.")
    if plan.outlay < stake * _NEARLY_ALL:
        text = f"Only ${plan.outlay:,.2f} of the stake is known to fill at a price that helps."
        yield Caveat(code="partial_fill", text=text)
    if (gap := time_between(offers)) > _AGES_DIFFER_AFTER:
        text = f"The prices were seen {in_words(gap)} apart, so the older may have moved."
        yield Caveat(code="ages_differ", text=text)
    for source, code, text in dict.fromkeys(each for it in offers for each in _of_one_leg(it)):
        yield Caveat(code=code, text=f"{source}: {text}")


def _of_one_leg(offer: Offer) -> Iterator[tuple[str, str, str]]:
    if not isinstance(offer, ContractOffer):
        if source_of(offer.source).kind == "exchange":
            yield offer.source, "unknown_depth", "The feed does not say how much is on offer."
    elif not offer.depth.is_sized(offer.side):
        yield offer.source, "unknown_depth", "The best price is known, but not its size."
    elif offer.depth.extent == "top":
        yield offer.source, "top_of_book", "Only the top of the book is known."
    yield from ((offer.source, code, text) for code, text in offer.caveats)


def _game_caveats(find: GameFind, moment: Instant) -> Iterator[Caveat]:
    event = find.on.event
    if event.start_is_date_only and event.begins_by == event.starts_at < moment + DAY:
        text = "Only the date of the game is known, so it may have begun."
        yield Caveat(code="start_unknown", text=text)
    if len({each.market_type for each in find.cover.offers}) > 1:
        text = "The legs are in different markets. A shortened game may void one and not another."
        yield Caveat(code="rules_differ", text=text)
    if find.on.score.is_unusual:
        text = "These legs seem to count overtime unlike most books. Check that all count it alike."
        yield Caveat(code="rules_differ", text=text)
    if isinstance(find.value, NoPrice):
        text = f"How often it lands is unknown: {find.value.why}."
        yield Caveat(code="no_probability", text=text)


def _game_leg(
    find: GameFind, held: ScoreOffer, size: Decimal, outlay: Decimal, moment: Instant
) -> LegRow:
    offer = held.offer
    is_timed = all(caveat.code != "untimed" for caveat in offer.caveats)
    leg = LegRow(
        source=offer.source,
        market_id=None,
        market_type=held.market_type,
        side="lay" if offer.is_lay else "back",
        outcome=outcome_name(find.on.event, held.outcome),
        line=None if held.outcome in (YES, NO) else own_line(held.outcome, held.bet.line),
        quoted_odds=as_odds(offer.quoted_odds),
        odds=as_odds(float(size / outlay) if isinstance(offer, ContractOffer) else offer.best_odds),
        stake=as_spent(outlay),
        age_seconds=seconds_since(offer.seen_at, moment) if is_timed else None,
    )
    if isinstance(offer, ContractOffer):
        return with_its_order(leg, offer, size)
    if offer.is_lay:
        leg["backer_stake"] = float(size)
    return leg


def with_its_order(leg: LegRow, offer: ContractOffer, size: Decimal) -> LegRow:
    contract = offer.depth.contract
    leg["market_id"], leg["buy"] = contract.market_id, contract.outcomes[offer.side]
    leg["contracts"] = int(size)
    leg["limit_price"] = float(exact(offer.fill(int(size)).levels[-1].price))
    return leg


def _results(find: GameFind) -> Iterator[ResultRow]:
    for (lowest, highest), profit in zip(find.table.scores, find.plan.profits, strict=True):
        row = ResultRow(profit=float(profit.quantize(CENT, ROUND_FLOOR)))
        if lowest is not None:
            row["lowest"] = lowest
        if highest is not None:
            row["highest"] = highest
        yield row


def as_spent(amount: Decimal) -> float:
    return float(amount.quantize(CENT, ROUND_CEILING))
