"""Decides which feeds' fixtures are the same game. Any doubt leaves them apart."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from oddsdesk.matching.selections import home_and_away
from oddsdesk.matching.team_aliases import League, is_swapped
from oddsdesk.model.contracts import VENUES
from oddsdesk.model.feeds import ODDS_FEEDS
from oddsdesk.model.games import ManualOverride, Matchup, Sides
from oddsdesk.model.time import DAY, HOUR, MINUTE, Instant

REACH = 4 * DAY
"""Nothing that starts further off than this can be a game's match, or a rival for its match."""

_SAME_START = 90 * MINUTE  # The games of a doubleheader are further apart.
_SAME_BOUT = 36 * HOUR  # Matches and fights begin when the one before them ends.
_SAME_DATE = 12 * HOUR
_DELAY = 12 * HOUR
# Hours from the end of a bare date within which its game may start, and surely is that day's.
# A venue's dates are New York's, and a late game in the west starts after midnight there.
_MAY_START = {"venue": (-24, 3), "other": (-27, 8)}
_SURELY_STARTS = {"venue": (-21, 3), "other": (-16, 0)}


class Fixture(NamedTuple):
    """A fixture is one feed's listing of a game."""

    event_ids: tuple[str, ...]
    """The feed's events on the game. A venue may list several, and the winner's comes first."""
    feed: str
    league: League
    sides: Sides
    """The home side, then the away side."""
    starts_at: Instant
    start_is_date_only: bool = False
    scheduled_at: Instant | None = None
    has_vanished: bool = False
    other_ids: frozenset[str] = frozenset()
    """The ids of its own feed that are this same game, provided that their sides are the same."""
    yields_to_others: bool = False
    """Whether one of `other_ids` replaced it, or it was not yet listed at the time asked for."""

    @property
    def rank(self) -> tuple[bool, bool, bool, int, bool, Instant, str]:
        """Return the sort key. A game's first fixture gives it its id, its names and its start.

        Of one feed's ids the earliest start goes first, so that no price in play is pre-game.
        """
        doubts = self.feed in VENUES, self.has_vanished, self.start_is_date_only
        within_feed = self.yields_to_others, self.starts_at, self.event_ids[0]
        odds_feed = ODDS_FEEDS.get(self.feed)
        priority = odds_feed.priority if odds_feed else VENUES.index(self.feed)
        return *doubts, priority, *within_feed


LinkedFixtures = dict[Fixture, bool]
"""Maps each fixture, by rank, to whether its home and away are swapped from the first's."""


def fixture_of(league: League, matchups: Sequence[Matchup]) -> Fixture:
    """Return the fixture that one venue's events on one game describe."""
    ordered = sorted(matchups, key=lambda each: (not each.has_winner, each.event_id))
    timed = min(ordered, key=lambda each: each.start_is_date_only)
    return Fixture(
        tuple(each.event_id for each in ordered),
        timed.venue,
        league,
        home_and_away(league, ordered[0]),
        timed.starts_at,
        timed.start_is_date_only,
        timed.scheduled_at,
    )


def game_of(
    wanted: Fixture, pool: Iterable[Fixture], overrides: Sequence[ManualOverride]
) -> LinkedFixtures:
    """Return the fixtures that are the same game as `wanted`, whatever the order of `pool`."""
    fixtures = sorted({wanted, *pool}, key=lambda fixture: fixture.rank)
    by_id = {event_id: fixture for fixture in fixtures for event_id in fixture.event_ids}
    verdicts = [
        (by_id[each.one], by_id[each.other], each.verdict)
        for each in sorted(overrides, key=lambda each: (-each.at, each))
        if each.one in by_id and each.other in by_id
    ]
    games = {fixture: {fixture: False} for fixture in fixtures}
    apart: set[frozenset[Fixture]] = set()

    def join(one: Fixture, other: Fixture, swapped: bool, *, is_forced: bool) -> None:
        ours, theirs = games[one], games[other]
        pairs = [(a, b) for a in ours for b in theirs]
        if ours is theirs or any(frozenset(pair) in apart for pair in pairs):
            return
        if is_forced or not any(_are_two_listings(*pair) for pair in pairs):
            flip = ours[one] ^ theirs[other] ^ swapped
            ours |= {fixture: its ^ flip for fixture, its in theirs.items()}
            games.update(dict.fromkeys(theirs, ours))

    for one, other, verdict in verdicts:  # The latest override counts first.
        if verdict == "different":
            apart.add(frozenset((one, other)))
        else:
            join(one, other, verdict == "inverse", is_forced=True)
    for one, other, swapped in _matches(fixtures, apart):
        join(one, other, swapped, is_forced=False)
    game = games[wanted]
    ranked = [fixture for fixture in fixtures if fixture in game]
    return {fixture: game[fixture] ^ game[ranked[0]] for fixture in ranked}


def start_together(one: Fixture, other: Fixture, *, surely: bool = True) -> bool:
    league = one.league
    if league.sides == "people":
        return abs(one.starts_at - other.starts_at) <= _SAME_BOUT
    if one.start_is_date_only and other.start_is_date_only:
        return abs(one.starts_at - other.starts_at) <= _SAME_DATE
    timed, dated = sorted((one, other), key=lambda fixture: fixture.start_is_date_only)
    if not dated.start_is_date_only:
        return any(abs(a - b) <= _SAME_START for a in _starts(one) for b in _starts(other))
    spans = _SURELY_STARTS if surely and league.has_rematches else _MAY_START
    earliest, latest = spans["venue" if dated.feed in VENUES else "other"]
    return any(earliest * HOUR < at - dated.starts_at <= latest * HOUR for at in _starts(timed))


def _starts(fixture: Fixture) -> list[Instant]:
    """Return the start, and also the scheduled start if the game was only delayed on the day."""
    first, latest = fixture.scheduled_at, fixture.starts_at
    return [latest] if first is None or abs(latest - first) > _DELAY else [first, latest]


def _matches(
    fixtures: Sequence[Fixture], apart: set[frozenset[Fixture]]
) -> Iterator[tuple[Fixture, Fixture, bool]]:
    def has_rival(one: Fixture, match: Fixture) -> bool:
        return any(
            _are_two_listings(rival, match)
            and not _are_two_listings(rival, one)
            and rival.has_vanished <= match.has_vanished
            and frozenset((one, rival)) not in apart
            and _swapped(one, rival) is not None
            and (one.feed == rival.feed or start_together(one, rival, surely=False))
            for rival in fixtures
            if rival not in (one, match)
        )

    for one, other in combinations(fixtures, 2):
        swapped = _swapped(one, other)
        if swapped is None or _are_two_listings(one, other):
            continue
        if one.feed != other.feed and not start_together(one, other):
            continue
        if not has_rival(one, other) and not has_rival(other, one):
            yield one, other, swapped


def _swapped(one: Fixture, other: Fixture) -> bool | None:
    is_one_league = one.league.key == other.league.key
    return is_swapped(one.league, one.sides, other.sides) if is_one_league else None


def _are_two_listings(one: Fixture, other: Fixture) -> bool:
    """Whether they are two games of one feed."""
    return one.feed == other.feed and other.event_ids[0] not in one.other_ids
