"""Shows a graded bet, and sums up many."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from oddsdesk.matching.bet_wordings import OTHER
from oddsdesk.model.amounts import ONE
from oddsdesk.model.bets import LOGGED, BetLeg, BetStatus
from oddsdesk.model.caveats import Caveat
from oddsdesk.model.quotes import Evidence, own_line
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import rfc3339
from oddsdesk.pricing.curves import LineBasis
from oddsdesk.pricing.intervals import Settled, ratio_estimate, return_estimate
from oddsdesk.services.bets.grading import GradedBet, GradedLeg
from oddsdesk.services.bets.picks import WHY_NO_CLOSE, Close
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.odds.wording import as_interval, as_odds, as_percent

PARLAY, CONTRACT = "parlay", "contract"


class LegRow(TypedDict):
    event_id: str | None
    event: str | None
    sport: NotRequired[str]
    market_type: str
    subject: NotRequired[str]
    outcome: str
    line: float | None
    text: NotRequired[str]
    """The bet as it was written, where that says more than the fields do."""
    result: NotRequired[str | None]


class BetRow(LegRow):
    bet_id: str
    placed_at: str
    market_id: str | None
    source: str | None
    odds: float
    stake: float
    status: Literal[BetStatus, "removed"]
    profit: float | None
    clv_pct: float | None
    clv_basis: LineBasis | None
    clv_missing: NotRequired[str]
    graded_status: NotRequired[BetStatus]
    legs: NotRequired[list[LegRow]]
    size: NotRequired[float]
    open_size: NotRequired[float]
    price: NotRequired[float]
    fee: NotRequired[float]
    closed_by: NotRequired[list[str]]
    free_bet: NotRequired[bool]
    paper: NotRequired[bool]
    note: NotRequired[str]
    caveats: NotRequired[list[Caveat]]


class Summary(TypedDict):
    count: int
    open: int
    staked: float
    """On what has settled, without free bets and voids."""
    at_risk: float
    profit: float
    roi_pct: float | None
    roi_interval: list[float] | None
    clv_pct: float | None
    clv_interval: list[float] | None
    clv_count: int


def market_type_of(graded: GradedBet) -> str:
    return (
        PARLAY if graded.legs[1:] else graded.legs[0].pick.market_type if graded.legs else CONTRACT
    )


def sport_of(graded: GradedBet) -> str | None:
    stated = [leg.sport for leg in graded.bet.legs] or [None]
    legs = zip(graded.legs, stated, strict=False)
    sports = {leg.pick.game.sport if leg.pick.game else sport for leg, sport in legs}
    return sports.pop() if len(sports) == 1 else None


def bet_row(graded: GradedBet) -> BetRow:
    bet, lot = graded.bet, graded.lot
    legs = list(map(_leg_row, graded.legs, bet.legs or [BetLeg("")]))
    unnamed = LegRow(
        event_id=None,
        event=None,
        market_type=market_type_of(graded),
        outcome=f"{len(legs)} legs",
        line=None,
    )
    row = BetRow(
        bet_id=bet.bet_id,
        placed_at=rfc3339(bet.placed_at),
        market_id=None,
        source=bet.source,
        **(legs[0] if len(legs) == 1 else unnamed),  # type: ignore[typeddict-item]
        odds=as_odds(graded.odds),
        stake=graded.stake / ONE,
        status=graded.status,
        profit=None if graded.profit is None else graded.profit / ONE,
        clv_pct=None if graded.clv_pct is None else as_percent(graded.clv_pct),
        clv_basis=graded.clv_basis,
    )
    if legs[1:]:
        row["legs"] = [
            its | {"result": leg.result} for its, leg in zip(legs, graded.legs, strict=True)
        ]
    if lot:
        trade, listed = lot.trade, lot.listed
        row["market_id"] = lot.market_id
        row["event_id"] = row["event_id"] or (listed.contract.event_id if listed else None)
        row["event"] = row["event"] or (listed.title if listed else trade.title)
        if not legs or graded.legs[0].pick.is_against:
            row["outcome"] = trade.outcome
        if listed and listed.contract.label:
            row["text"] = f"{listed.contract.label}: {trade.outcome}"
        row["size"], row["open_size"] = lot.size / ONE, lot.left / ONE
        row["price"], row["fee"] = (
            round(trade.amount / trade.size, 6),
            trade.fee * lot.size // trade.size / ONE,
        )
        if lot.closed_by:
            row["closed_by"] = lot.closed_by[-10:]
    if graded.no_close:
        row["clv_missing"] = graded.no_close
    if graded.disputed_by:
        row["graded_status"] = graded.disputed_by
    if caveats := list(_caveats(graded)):
        row["caveats"] = caveats
    stated = {"free_bet": bet.is_free, "paper": bet.is_paper, "note": bet.note}
    return row | {name: value for name, value in stated.items() if value}  # type: ignore[return-value]


def _leg_row(leg: GradedLeg, stated: BetLeg) -> LegRow:
    pick, game = leg.pick, leg.pick.game
    row = LegRow(
        event_id=game.event_id if game else None,
        event=game.name if game else stated.game,
        market_type=pick.market_type,
        outcome=outcome_name(game, pick.outcome) if game else pick.outcome,
        line=own_line(pick.outcome, pick.line) if game else pick.line,
    )
    if game:
        row["sport"] = game.sport
    if pick.subject:
        row["subject"] = pick.subject
    if (not game or pick.market_type.startswith(OTHER)) and stated.text not in ("", row["outcome"]):
        row["text"] = stated.text
    return row


def _caveats(graded: GradedBet) -> Iterator[Caveat]:
    if graded.disputed_by:
        text = f"The stated result counts, but the score or the venue gives {graded.disputed_by}."
        yield Caveat(code="result_differs", text=text)
    if graded.status != "open" and graded.profit is None:
        text = (
            "Its profit cannot be told without a cash-out's amount or a pushed leg's odds. Pass "
            "profit to log_bet."
        )
        yield Caveat(code="profit_unknown", text=text)
    if graded.bet.origin == LOGGED and len(graded.bet.legs) == 1 and graded.odds >= 100:
        text = (
            f"{graded.odds:g} was read as decimal odds. If you meant American odds, amend it with "
            "odds_format=american."
        )
        yield Caveat(code="odds_format_doubtful", text=text)
    if graded.lot and graded.status == "open" and graded.lot.index is None:
        text = "Its market or outcome is not held, so it cannot be settled or valued yet."
        yield Caveat(code="market_unknown", text=text)


def evidence_of(graded: GradedBet) -> list[Evidence]:
    closes = (leg.close for leg in graded.legs if isinstance(leg.close, Close))
    listed = graded.lot and graded.lot.listed
    return [
        *(seen for close in closes for seen in close.evidence),
        *([listed.evidence] if listed else []),
    ]


def summary_of(bets: Sequence[GradedBet]) -> Summary:
    settled, valued, at_risk, open_count = [], [], 0, 0
    for each in bets:
        game = each.depends_on
        at_risk, open_count = at_risk + each.at_risk, open_count + (each.status == "open")
        if each.profit is not None:
            settled.append(Settled(game, each.profit, each.staked, each.odds))
        if each.clv_pct is not None:
            valued.append((game, each.clv_pct / 100, 1))
    roi, clv = return_estimate(settled), ratio_estimate(valued)
    return Summary(
        count=len(bets),
        open=open_count,
        staked=sum(each.stake for each in settled) / ONE,
        at_risk=at_risk / ONE,
        profit=sum(each.profit for each in settled) / ONE,
        roi_pct=roi and as_percent(100 * roi.value),
        roi_interval=as_interval(roi),
        clv_pct=clv and as_percent(100 * clv.value),
        clv_interval=as_interval(clv),
        clv_count=len(valued),
    )


def notes_on(bets: Sequence[GradedBet]) -> list[Missing]:
    counts = Counter(each.no_close for each in bets if each.no_close)
    notes = [
        Missing(
            what=f"clv_pct of {count:,} bet(s)", why=WHY_NO_CLOSE[code], reason=code, count=count
        )
        for code, count in counts.most_common()
    ]
    if count := sum(each.profit is None and each.status != "open" for each in bets):
        why = "They have settled, but the amount is not known. log_bet takes bet_id and profit."
        notes.append(
            Missing(
                what=f"profit of {count:,} bet(s)", why=why, reason="profit_unknown", count=count
            )
        )
    return notes
