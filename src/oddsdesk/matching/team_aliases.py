"""Lists leagues and their teams, and decides whether two names mean one side."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

import msgspec

from oddsdesk.model.contracts import Venue
from oddsdesk.model.games import Sides
from oddsdesk.model.sports import always_three_way
from oddsdesk.model.tables import shipped_table
from oddsdesk.model.venues import PROFILES
from oddsdesk.model.words import spelled

SideKind = Literal["clubs", "nations", "schools", "people"]
Words = tuple[str, ...]

NO_FIT, PARTLY, WHOLLY = range(3)

_AFFIX = re.compile(
    r"a?fc|a?cf|cfc|[abefhs]c|s?sc|[ao]s|ss|us|ud|c[adr]|rcd?|s[dekv]|[bf]k|if|ff|ogc|osc|sco|hsc"
    r"|aj|vf[bl]|fsv|tsg|bv|club|calcio|futbol|de|\d+"
)
_SPELLINGS = {"utd": "united", "saint": "st", "and": "", "the": ""}
_OTHER_SQUAD = re.compile(r"b|ii|iii|w|women|womens|ladies|reserves|youth|jong|u\d\d|academy")
_GENERATION = ("jr", "sr")


class _SharedFields(msgspec.Struct, forbid_unknown_fields=True):
    also: list[str] = []
    teams: list[str] = []
    sides: SideKind | None = None
    ties: bool = False


# A league's entry also has each venue's codes for it, in a field named after the venue.
if TYPE_CHECKING:
    LeagueEntry = _SharedFields
else:
    LeagueEntry = msgspec.defstruct(
        "LeagueEntry", [(venue, list[str], []) for venue in PROFILES], bases=(_SharedFields,)
    )


class TeamsFile(msgspec.Struct, forbid_unknown_fields=True):
    """The form of the shipped files, and of a user's `teams.toml`."""

    leagues: dict[str, LeagueEntry] = {}
    teams: dict[str, dict[str, list[str]]] = {}
    nicknames: list[str] = []


@dataclass(frozen=True, eq=False)
class League:
    key: str
    sports: tuple[str, ...] = ()
    codes: tuple[tuple[Venue, str], ...] = ()
    sides: SideKind = "clubs"
    ties: bool = False
    teams: dict[str, list[str]] = field(default_factory=dict)
    nicknames: frozenset[Words] = frozenset()

    @property
    def has_draws(self) -> bool:
        return always_three_way(self.key)

    @property
    def lists_home_first(self) -> bool:
        """Whether venues name the home side first. North American leagues name the visitor."""
        return self.has_draws or self.sides == "people"

    @property
    def has_rematches(self) -> bool:
        """Whether two sides may meet on days that follow each other."""
        return not (self.lists_home_first or self.key.startswith("americanfootball"))

    def title_of(self, name: str) -> str:
        known = teams_named(self, name) if self.sides == "clubs" else ()
        return known[0] if len(known) == 1 else name


class TeamAliases:
    """Looks up leagues and their teams' names. Later files add to earlier ones."""

    def __init__(self, *files: TeamsFile) -> None:
        self._files = files
        self._leagues: dict[str, League] = {}
        self._keys: dict[str | tuple[str, str], str] = {}
        for key, entry in (item for file in files for item in file.leagues.items()):
            self._keys |= dict.fromkeys([key, *entry.also, *_codes([entry])], key)

    def league(self, sport: str) -> League:
        stems = (f"{sport[: at + 1]}*" for at, letter in enumerate(sport) if letter == "_")
        key = next((self._keys[name] for name in (sport, *stems) if name in self._keys), sport)
        if key not in self._leagues:
            self._leagues[key] = self._build(key)
        return self._leagues[key]

    def at_venue(self, venue: Venue, code: str) -> League | None:
        key = self._keys.get((venue, code))
        return self.league(key) if key else None

    def abbreviated(self, code: str) -> League | None:
        """Return the league that an abbreviation such as NBA stands for."""
        venues = (its for its in PROFILES.values() if its.codes_name_leagues)
        return next(filter(None, (self.at_venue(v.name, v.in_case(code)) for v in venues)), None)

    def leagues(self) -> list[League]:
        return [self.league(key) for key in dict.fromkeys(self._keys.values())]

    def _build(self, key: str) -> League:
        entries = [file.leagues[key] for file in self._files if key in file.leagues]
        tables = [key, *(table for entry in entries for table in entry.teams)]
        league = League(
            key=key,
            sports=(key, *(sport for entry in entries for sport in entry.also)),
            codes=tuple(_codes(entries)),
            sides=next((entry.sides for entry in reversed(entries) if entry.sides), "clubs"),
            ties=any(entry.ties for entry in entries),
            nicknames=frozenset(_plain(name) for file in self._files for name in file.nicknames),
        )
        for file in self._files:
            teams = {name: [*others] for name, others in league.teams.items()}
            for name, others in (team for t in tables for team in file.teams.get(t, {}).items()):
                known = _listed_as(league, [name, *others])
                teams.setdefault(known or name, []).extend([name, *others] if known else others)
            league = replace(league, teams=teams)
        return league


@cache
def shipped_names() -> tuple[TeamsFile, ...]:
    leagues = dict(shipped_table("oddsdesk.matching", "data/leagues.toml")["leagues"])
    for venue, profile in PROFILES.items():
        for key, codes in profile.league_codes().items():
            leagues[key] = leagues.get(key, {}) | {venue: codes}
    tables = {"leagues": leagues}, shipped_table("oddsdesk.matching", "data/teams.toml")
    return tuple(msgspec.convert(table, TeamsFile) for table in tables)


@cache
def shipped_team_aliases() -> TeamAliases:
    return TeamAliases(*shipped_names())


@lru_cache(maxsize=16384)
def teams_named(league: League, name: str) -> tuple[str, ...]:
    """Return every listed team that the name may mean."""
    words = _words(league, name)
    spellings = _spellings_by_word(league).get(words[0], {}) if words else {}
    found = [team for team, known in spellings.items() if words in known]
    # Without its number, 1860 Munich would be a part of Bayern Munich.
    if not found and words and league.sides == "clubs" and not re.search(r"\d\d", name):
        found = [
            team for team, known in spellings.items() if any({*words} < {*each} for each in known)
        ]
    return tuple(found)


@lru_cache(maxsize=65536)
def fit(league: League, one: str, other: str) -> int:
    """Score how well two names match. A name that two teams share fits nothing but itself."""
    if _plain(one) == _plain(other):
        return WHOLLY if _plain(one) else NO_FIT
    ours, theirs = teams_named(league, one), teams_named(league, other)
    if len(ours) > 1 or len(theirs) > 1:
        return NO_FIT
    if ours and theirs:
        return WHOLLY if ours == theirs else NO_FIT
    short, long = sorted((_words(league, one), _words(league, other)), key=len)
    if not short or ("/" in one) != ("/" in other):
        return NO_FIT
    if short == long:
        nicknames = {_nickname(league, name)[-1:] for name in (one, other)} - {()}
        return WHOLLY if len(nicknames) < 2 else NO_FIT
    if league.sides == "people":
        return _as_people(short, long)
    is_other_squad = any(_OTHER_SQUAD.fullmatch(word) for word in {*long} - {*short})
    is_part = league.sides == "clubs" and {*short} <= {*long} and not is_other_squad
    return PARTLY if is_part else NO_FIT


def side_named(league: League, name: str, sides: Sides) -> int | None:
    """Return the index of the named side, or None if the name fits neither or both alike."""
    first, second = (fit(league, name, side) for side in sides)
    return None if first == second else int(second > first)


def is_swapped(league: League, ours: Sides, theirs: Sides) -> bool | None:
    """Whether the same two sides are in the other order. None where they are not the same two.

    One club may be known by a part of its name, since its opponent plays nobody else just then.
    """
    needed = 2 * PARTLY if league.sides == "people" else PARTLY + WHOLLY
    scores = []
    for order in (theirs, theirs[::-1]):
        first = fit(league, ours[0], order[0])
        second = first and fit(league, ours[1], order[1])
        scores.append(first + second if second and first + second >= needed else NO_FIT)
    return None if scores[0] == scores[1] else scores[1] > scores[0]


@lru_cache(maxsize=16384)
def match_keys(league: League, name: str) -> frozenset[Words]:
    """Return keys for an index. Games with the same two sides share a key of at least one side."""
    words = _words(league, name)
    keys = {_plain(name), words, teams_named(league, name)}
    if league.sides == "people":  # Both may be known by a part of their names.
        keys |= {("".join(words),), *((word,) for word in words)}
    return frozenset(keys - {()})


def name_parts(league: League, name: str) -> set[str]:
    """Return a name's words and listed teams. Two names that share none of them do not fit."""
    words = _words(league, name)
    return {*_plain(name), *words, "".join(words), *teams_named(league, name)}


def _listed_as(league: League, names: Sequence[str]) -> str | None:
    """Return the team that an entry adds to. In soccer, part of a name may be another club."""
    spelt = {_words(league, name) for name in names}
    found = [team for team, known in _spellings(league).items() if spelt & known]
    found = found or ([] if league.has_draws else list(teams_named(league, names[0])))
    return found[0] if len(found) == 1 else None


def _codes(entries: Iterable[LeagueEntry]) -> Iterable[tuple[Venue, str]]:
    for entry in entries:
        for venue, profile in PROFILES.items():
            yield from ((venue, profile.in_case(code)) for code in getattr(entry, venue))


@lru_cache(maxsize=256)
def _spellings(league: League) -> dict[str, set[Words]]:
    return {
        team: {_words(league, name) for name in (team, *others)}
        for team, others in league.teams.items()
    }


@lru_cache(maxsize=256)
def _spellings_by_word(league: League) -> dict[str, dict[str, set[Words]]]:
    found: dict[str, dict[str, set[Words]]] = {}
    for team, known in _spellings(league).items():
        for word in {word for each in known for word in each}:
            found.setdefault(word, {})[team] = known
    return found


@lru_cache(maxsize=16384)
def _plain(name: str) -> Words:
    return tuple(filter(None, (_SPELLINGS.get(word, word) for word in spelled(name).split())))


def _nickname(league: League, name: str) -> Words:
    """Return a school's nickname, which may be all that tells one Loyola from another."""
    words = _plain(name) if league.sides == "schools" else ()
    return next((words[-n:] for n in (2, 1) if words[:-n] and words[-n:] in league.nicknames), ())


def _words(league: League, name: str) -> Words:
    words = _plain(name)
    if league.sides == "schools":
        words = words[: len(words) - len(_nickname(league, name))]
        # A leading St. is a saint, and any other is a state.
        return words[:1] + tuple("state" if word == "st" else word for word in words[1:])
    if league.sides == "clubs" and league.has_draws:
        return tuple(word for word in words if not _AFFIX.fullmatch(word)) or words
    return tuple(word for word in words if word not in _GENERATION)


def _as_people(short: Sequence[str], long: Sequence[str]) -> int:
    """Score two people's names. Feeds drop given names, use initials and change the order."""
    if sorted(short) == sorted(long) or "".join(short) == "".join(long):
        return WHOLLY
    for one, other in ((short, long), (long, short)):
        whole = {word for word in one if len(word) > 1}
        initials = {word[0] for word in other if word not in whole}
        if whole and whole <= {*other} and {*one} - whole <= initials:
            return PARTLY if whole != {other[0]} or len(one) > 1 else NO_FIT
    return NO_FIT
