"""`log_bet` adds a bet or a trade to the ledger, or amends, removes or restores one."""

import secrets
from math import prod
from typing import Annotated, Any, Literal

from msgspec.structs import replace
from pydantic import BeforeValidator, Field

from oddsdesk.matching.bet_wordings import OTHER
from oddsdesk.model.amounts import ONE, exact, float_micros, micros
from oddsdesk.model.bets import LOGGED, MAX_LEGS, Bet, BetLeg, BetStatus, Trade, profit_fault
from oddsdesk.model.markets import family_of, market_key
from oddsdesk.model.names import fold, tidy
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import OddsFormat
from oddsdesk.model.sources import source_key
from oddsdesk.model.time import CLOCK_SKEW, MINUTE, rfc3339
from oddsdesk.model.trading import Level
from oddsdesk.pricing.books import BookFill
from oddsdesk.pricing.formats import from_american
from oddsdesk.pricing.written_odds import WrittenOdds
from oddsdesk.services.answers import Answer, AnyCase, Arguments, Text, Time, as_objects
from oddsdesk.services.bets.ledger import graded_alone, graded_ledger
from oddsdesk.services.bets.paper import fee_on, paper_cash, paper_fill
from oddsdesk.services.bets.rows import bet_row, evidence_of, notes_on
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.bets import require_room
from oddsdesk.services.lookup import find_event
from oddsdesk.services.markets.finding import find_market, find_outcome
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds import arguments

_Money = Annotated[float, Field(ge=-(10**9), le=10**9)]


class Selection(Arguments):
    event_id: Text | None = None
    game: Text | None = None
    market_type: Text | None = None
    outcome: Text | None = None
    line: float | None = Field(None, ge=-(10**6), le=10**6)
    subject: Text | None = None
    odds: arguments.Odds | None = None


class Entry(Selection):
    game: Text | None = Field(None, description="Instead of event_id: Away @ Home, or a team.")
    line: float | None = Field(
        None, ge=-(10**6), le=10**6, description="The total, or its own handicap."
    )
    legs: Annotated[list[Selection], BeforeValidator(as_objects)] = Field([], max_length=MAX_LEGS)
    stake: float | None = Field(None, ge=0.01, le=10**9)
    source: Text | None = None
    free_bet: bool = False
    market_id: Text | None = Field(None, description="For a contract, with size and price.")
    side: Annotated[Literal["buy", "sell"], AnyCase] = "buy"
    size: float | None = Field(None, ge=0.01, le=10**9)
    price: float | None = Field(None, gt=0, lt=1, description="Paid. On paper, a limit.")
    fee: float | None = Field(None, ge=0, le=10**9, description="Default: the taker's.")
    paper: bool = False
    placed_at: Time | None = None
    note: Text | None = None
    bet_id: Text | None = Field(None, description="To amend.")
    status: Annotated[Literal[BetStatus, "removed", "restored"] | None, AnyCase] = None
    profit: _Money | None = None
    odds_format: arguments.Format = "decimal"


def log_bet(context: Context, entry: Entry) -> Answer[dict[str, Any]]:
    session, now = VenueSession(context), context.clock()
    if entry.status in ("removed", "restored"):
        return _set_removed(context, entry)
    if (entry.placed_at or 0) > now + CLOCK_SKEW:
        raise Refusal("invalid_argument", "placed_at is in the future.")
    with context.jobs.lock_for(f"entry of {context.namespace}"):
        held = _held(context, entry.bet_id) if entry.bet_id else None
        bet = held or Bet(f"bet_{secrets.token_hex(8)}", LOGGED, now, is_paper=entry.paper)
        is_trade = bool(held.trade if held else entry.market_id)
        _require_one_kind(entry, is_trade=is_trade)
        bet = _with_trade(session, bet, entry) if is_trade else _with_legs(context, bet, entry)
        bet = replace(_with_details(bet, entry), is_amended=held is not None)
        if bet.is_paper or (bet.trade and bet.trade.side == "sell"):
            _require_cover(context, bet, is_new=held is None)
        with context.store.write() as db:
            require_room(db, held is None)
            db.ledger.put([bet])
    return _answer(session, bet)


def _held(context: Context, bet_id: str) -> Bet:
    with context.store.read() as db:
        found = db.ledger.named([bet_id]).get(bet_id)
    if found is None:
        raise Refusal("not_found", "No bet has this id. get_bets lists them.")
    if found[1]:
        raise Refusal("invalid_argument", "This bet was removed. Pass status=restored first.")
    return found[0]


def _set_removed(context: Context, entry: Entry) -> Answer[dict[str, Any]]:
    if not entry.bet_id:
        raise Refusal("invalid_argument", "Name the bet with bet_id.")
    with context.store.write() as db:
        count = db.ledger.set_removed(entry.bet_id, is_removed=entry.status == "removed")
    if not count:
        raise Refusal("not_found", "No bet or batch has this id. get_bets lists the bets.")
    meta = {"undo": "Pass this bet_id with status=restored."} if entry.status == "removed" else {}
    data = {"bet_id": entry.bet_id, "status": entry.status, "count": count}
    return Answer(data, context.clock(), meta=meta)


def _require_one_kind(entry: Entry, *, is_trade: bool) -> None:
    at_a_book = {*Selection.model_fields, "legs", "stake", "free_bet"} - {"outcome"}
    foreign = at_a_book if is_trade else {"market_id", "size", "price", "fee"}
    if wrong := [name for name in sorted(foreign) if getattr(entry, name) not in (None, False, [])]:
        kind = (
            "A contract takes outcome, size and price"
            if is_trade
            else "A bet at a book takes odds and stake"
        )
        raise Refusal("invalid_argument", f"{kind}, and no {', '.join(wrong)}.")
    if entry.side == "sell" and not is_trade:
        raise Refusal(
            "invalid_argument", "Only a contract is sold. For a cash-out, pass status and profit."
        )
    if entry.paper and not entry.bet_id and is_trade and (entry.placed_at or entry.fee is not None):
        raise Refusal("invalid_argument", "A paper order fills now, at the book's own fee.")


def _with_details(bet: Bet, entry: Entry) -> Bet:
    if entry.status == "cashed_out" and entry.profit is None:
        raise Refusal(
            "invalid_argument", "Give the cash-out's profit: what came back, less the stake."
        )
    if bet.is_paper and bet.trade and (entry.status or entry.profit is not None):
        raise Refusal("invalid_argument", "Only a sale or the venue's result settles a paper fill.")
    if entry.status and entry.status != "removed" and entry.status != "restored":
        bet = replace(bet, status=entry.status, profit=None)
    if entry.profit is not None:
        if bet.trade and bet.status == "open":
            raise Refusal("invalid_argument", "Give a status with the profit.")
        bet = replace(bet, profit=round(entry.profit * ONE))
    if fault := profit_fault(bet):
        raise Refusal("invalid_argument", f"This profit cannot be right: {fault}.")
    return replace(
        bet,
        placed_at=entry.placed_at or bet.placed_at,
        note=tidy(entry.note) if entry.note else bet.note,
    )


def _with_legs(context: Context, bet: Bet, entry: Entry) -> Bet:
    def decimal(odds: WrittenOdds | None) -> float | None:
        return _exact_odds(odds, entry.odds_format) if odds else None

    def leg_of(given: Selection, held: BetLeg | None = None) -> BetLeg:
        if not (text := given.outcome or (held and held.text)):
            raise Refusal("invalid_argument", "Give an outcome, or legs, or a market_id.")
        event_id, game = given.event_id or entry.event_id, given.game or entry.game
        if event_id:
            with context.store.read() as db:
                event_id = find_event(db, event_id, context.clock()).event_id
        stated = {"event_id": event_id, "game": game, "line": given.line, "subject": given.subject}
        stated |= {"market_type": given.market_type and market_key(given.market_type)}
        leg = replace(
            held or BetLeg(""),
            text=tidy(text),
            **{k: v for k, v in stated.items() if v is not None},
        )
        return leg if given is entry else replace(leg, odds=decimal(given.odds))

    legs = bet.legs
    if entry.legs and entry.outcome:
        raise Refusal("invalid_argument", "With legs, give each outcome inside its leg.")
    if entry.legs:
        legs = tuple(map(leg_of, entry.legs))
    elif len(legs) < 2:
        legs = (leg_of(entry, *legs),)
    elif entry.model_fields_set & Selection.model_fields.keys() - {"odds"}:
        raise Refusal(
            "invalid_argument", "This is a parlay. To change a leg, give all of its legs."
        )
    of_legs = [leg.odds for leg in legs if leg.odds]
    odds = decimal(entry.odds) or (
        prod(of_legs) if entry.legs and len(of_legs) == len(legs) else bet.odds
    )
    stake = float_micros(entry.stake) if entry.stake else bet.stake
    if not (odds and stake):
        raise Refusal("invalid_argument", "Give the odds and the stake.")
    is_free = entry.free_bet if "free_bet" in entry.model_fields_set else bet.is_free
    source = source_key(entry.source) if entry.source else bet.source
    if (odds, stake) != (bet.odds, bet.stake):
        bet = replace(bet, profit=None)
    bet = replace(bet, legs=legs, odds=odds, stake=stake, is_free=is_free, source=source)
    if entry.outcome or entry.legs:
        _require_sides(context, bet)
    return bet


def _exact_odds(odds: WrittenOdds, usual: OddsFormat) -> float:
    """Return decimal odds unrounded, so that 110 at -110 wins just 100."""
    is_american = odds.format_under(usual) == "american"
    return (is_american and from_american(odds.number)) or odds.as_decimal(usual)


def _require_sides(context: Context, bet: Bet) -> None:
    """Refuse a slip of the pen on a main market, which would never be graded."""
    for leg, graded in zip(bet.legs, graded_alone(context, [bet]).bets[0].legs, strict=True):
        game, is_main = graded.pick.game, family_of(leg.market_type or "h2h") != "other"
        if game and is_main and graded.pick.market_type.startswith(OTHER):
            raise Refusal(
                "invalid_argument",
                f"{leg.text!r} is no side of this market. A spread or a total also needs its line, "
                "and any other bet its own market_type.",
                alternatives=[
                    {"outcome": name} for name in (game.home, game.away, "over", "under")
                ],
            )


def _with_trade(session: VenueSession, bet: Bet, entry: Entry) -> Bet:
    held = bet.trade
    if held and not entry.model_fields_set & {"market_id", "outcome", "size", "price", "fee"}:
        return bet
    if held and bet.is_paper:
        raise Refusal("invalid_argument", "A paper fill cannot be changed. Sell it, or remove it.")
    size, price = (held.size, held.amount * ONE // max(held.size, 1)) if held else (0, None)
    size = float_micros(entry.size) if entry.size else size
    price = float_micros(entry.price) if entry.price else price
    if not size or (price is None and not entry.paper):
        raise Refusal("invalid_argument", "Give the size, and the price unless it is on paper.")
    listed = find_market(session, entry.market_id or (held and held.market_id) or "", 10 * MINUTE)
    contract = listed.contract
    outcome = find_outcome(contract, entry.outcome or (held and held.outcome) or None)
    trade = Trade(
        held.side if held else entry.side,
        size,
        0,
        0,
        contract.market_id,
        outcome=contract.outcomes[outcome],
    )
    if bet.is_paper:
        fill = paper_fill(session, listed, outcome, trade, price)
    else:
        fill = BookFill((Level(price or 0, size),))
    fee = (
        float_micros(entry.fee)
        if entry.fee is not None
        else held.fee
        if held
        else fee_on(session, listed, fill)
    )
    if fee is None:
        advice = (
            "so nothing fills on paper" if bet.is_paper else "so pass the fee that you paid, or 0"
        )
        raise Refusal(
            "invalid_argument",
            f"This market's fee is not known, {advice}.",
            missing=session.missing,
        )
    trade = replace(trade, size=fill.size, amount=micros(fill.amount), fee=fee)
    return replace(bet, trade=trade, source=contract.venue)


def _require_cover(context: Context, bet: Bet, *, is_new: bool) -> None:
    """Refuse a sale of more than is held, and a paper bet of more than the cash."""
    if not is_new:
        return
    bets, trade = graded_ledger(context).bets, bet.trade
    if trade and trade.side == "sell":
        lots = (
            it.lot for it in bets if it.lot and it.lot.listed and it.bet.is_paper == bet.is_paper
        )
        held = sum(
            lot.left if lot.closed_by or lot.payout is None else lot.size
            for lot in lots
            if lot.listed
            and (lot.listed.contract.market_id, fold(lot.trade.outcome))
            == (trade.market_id, fold(trade.outcome))
            and lot.bet.placed_at <= bet.placed_at
        )
        if trade.size > held:
            raise Refusal(
                "invalid_argument",
                f"Only {exact(held)} of this outcome are held. Log the purchase first.",
            )
    elif (trade.amount + trade.fee if trade else bet.stake) > (cash := paper_cash(bets)):
        raise Refusal("invalid_argument", f"The paper account has only ${cash / ONE:,.2f} in cash.")


def _answer(session: VenueSession, bet: Bet) -> Answer[dict[str, Any]]:
    context = session.context
    ledger = graded_ledger(context) if bet.trade or bet.is_paper else graded_alone(context, [bet])
    graded = [it for it in ledger.bets if it.bet.bet_id == bet.bet_id]
    closed = [it for it in ledger.bets if it.lot and bet.bet_id in it.lot.closed_by]
    data: dict[str, Any] = dict(bet_row(graded[0])) if graded else _sale_row(bet)
    if closed:
        data["closed"] = list(map(bet_row, closed[:10]))
    meta = {"paper_cash": paper_cash(ledger.bets) / ONE} if bet.is_paper else {}
    evidence = [seen for each in (*graded, *closed) for seen in evidence_of(each)]
    return Answer(data, context.clock(), [*session.missing, *notes_on(graded)], evidence, meta)


def _sale_row(bet: Bet) -> dict[str, Any]:
    trade = bet.trade or Trade("sell", 0, 0)
    return {
        "bet_id": bet.bet_id,
        "placed_at": rfc3339(bet.placed_at),
        "market_id": trade.market_id,
        "source": bet.source,
        "side": trade.side,
        "outcome": trade.outcome,
        "size": trade.size / ONE,
        "price": round(trade.amount / max(trade.size, 1), 6),
        "fee": trade.fee / ONE,
    }
