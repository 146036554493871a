"""Says what the full-text index holds of a contract.

A row's position is its contract's rank by activity, followed by the contract's id. Matches
therefore come out busiest first, and a common word costs no more than a rare one: nothing has to
score every match to find the best few.
"""

import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from oddsdesk.matching.event_teams import EventTeams
from oddsdesk.matching.team_aliases import shipped_team_aliases
from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import Contract, Series, VenueEvent
from oddsdesk.model.names import fold
from oddsdesk.model.words import FILLER, Indexed, spelled
from oddsdesk.store.markets.text_index import IndexEntry
from oddsdesk.venues.registry import adapter_of

ID_BITS = 32
ID_MASK = (1 << ID_BITS) - 1
_RANKS_A_DOUBLING = 4
_LAST_RANK = 255
_WEIGHT_OF_TODAY = 10
_UNSTATED_VOLUME = 1000 * ONE
"""Some listings state none, which does not show that nobody trades them."""
_LONG_NAME = re.compile(r"\b(?!Will |The )[A-Z][a-z.]+(?:(?: of| and)?[ -][A-Z][a-z.]+){2,4}")
_FIGURES = re.compile(r"\d\w*")


def entries_of(
    contracts: Iterable[tuple[int, Contract]], event: VenueEvent | None, series: Series | None
) -> Iterator[IndexEntry]:
    """Return the entries of one event's contracts.

    Filler is set apart at the end, so that the words of a query stand in a row.
    """
    groups = [each for each in (event, series) if each]
    topics = dict.fromkeys(name for each in groups for name in (each.category, *each.tags) if name)
    shared = [event.subtitle if event else None, series.title if series else None, *topics]
    teams = None
    for row_id, contract in contracts:
        reader = adapter_of(contract.venue).listings
        code = reader.key_facts(contract).series_code
        teams = teams or EventTeams(shipped_team_aliases(), reader, event, [code, *topics])
        outcomes = [name for name in contract.outcomes if name not in ("Yes", "No")]
        heading = [contract.title, contract.label, *outcomes, event.title if event else None]
        title = _words(heading)
        title += [word for name in teams.names_for(contract) for word in _unless_in(name, title)]
        around = _words([contract.slug or contract.key, code, *shared, *_acronyms(heading)])
        # Where a venue names no event, titles that differ only in their figures stand for one.
        group = contract.event_id or _FIGURES.sub("", contract.title or contract.key)
        facets = [
            facet("event", group),
            facet("venue", contract.venue),
            facet("status", contract.status),
            facet("venue", f"{contract.venue} {contract.status}"),
            *(facet("topic", name) for name in topics),
            facet("kind", "combo" if contract.is_combo else "single"),
        ]
        volume = _UNSTATED_VOLUME if contract.volume is None else contract.volume
        traded = (volume + _WEIGHT_OF_TODAY * (contract.volume_24h or 0)) / ONE
        rank = _LAST_RANK - int(_RANKS_A_DOUBLING * math.log2(1 + traded))
        filler = sorted(FILLER.intersection(title + around))
        yield IndexEntry(
            rank << ID_BITS | row_id,
            " ".join(word for word in title if word not in FILLER),
            " ".join([*(word for word in around if word not in FILLER), *filler]),
            " ".join(facets),
        )


def indexed(position: int, title: str, around: str, facets: str) -> Indexed:
    doublings = (_LAST_RANK - (position >> ID_BITS)) / _RANKS_A_DOUBLING
    return Indexed(position & ID_MASK, title, around, facets.partition(" ")[0], doublings)


def position_below(doublings: float) -> int:
    """Return the position at which the contracts that are quieter than this begin."""
    return (_LAST_RANK + 1 - int(_RANKS_A_DOUBLING * doublings)) << ID_BITS


@lru_cache(maxsize=1024)
def facet(name: str, value: str) -> str:
    """Return a token that no title has. The digit at its end keeps the stemmer off it."""
    return f"{name}0{fold(value).replace(' ', '')}0"


def _words(texts: Iterable[str | None]) -> list[str]:
    return spelled(" ".join(dict.fromkeys(filter(None, texts)))).split()


def _acronyms(texts: Iterable[str | None]) -> Iterator[str]:
    """Yield the initials of each name of three words or more."""
    for name in _LONG_NAME.findall(" ; ".join(filter(None, texts))):
        yield "".join(filter(str.isupper, name))


def _unless_in(name: str, words: list[str]) -> list[str]:
    its = spelled(name)
    return [] if f" {its} " in f" {' '.join(words)} " else its.split()
