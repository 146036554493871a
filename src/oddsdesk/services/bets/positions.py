"""`get_positions` values what is open, event by event, across books and venues."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import prod
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from oddsdesk.model.amounts import ONE, WIDEST_FOR_A_MIDPOINT, Micros, micros
from oddsdesk.model.contracts import Listed
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal, each_once
from oddsdesk.pricing.books import walk
from oddsdesk.pricing.curves import LineBasis
from oddsdesk.services.answers import Answer, Item, Paged, Pager
from oddsdesk.services.bets.grading import GradedBet
from oddsdesk.services.bets.listing import HOW_TO_ADD
from oddsdesk.services.bets.outcomes import extremes
from oddsdesk.services.bets.paper import current_levels, fee_on, paper_cash
from oddsdesk.services.bets.picks import PickPrices
from oddsdesk.services.bets.renewals import current_ledger
from oddsdesk.services.bets.rows import bet_row
from oddsdesk.services.bets.ties import Pick
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.markets.rows import is_stale
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.slate import SlateLoader

_HOLDINGS_SHOWN, _GAMES_AT_ONCE = 20, 50
_Prices = dict[Pick, tuple[float, BetPrice]]


class PositionsQuery(Paged):
    paper: bool = False
    reference: arguments.ReferenceArgument = None


class Holding(TypedDict):
    bet_ids: list[str]
    source: str | None
    market_id: str | None
    market_type: str
    subject: NotRequired[str]
    outcome: str
    line: float | None
    text: NotRequired[str]
    size: float | None
    odds: float
    cost: float
    value: float | None
    value_basis: Literal[LineBasis, "midpoint"] | None
    exit_value: float | None
    """What selling into the book would bring now, after the fee."""
    exit_size: float | None


class EventPosition(TypedDict):
    event_id: str | None
    event: str | None
    sport: NotRequired[str]
    cost: float
    value: float | None
    exit_value: float | None
    best_profit: float
    best_if: str
    worst_profit: float
    worst_if: str
    is_exact: bool
    holdings: list[Holding]


def get_positions(context: Context, query: PositionsQuery) -> Answer[list[EventPosition]]:
    pager, session = Pager(query, context.clock()), VenueSession(context)
    ledger = current_ledger(session, query.reference)
    held = [it for it in ledger.bets if it.status == "open" and it.bet.is_paper == query.paper]
    by_event = defaultdict(list)
    for each in held:
        by_event[each.bet.bet_id if each.legs[1:] else each.depends_on].append(each)
    valuer = _Valuer(session, _current_prices(context, held, query.reference))
    events = sorted(by_event.values(), key=lambda its: -sum(it.at_risk for it in its))
    rows = [valuer.position(its) for its in events]
    valued = [it for row, _ in rows for it in row["holdings"] if it["value"] is not None]
    summary = {
        "events": len(rows),
        "holdings": sum(len(row["holdings"]) for row, _ in rows),
        **{
            name: round(sum(row[name] for row, _ in rows), 6)
            for name in ("cost", "best_profit", "worst_profit")
        },
        "valued_cost": round(sum(it["cost"] for it in valued), 6),
        "value": round(sum(it["value"] or 0 for it in valued), 2) if valued else None,
    }
    meta = {"summary": summary} | (
        {"paper_cash": paper_cash(ledger.bets) / ONE} if query.paper else {}
    )
    # Each exit takes a request for a book, so only the page's holdings get one.
    first, last = pager.offset, pager.offset + pager.limit
    items = [valuer.with_exits(*row) for row in rows[first:last]] + [
        Item(row) for row, _ in rows[last : last + 1]
    ]
    missing = [*each_once(session.missing), *ledger.missing, *valuer.notes()]
    if not held:
        missing.append(Missing(what="positions", why=f"Nothing is open. {HOW_TO_ADD}"))
    return pager.answer(items, pager.now, missing, meta, already_offset=True)


def _current_prices(
    context: Context, held: Sequence[GradedBet], reference: list[str] | None
) -> _Prices:
    """Price each pick whose game has current prices. A close or a stale price is not its worth."""
    by_game, found = defaultdict(set), dict[Pick, tuple[float, BetPrice]]()
    for leg in (leg for each in held for leg in each.legs if leg.pick.game and not leg.result):
        by_game[leg.pick.game].add(leg.pick)
    games = [game for game in by_game if game and not game.completed]
    for at in range(0, len(games), _GAMES_AT_ONCE):
        with context.store.read() as db:
            loader = SlateLoader(Linker(db, context.clock()))
            slate = loader.load(games[at : at + _GAMES_AT_ONCE], arguments.ALL_TYPES, reference)
        for game, _, views in slate:
            phase = "in_play" if game.begins_by <= context.clock() else "pre_game"
            prices = PickPrices([view for view in views if view.phase == phase], reference)
            found |= {
                it: price
                for it in by_game[game]
                if (price := prices.of(it)) and not price[1].is_stale
            }
    return found


class _Valuer:
    def __init__(self, session: VenueSession, prices: _Prices) -> None:
        self._session, self._prices, self._lacking = session, prices, Counter[tuple[str, str]]()
        with session.context.store.read() as db:
            self._aliases = db.team_aliases

    def position(self, held: Sequence[GradedBet]) -> tuple[EventPosition, list[list[GradedBet]]]:
        alike = defaultdict(list)
        for each in held:
            lot = each.lot
            alike[
                (lot.market_id or lot.trade.title, lot.trade.outcome) if lot else each.bet.bet_id
            ].append(each)
        holdings, first = list(map(self._holding, alike.values())), bet_row(held[0])
        game = held[0].legs[0].pick.game if len(held[0].legs) == 1 else None
        ends = extremes(held, game and self._aliases.league(game.sport))
        row = EventPosition(
            event_id=first["event_id"],
            event=first["event"]
            or first.get("text")
            or " + ".join(it["outcome"] for it in first.get("legs", [first])),
            cost=sum(each.at_risk for each in held) / ONE,
            value=_total([it["value"] for it in holdings]),
            exit_value=None,
            best_profit=ends.best / ONE,
            best_if=ends.best_if,
            worst_profit=ends.worst / ONE,
            worst_if=ends.worst_if,
            is_exact=ends.is_exact,
            holdings=holdings,
        )
        if "sport" in first:
            row["sport"] = first["sport"]
        return row, list(alike.values())

    def with_exits(
        self, row: EventPosition, groups: Sequence[Sequence[GradedBet]]
    ) -> Item[EventPosition]:
        evidence, shown = list[Evidence](), row["holdings"][:_HOLDINGS_SHOWN]
        for holding, (first, *_) in zip(shown, groups, strict=False):
            evidence += (
                seen
                for leg in first.legs
                if (its := self._prices.get(leg.pick))
                for seen in its[1].evidence
            )
            if (lot := first.lot) and lot.listed and lot.index is not None:
                evidence.append(lot.listed.evidence)
                self._add_exit(holding, lot.listed, lot.index)
        if more := len(row["holdings"]) - len(shown):
            self._lacking[
                "holdings", "They count in their event's totals. get_bets lists them."
            ] += more
        exit_value = _total([it["exit_value"] for it in row["holdings"] if it["size"]])
        return Item(row | {"holdings": shown, "exit_value": exit_value}, evidence)

    def notes(self) -> Iterator[Missing]:
        return (
            Missing(what=what, why=why, count=count) for (what, why), count in self._lacking.items()
        )

    def _holding(self, alike: Sequence[GradedBet]) -> Holding:
        first, cost = bet_row(alike[0]), sum(each.at_risk for each in alike)
        size = sum(each.lot.left for each in alike if each.lot)
        value, basis = self._value(alike[0], size)
        if value is None:
            self._lacking[
                "value",
                "There is no current fair price: none is held, it is stale, or the game is "
                "over with no score held.",
            ] += 1
        holding = Holding(
            bet_ids=[each.bet.bet_id for each in alike[:10]],
            source=first["source"],
            market_id=first["market_id"],
            market_type=first["market_type"],
            outcome=first["outcome"],
            line=first["line"],
            size=size / ONE or None,
            odds=round(size / max(cost, 1), 6) if size else first["odds"],
            cost=cost / ONE,
            value=None if value is None else round(value / ONE, 2),
            value_basis=basis,
            exit_value=None,
            exit_size=None,
        )
        return holding | {name: first[name] for name in ("subject", "text") if name in first}  # type: ignore[return-value]

    def _value(
        self, held: GradedBet, size: Micros
    ) -> tuple[float | None, Literal[LineBasis, "midpoint"] | None]:
        pending = [leg for leg in held.legs if leg.result != "win"]
        priced = [price for leg in pending if (price := self._prices.get(leg.pick))]
        if pending and len({price.view.event for _, price in priced}) == len(pending):
            chance, basis = (
                prod(it for it, _ in priced),
                max(priced, key=lambda it: it[1].basis != "quoted")[1].basis,
            )
            if held.lot:
                return size * chance, basis
            decided = (
                prod(1 - (price.push_probability or 0) for _, price in priced)
                if len(held.legs) == 1
                else 1
            )
            if held.bet.is_free:
                return held.stake * decided * chance * (held.odds - 1), basis
            return held.stake * (1 + decided * (chance * held.odds - 1)), basis
        if (
            (lot := held.lot)
            and lot.listed
            and lot.index is not None
            and not is_stale(lot.listed, self._session.context.clock())
        ):
            contract = lot.listed.contract
            bid, ask = contract.bid or 0, contract.ask or ONE
            if contract.status == "open" and 0 <= ask - bid <= WIDEST_FOR_A_MIDPOINT:
                return size * abs(lot.index - (bid + ask) / 2 / ONE), "midpoint"
        return None, None

    def _add_exit(self, holding: Holding, listed: Listed, outcome: int) -> None:
        try:
            fill = walk(
                current_levels(self._session, listed, outcome, "sell"),
                round((holding["size"] or 0) * ONE),
            )
        except Refusal as refusal:
            self._lacking["exit_value", refusal.message] += 1
            return
        if (fee := fee_on(self._session, listed, fill)) is not None:
            holding["exit_value"], holding["exit_size"] = (
                (micros(fill.amount) - fee) / ONE,
                fill.size / ONE,
            )
        if fill.size / ONE < (holding["size"] or 0):
            self._lacking[
                "part of an exit", "The bids take only exit_size, and exit_value is for that."
            ] += 1


def _total(amounts: Sequence[float | None]) -> float | None:
    return round(sum(it or 0 for it in amounts), 6) if amounts and None not in amounts else None
