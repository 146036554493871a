"""The interface through which matching reads a venue's listings without knowing the venue."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from oddsdesk.matching.clauses import counts_overtime
from oddsdesk.matching.matchups import sides_in
from oddsdesk.matching.selections import GameContract, Selection
from oddsdesk.matching.team_aliases import League, TeamAliases
from oddsdesk.model.contracts import Contract, Listed, Terms, VenueEvent
from oddsdesk.model.games import Matchup
from oddsdesk.model.markets import H2H
from oddsdesk.model.time import to_datetime

ListedMarkets = Sequence[tuple[Contract, Terms]]
CodedDay = tuple[int, int, int]
"""A year, a month and a day as a key states them. The month may lack such a day."""

_PART_OF_A_GAME = re.compile(
    r"\b(?:[12]h|h[12]|[1-4]q|q[1-4]|f5|half|halftime|quarter(?!.?final)|period|innings?|set \d"
    r"|(?:1st|first) set|map \d|team total|series winner|advances?|qualify)\b",
    re.IGNORECASE,
)


class KeyFacts(NamedTuple):
    """What a market's key says about its question."""

    series_code: str = ""
    day: CodedDay | None = None
    game_day: CodedDay | None = None
    """The day, where the key also shows that the market is on one game."""


class ListingReader(ABC):
    """Reads how one venue's listings state a game, a selection and a question."""

    @abstractmethod
    def league_code(self, event: VenueEvent) -> str | None:
        """Return the venue's code for the league, or None if the event cannot be a game."""

    @abstractmethod
    def read_matchup(self, event: VenueEvent, markets: ListedMarkets) -> Matchup | None:
        """Return the game that an event is about. The markets are in the order of their ids."""

    @abstractmethod
    def read_selection(self, game: GameContract) -> Selection | None:
        """Return what a contract pays on, or None for a prop. Raises `Unclear` on a doubt."""

    def lone_matchup(self, listed: Listed, terms: Terms, day: date) -> Matchup | None:
        """Return the game of a market whose event does not state one."""
        return None

    def implies_draw(self, contract: Contract) -> bool:
        """Whether the form of a contract on a game shows that the game can be drawn."""
        return False

    def title_is_whole(self, title: str) -> bool:
        """Whether a title states the whole question, so that the label adds nothing."""
        return title.startswith("Will ")

    def key_facts(self, contract: Contract) -> KeyFacts:
        return KeyFacts()

    def years(self, contract: Contract) -> set[int]:
        """Return the years that a market may be about, where its rules name none."""
        return {to_datetime(contract.closes_at).year} if contract.closes_at else set()

    def matchup_of(self, event: VenueEvent, markets: ListedMarkets) -> Matchup | None:
        return self.read_matchup(event, sorted(markets, key=lambda market: market[0].market_id))

    def known_as(
        self, team_aliases: TeamAliases, event: VenueEvent
    ) -> tuple[str | None, list[str]]:
        """Return a game's league and its teams' whole names, by which people look for it."""
        code = self.league_code(event)
        if (league := team_aliases.at_venue(event.venue, code) if code else None) is None:
            return None, []
        return league.key, [league.title_of(side) for side in sides_in(event.title) or ()]

    def selection_of(
        self, league: League, matchup: Matchup, event: VenueEvent, contract: Contract, terms: Terms
    ) -> Selection | None:
        """Return a contract's selection on the whole game, with the sides of `home_and_away`."""
        texts = f"{contract.title} {contract.label} {event.title}"
        if contract.is_combo or _PART_OF_A_GAME.search(texts):
            return None
        selection = self.read_selection(GameContract(league, matchup, event, contract, terms))
        if selection is None or (selection.market_type != H2H and league.sides == "people"):
            return None  # Sets, games and rounds are all called a total.
        # Books settle soccer on regulation time, and every other sport with its overtime.
        is_other_span = counts_overtime(terms.rules) == (league.has_draws or matchup.has_draw)
        return None if is_other_span else selection
