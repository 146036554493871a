"""Gathers the slip, which logs a bet on one price or sets an alert on it, and can undo either."""

from collections.abc import Mapping
from contextlib import suppress
from math import floor

from oddsdesk.pricing.written_odds import parse_odds
from oddsdesk.services.display import Display, game_titles
from oddsdesk.services.profile import read_profile
from oddsdesk.surfaces.web.forms import Form, plain_amount
from oddsdesk.surfaces.web.links import BET_FIELDS, link
from oddsdesk.surfaces.web.page_request import PageRequest, Values

_USUAL_STAKE = 100
_CENT, _TENTH_OF_A_CENT = 0.01, 0.001


def slip(page_request: PageRequest) -> Values:
    """Fill in the forms. Only a stake that the person chose may be logged without being shown."""
    context, event_id = page_request.visitor.context, page_request.text("event_id")
    chosen = _number(page_request, "stake") or read_profile(context).stake
    stake = chosen or _USUAL_STAKE
    if page_request.text("market_id"):
        usual = _contract_terms(page_request, stake)
    else:
        usual = {"stake": f"{stake:.10g}", "min_odds": _better_odds(page_request)}
    return {
        "game": game_titles(context, [event_id]).get(event_id) if event_id else None,
        "line": _number(page_request, "line"),
        "usual": usual,
        "is_stake_chosen": bool(chosen),
    }


def _contract_terms(page_request: PageRequest, stake: float) -> dict[str, str]:
    ask = _number(page_request, "ask")
    if ask is None or not 0 < ask < 1:
        return dict.fromkeys(("size", "price", "price_below"), "")
    size = _number(page_request, "size")
    paid = (size and _average_price(page_request, ask, size)) or ask
    tick = _CENT if ask > _CENT and ask == round(ask, 2) else _TENTH_OF_A_CENT
    return {
        "size": f"{size or max(floor(stake / ask), 1):.10g}",
        "price": f"{paid:g}",
        "price_below": f"{round(ask - tick, 4):g}" if ask > tick else "",
    }


def _average_price(page_request: PageRequest, ask: float, size: float) -> float | None:
    """Return the price with slippage, if the stored book is still the one that was shown."""
    if not page_request.may_use("get_order_book"):
        return None
    named = page_request.asked_for("market_id", "outcome")
    book = page_request.stored_only().ask("get_order_book", **named, size=size, depth=1).data
    is_as_shown = book and book["asks"] and book["asks"][0]["price"] == ask
    return book["cost"]["average_price"] if is_as_shown else None


def _better_odds(page_request: PageRequest) -> str:
    """Return odds that win a hundredth more, since an alert at the price itself fires at once."""
    display = page_request.display
    with suppress(ValueError):
        odds = parse_odds(page_request.text("odds")).as_decimal("decimal")
        better = odds + max((odds - 1) / 100, 0.002)
        return (display if better < 100 else Display("american")).odds(better)
    return ""


def _number(page_request: PageRequest, name: str) -> float | None:
    with suppress(ValueError):
        number = float(str(plain_amount(page_request.text(name))))
        return round(number, 6) if abs(number) <= 10**9 else None
    return None


def use_slip(page_request: PageRequest, form: Form) -> str:
    """Carry out a form, and return the address of the slip that says what was done."""
    is_contract = bool(form.fields.get("market_id"))
    bet = form.given("market_id", "outcome") if is_contract else form.given(*BET_FIELDS)
    done: Mapping[str, object]
    match form.fields.get("do"):
        case "undo":
            done = _undo(page_request, form)
        case "alert":
            level = form.given("price_below") if is_contract else form.given("min_odds", "sources")
            alert = page_request.write("set_alert", kind="price", **bet, **level)
            done = {"alert_id": alert["alert_id"], **level}
        case _:
            done = _log(page_request, form, bet)
    return link("/slip", **bet, **done)


def _log(page_request: PageRequest, form: Form, bet: Mapping[str, str]) -> Mapping[str, object]:
    names = ("size", "price") if "market_id" in bet else ("odds", "stake", "source")
    logged = page_request.write("log_bet", **bet, **form.given(*names))
    return {
        **{name: logged.get(name) for name in ("bet_id", "source", "price")},
        "size": logged.get("size") and f"{logged['size']:,.10g}",
        "stake": f"{logged['stake']:,.2f}",
        "odds": page_request.display.odds(logged["odds"]),
    }


def _undo(page_request: PageRequest, form: Form) -> Mapping[str, object]:
    if named := form.given("bet_id"):
        page_request.write("log_bet", **named, status="removed")
        return {"undone": "bet"}
    page_request.write("set_alert", **form.given("alert_id"), enabled=False)
    return {"undone": "alert"}
