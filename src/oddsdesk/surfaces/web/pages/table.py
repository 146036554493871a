"""Lists every page, with the tool that a visitor needs for it and its place in the menu."""

from collections.abc import Callable
from typing import NamedTuple

from oddsdesk.surfaces.web.forms import Form
from oddsdesk.surfaces.web.page_request import PageRequest, Values
from oddsdesk.surfaces.web.pages import (
    alerts,
    answer,
    bets,
    boosts,
    feeds,
    markets,
    mentions,
    profile,
    scans,
    screen,
    simulations,
    slip,
)
from oddsdesk.surfaces.web.pages.game import game


class Page(NamedTuple):
    gather: Callable[[PageRequest], Values]
    """Its name is also the template's."""
    tools: tuple[str, ...]
    """A visitor needs any one of these. With none, the page is open to every login."""
    section: str = ""
    title: str = ""
    """Its name in the menu. A page with none is reached from the others."""
    calls_out: bool = False
    act: Callable[[PageRequest, Form], str | Values] | None = None
    """Carries out its form, and returns where to go next or else more values to show."""

    def is_open_to(self, page_request: PageRequest) -> bool:
        return not self.tools or any(map(page_request.may_use, self.tools))


PAGES = {
    "/": Page(screen.screen, ("list_events",), "Odds", "Screen", calls_out=True),
    "/games": Page(screen.games, ("list_events",), "Odds", "Games", calls_out=True),
    "/game": Page(game, ("list_markets",), "Odds", calls_out=True),
    "/edges": Page(scans.edges, ("find_edges",), "Odds", "Edges", calls_out=True),
    "/arbitrage": Page(scans.arbitrage, ("find_arbitrage",), "Odds", "Arbitrage", calls_out=True),
    "/moves": Page(scans.moves, ("find_moves",), "Odds", "Moves", calls_out=True),
    "/markets": Page(markets.markets, ("search_markets",), "Markets", "Screener", calls_out=True),
    "/market": Page(markets.market, ("get_market_context",), "Markets", calls_out=True),
    "/event": Page(markets.event, ("get_event",), "Markets", calls_out=True),
    "/matches": Page(
        markets.matches,
        ("compare_venues",),
        "Markets",
        "Matches",
        calls_out=True,
        act=markets.rule_on_match,
    ),
    "/calendar": Page(mentions.calendar, ("get_calendar",), "Markets", "Mentions", calls_out=True),
    "/live": Page(mentions.live, ("get_mentions",), "Markets", calls_out=True),
    "/receipt": Page(mentions.receipt, ("verify_receipt",), "Markets"),
    "/bets": Page(
        bets.bets, ("get_bets",), "My bets", "Bets", calls_out=True, act=bets.change_bets
    ),
    "/positions": Page(bets.positions, ("get_positions",), "My bets", "Positions", calls_out=True),
    "/alerts": Page(
        alerts.alerts, ("watch_alerts",), "My bets", "Alerts", act=alerts.change_alerts
    ),
    "/slip": Page(slip.slip, ("log_bet", "set_alert"), "My bets", act=slip.use_slip),
    "/backtests": Page(scans.backtests, ("backtest_edges",), "Research", "Backtests"),
    "/simulations": Page(
        simulations.simulations, ("list_recordings",), "Research", "Simulations", calls_out=True
    ),
    "/simulation": Page(simulations.simulation, ("get_simulation",), "Research", calls_out=True),
    "/approvals": Page(boosts.approvals, ("list_proposals",), "Boosts", "Approvals"),
    "/audit": Page(boosts.audit, ("get_audit_trail",), "Boosts", "Audit"),
    "/health": Page(feeds.health, ("get_pipeline_health",), "Feeds", "Feeds"),
    "/profile": Page(
        profile.profile, ("set_profile",), "Profile", "Profile", act=profile.change_profile
    ),
    "/answer": Page(answer.answer, ()),
}


def menu_of(page_request: PageRequest | None) -> dict[str, dict[str, str]]:
    """Return the titles of the pages that the visitor may open, by section and path."""
    menu: dict[str, dict[str, str]] = {}
    for path, page in PAGES.items():
        if page_request and page.title and page.is_open_to(page_request):
            menu.setdefault(page.section, {})[path] = page.title
    return menu
