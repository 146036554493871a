"""Finds the whole names of the teams that a listing calls by a city or a nickname."""

import re
from collections.abc import Sequence

from oddsdesk.matching.listings import ListingReader
from oddsdesk.matching.matchups import sides_in
from oddsdesk.matching.team_aliases import League, TeamAliases, teams_named
from oddsdesk.matching.vocabulary import words_of
from oddsdesk.model.contracts import Contract, VenueEvent

SHORTEST_IN_A_TICKER = 3
SUBJECT = re.compile(r"Will (?:the )?(.+?) (?:win|make|be|reach|have|finish|qualify)\b")
_LONGEST_CODE = 16
_LONGEST_TITLE = 400


def league_named(
    team_aliases: TeamAliases, series_code: str, words: Sequence[str]
) -> tuple[League, str] | None:
    """Find a league with listed teams by the start of a series' code, or else by a word."""
    lengths = range(min(len(series_code), _LONGEST_CODE), SHORTEST_IN_A_TICKER - 1, -1)
    for code in (*(series_code[:n] for n in lengths), *(word.upper() for word in words)):
        if (league := team_aliases.abbreviated(code)) and league.teams:
            return league, code.lower()
    return None


class EventTeams:
    """The teams of one event. `labels` are its series' code, and then its categories and tags."""

    def __init__(
        self,
        team_aliases: TeamAliases,
        reader: ListingReader,
        event: VenueEvent | None,
        labels: Sequence[str],
    ) -> None:
        self._league: League | None = None
        self._names: list[str] = []
        if event is None:
            return
        key, sides = reader.known_as(team_aliases, event)
        if key and sides:
            self._league, self._names = team_aliases.league(key), [*sides, "game"]
            return
        words = [*labels[1:], *words_of(event.title[:_LONGEST_TITLE])]
        if named := league_named(team_aliases, labels[0], words):
            self._league = named[0]
            self._names = self._teams(sides_in(event.title) or ())

    def names_for(self, contract: Contract) -> list[str]:
        """Return the words by which people look for the contract, beyond its own."""
        if self._league is None:
            return []
        subject = SUBJECT.match((contract.title or "")[:_LONGEST_TITLE])
        own = self._teams([contract.label or "", subject[1] if subject else ""])
        return list(dict.fromkeys([*own, *self._names]))

    def _teams(self, names: Sequence[str]) -> list[str]:
        found = (teams_named(self._league, name) for name in names if name and self._league)
        return [teams[0] for teams in found if len(teams) == 1]
