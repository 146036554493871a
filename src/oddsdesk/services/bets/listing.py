"""`get_bets` lists the graded ledger, with a summary of all that fits the filters."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import tzinfo
from typing import Annotated, Literal, cast

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from oddsdesk.model.amounts import ONE
from oddsdesk.model.bets import BetStatus
from oddsdesk.model.refusal import Missing
from oddsdesk.model.sources import source_key, source_of
from oddsdesk.model.sports import sport_key
from oddsdesk.model.time import rfc3339, to_datetime
from oddsdesk.services.answers import Answer, AnyCase, Item, Paged, Pager, Text, Time, lowered
from oddsdesk.services.bets.grading import GradedBet
from oddsdesk.services.bets.ledger import graded_alone
from oddsdesk.services.bets.paper import paper_cash
from oddsdesk.services.bets.renewals import current_ledger
from oddsdesk.services.bets.rows import (
    BetRow,
    bet_row,
    evidence_of,
    market_type_of,
    notes_on,
    sport_of,
    summary_of,
)
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds import arguments
from oddsdesk.services.profile import read_profile

HOW_TO_ADD = (
    "log_bet adds one, and `oddsdesk import` takes a tracker's or a venue's export, or a "
    "spreadsheet."
)
_MOST_GROUPS = 18

GroupBy = Literal["sport", "source", "market_type", "month"]
OTHER_NAMES = {"book": "source", "market": "market_type", "league": "sport"}
_GROUPS: dict[GroupBy, Callable[[GradedBet, tzinfo], str | None]] = {
    "sport": lambda graded, _: sport_of(graded),
    "source": lambda graded, _: graded.bet.source and source_of(graded.bet.source).brand,
    "market_type": lambda graded, _: market_type_of(graded),
    "month": lambda graded, zone: f"{to_datetime(graded.bet.placed_at).astimezone(zone):%Y-%m}",
}


class BetsQuery(Paged):
    status: Annotated[Literal[BetStatus, "settled", "disputed", "removed"] | None, AnyCase] = None
    sport: Text | None = None
    source: Text | None = None
    start: Time | None = Field(None, description="Placed from then.")
    end: Time | None = None
    paper: bool = False
    group_by: Annotated[
        GroupBy | None, BeforeValidator(lambda it: OTHER_NAMES.get(str(lowered(it)), lowered(it)))
    ] = None
    reference: arguments.ReferenceArgument = None
    odds_format: arguments.Format = "decimal"


def get_bets(context: Context, query: BetsQuery) -> Answer[list[BetRow]]:
    pager, session = Pager(query, context.clock()), VenueSession(context)
    if query.status == "removed":
        with context.store.read() as db:
            removed = sorted(db.ledger.bets(removed=True), key=lambda bet: -bet.placed_at)
        ledger = graded_alone(context, removed, query.reference)
    else:
        ledger = current_ledger(session, query.reference)
    bets = _filtered(ledger.bets, query)
    missing = [*session.missing, *ledger.missing, *notes_on(bets)]
    meta: dict[str, object] = {
        "summary": summary_of(bets) | {"disputed": sum(bool(it.disputed_by) for it in bets)}
    }
    if query.paper:
        meta["paper_cash"] = paper_cash(ledger.bets) / ONE
    if query.group_by:
        meta["groups"], more = _groups(bets, query.group_by, read_profile(context).zone)
        missing += more
    if not bets:
        why = (
            f"None of the ledger's {len(ledger.bets):,} fits these filters."
            if ledger.bets
            else f"There are none. {HOW_TO_ADD}"
        )
        missing.append(Missing(what="bets", why=why))
    shown: dict[str, object] = {"status": "removed"} if query.status == "removed" else {}
    rows = (Item(cast(BetRow, bet_row(it) | shown), evidence_of(it)) for it in bets[pager.offset :])
    if query.group_by and "limit" not in query.model_fields_set:
        pager.limit = 3  # The groups take the rest of the page.
    return pager.answer(rows, pager.now, missing, meta, already_offset=True)


class RunningTotal(TypedDict):
    at: str
    profit: float
    clv_pct: float | None


def get_bets_over_time(context: Context, query: BetsQuery) -> Answer[list[RunningTotal]]:
    """Return the profit and the mean closing line value of the bets placed by each time."""
    ledger = current_ledger(VenueSession(context.stored_only()), query.reference)
    totals, profit, clv_sum, clv_count = {}, 0, 0.0, 0
    for each in sorted(_filtered(ledger.bets, query), key=lambda it: it.bet.placed_at):
        if each.clv_pct is not None:
            clv_sum, clv_count = clv_sum + each.clv_pct, clv_count + 1
        elif each.profit is None:
            continue
        profit += each.profit or 0
        at, clv = rfc3339(each.bet.placed_at), clv_sum / clv_count if clv_count else None
        totals[at] = RunningTotal(at=at, profit=profit / ONE, clv_pct=clv)
    return Answer(list(totals.values()), context.clock())


def _filtered(bets: Sequence[GradedBet], query: BetsQuery) -> list[GradedBet]:
    first, last = query.start or 0, query.end or 2**62
    found = [
        it for it in bets if it.bet.is_paper == query.paper and first <= it.bet.placed_at <= last
    ]
    if query.status in ("settled", "disputed"):
        found = [
            it
            for it in found
            if (it.disputed_by if query.status == "disputed" else it.status != "open")
        ]
    elif query.status not in (None, "removed"):
        found = [it for it in found if it.status == query.status]
    if query.sport:
        sport = f"{sport_key(query.sport)}_"
        found = [it for it in found if f"{sport_of(it)}_".startswith(sport)]
    if query.source:
        brand = source_of(source_key(query.source)).brand
        found = [it for it in found if it.bet.source and source_of(it.bet.source).brand == brand]
    return found


def _groups(
    bets: Sequence[GradedBet], by: GroupBy, zone: tzinfo
) -> tuple[list[object], list[Missing]]:
    groups = defaultdict(list)
    for each in bets:
        groups[_GROUPS[by](each, zone) or "unknown"].append(each)
    names = (
        sorted(groups, reverse=True)
        if by == "month"
        else sorted(groups, key=lambda it: (-len(groups[it]), it))
    )
    rows: list[object] = [
        {"group": name, **summary_of(groups[name])} for name in names[:_MOST_GROUPS]
    ]
    why = "Narrow the filters, or ask run_sql."
    more = len(names) - _MOST_GROUPS
    return rows, [Missing(what=f"{more} more groups", why=why)] if more > 0 else []
