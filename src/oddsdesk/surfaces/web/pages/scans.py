"""Gathers the pages that search across games: edges, arbitrage, moves and backtests."""

from oddsdesk.surfaces.web.page_request import ROWS, PageRequest, Values
from oddsdesk.surfaces.web.pages.days import chosen_day, chosen_span, starting_on

_OF_ANY_SCAN = ("sport", "market_type", "as_of", "cursor")
_OF_EDGES = ("min_edge_pct", "min_odds", "max_odds")


def edges(page_request: PageRequest) -> Values:
    given = _arguments(page_request, *_OF_EDGES, "include_started", "max_age_seconds")
    return _with_sports(page_request, page_request.ask_at("stake", None, "find_edges", **given))


def arbitrage(page_request: PageRequest) -> Values:
    given = _arguments(page_request, "kind", "min_return_pct", "include_likely", "max_age_seconds")
    return _with_sports(page_request, page_request.ask_at("stake", None, "find_arbitrage", **given))


def moves(page_request: PageRequest) -> Values:
    given = _arguments(page_request, "start", "min_move", "include_started")
    return _with_sports(page_request, page_request.ask("find_moves", **given))


def backtests(page_request: PageRequest) -> Values:
    """Run nothing until it is asked for, since a backtest may read every game that is held."""
    if not page_request.query.get("run"):
        return _with_sports(page_request, None)
    names = ("reference", "group_by", "best_only", "at_close", "stake")
    given = {**_arguments(page_request, *_OF_EDGES, *names), **chosen_span(page_request)}
    found = page_request.ask("backtest_edges", **given)
    games = page_request.games_of(found.data["rows"] if found.ok else ())
    return {**_with_sports(page_request, found), "games": games}


def _arguments(page_request: PageRequest, *names: str) -> Values:
    day = starting_on(page_request, chosen_day(page_request))
    return {"limit": ROWS, **day, **page_request.asked_for(*_OF_ANY_SCAN, *names)}


def _with_sports(page_request: PageRequest, found: object) -> Values:
    may_list = page_request.may_use("list_sports")
    return {"found": found, "sports": page_request.ask_all("list_sports") if may_list else None}
