"""Writes odds, times, games and sources as a bettor reads them, for commands and pages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple

from oddsdesk.model.contracts import Listed
from oddsdesk.model.responses import OddsFormat
from oddsdesk.model.sports import sport_names
from oddsdesk.model.titles import display_table
from oddsdesk.pricing.formats import to_american, to_fractional
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import header_of
from oddsdesk.services.profile import read_profile


@dataclass(frozen=True)
class Display:
    """Holds the reader's odds format and time zone. A value of None is written as no text."""

    odds_format: OddsFormat = "decimal"
    zone: tzinfo = UTC

    def odds(self, odds: float | None) -> str:
        """Write decimal odds as `2.50`, `+150` or `3/2`."""
        if odds is None:
            return ""
        if self.odds_format == "decimal" or odds <= 1:
            return f"{odds:.3f}".removesuffix("0")
        return f"{to_american(odds):+d}" if self.odds_format == "american" else to_fractional(odds)

    def time(self, at: str | None, form: str = "%a %d %b %H:%M %Z") -> str:
        """Write an RFC 3339 time in the reader's zone."""
        return format(datetime.fromisoformat(at).astimezone(self.zone), form) if at else ""


def display_for(context: Context, odds_format: OddsFormat | None = None) -> Display:
    """Return the display that the caller's profile asks for. `odds_format` outranks it."""
    profile = read_profile(context)
    return Display(odds_format or profile.odds_format or "decimal", profile.zone)


def game_title(row: Mapping[str, Any]) -> str:
    """Write the game of a row that has `event_id`, `sport`, and its name in `event` or `name`.

    A game that only a venue lists keeps its name, since a venue does not say who is at home.
    """
    name: str = row.get("event") or row["name"]
    sides = name.split(" vs ")
    is_away_first = (row.get("sport") or "").startswith(tuple(display_table()["away_first"]))
    if is_away_first and len(sides) == 2 and row["event_id"].startswith("evt_"):
        return f"{sides[1]} @ {sides[0]}"
    return name


def game_titles(context: Context, event_ids: Iterable[str]) -> dict[str, str]:
    """Return the title of each of these games that the caller may see."""
    with context.store.read() as db:
        linker = Linker(db, context.clock())
        games = {event_id: linker.find(event_id) for event_id in set(event_ids)}
    return {event_id: game_title(header_of(game)) for event_id, game in games.items() if game}


class ContractName(NamedTuple):
    full: str
    label: str
    """What tells it from the other markets of its event."""


def contract_name(listed: Listed) -> ContractName:
    label = listed.contract.label or listed.title
    return ContractName(" · ".join(dict.fromkeys((listed.title, label))), label)


def contract_names(context: Context, market_ids: Iterable[str]) -> dict[str, ContractName]:
    """Return the name of each of these markets. One that the caller cannot see keeps its id."""
    names = {market_id: ContractName(market_id, market_id) for market_id in market_ids}
    with context.store.read() as db:
        held = db.contracts.with_terms(names) if names else []
    return names | {each.contract.market_id: contract_name(each) for each, _ in held}


def contract_price(dollars: float, form: str) -> str:
    """Write a price in this format, and drop its trailing zeros after the cents."""
    whole, _, places = format(dollars, form).partition(".")
    return f"{whole}.{places.rstrip('0'):0<2}"


def sport_title(sport: str) -> str:
    return sport_names().get(sport, [sport.replace("_", " ")])[0]
