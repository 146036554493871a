"""Finds the columns that say which game, book, market and time a row is about."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from oddsdesk.feeds.tables.contents import Contents, matchup_in
from oddsdesk.feeds.tables.names import (
    OBSERVED_AT,
    STARTS_AT,
    fields_named,
    squashed,
    without_zone,
    word_for,
)
from oddsdesk.feeds.tables.requests import Requests
from oddsdesk.model.markets import market_key
from oddsdesk.model.responses import Unreadable
from oddsdesk.model.sources import source_named
from oddsdesk.model.sports import known_sport

_PLAIN_TIMES = {STARTS_AT: 5, OBSERVED_AT: 4}
_STANDARD = {
    "sport": 3,
    "home": 2,
    "away": 2,
    STARTS_AT: _PLAIN_TIMES[STARTS_AT],
    "source": 4,
    "market_type": 2,
    "outcome": 2,
}
"""The fields of the standard layout, each with how many of its first patterns are plain names."""


def _is_flag(column: Contents) -> bool:
    return column.only("home", "away", "neutral")


def _is_outcome(column: Contents) -> bool:
    is_1x2 = {"1", "2"} <= set(column.distinct) <= {"1", "2", "X", "x"}
    return is_1x2 or column.are_names


_TESTS: dict[str, Callable[[Contents], bool]] = {
    "home": lambda column: column.are_names and not _is_flag(column),
    "away": lambda column: column.are_names and not _is_flag(column),
    "game": lambda column: column.mostly(matchup_in),
    "sport": lambda column: column.are_names,
    "source": lambda column: column.are_names and not _is_flag(column),
    "timing": lambda column: column.any(lambda text: word_for("timing", text)),
    "period": lambda column: column.any(lambda text: word_for("period", text) is not None),
    "market_type": lambda column: column.are_names and not column.mostly(_is_a_side),
    "outcome": _is_outcome,
    "team": lambda column: column.are_names,
    "opponent": lambda column: column.are_names,
    "is_home": _is_flag,
    "subject": lambda column: column.are_names and not column.mostly(matchup_in),
    "is_live": lambda column: column.only("true", "away"),
    "status": lambda column: True,
    **dict.fromkeys(
        ("home_score", "away_score", "team_score", "opponent_score"), lambda it: it.are_scores
    ),
    "game_id": lambda column: True,
}
"""What each field's values must be like, in the order in which the fields choose their columns."""


class TimeColumns(NamedTuple):
    position: int
    clock: int | None = None
    """The time of day, where that is a column of its own."""
    is_day: bool = False
    zone: str | None = None


@dataclass
class Fields:
    positions: dict[str, int] = field(default_factory=dict)
    times: dict[str, TimeColumns] = field(default_factory=dict)
    is_standard: bool = False
    """Whether the columns have the standard names. Those are trusted whatever they hold."""

    @property
    def used(self) -> set[int]:
        times = {at for each in self.times.values() for at in each[:2] if at is not None}
        return {*self.positions.values(), *times}


def is_standard(header: list[str]) -> bool:
    ranks = [fields_named(name) for name in header]
    has_odds = not {"odds", "price"}.isdisjoint(map(squashed, header))
    return has_odds and all(
        any(each.get(key, plain) < plain for each in ranks) for key, plain in _STANDARD.items()
    )


def find_fields(header: list[str], columns: list[Contents], requests: Requests) -> Fields:
    found = Fields(is_standard=is_standard(header))
    finder = _Finder(header, columns, requests.positions)
    found.positions = {key: at for key, at in requests.fields.items() if key in _TESTS}
    for key, test in _TESTS.items():
        if key in found.positions or (found.is_standard and key in ("game", "team", "opponent")):
            continue
        named = finder.named(key)
        trusted = named[:1] if found.is_standard and key in _STANDARD else []
        fitting = [at for at in named if not columns[at].is_empty and test(columns[at])]
        if key == "sport" and len(fitting) > 1:  # "Soccer" says less than the league beside it.
            fitting.sort(key=lambda at: not columns[at].mostly(known_sport))
        elif key in ("source", "market_type"):
            fitting.sort(key=lambda at: not columns[at].mostly(_KNOWN[key]))
        if chosen := trusted or fitting or [at for at in named if _may_be_empty(key, columns[at])]:
            found.positions[key] = finder.take(chosen[0], key)
    sides = found.positions.get("outcome")
    if sides is not None and {"home", "away"} <= set(map(str.lower, columns[sides].distinct)):
        found.positions.setdefault("is_home", sides)
    _drop_unneeded(found.positions, requests.fields)
    for key in (STARTS_AT, OBSERVED_AT):
        if times := finder.time(key, requests.fields.get(key), is_trusted=found.is_standard):
            found.times[key] = times
    return found


_KNOWN: dict[str, Callable[[str], bool]] = {
    "source": lambda text: source_named(text).is_known,
    "market_type": lambda text: market_key(text) in ("h2h", "spreads", "totals"),
}


def _is_a_side(text: str) -> bool:
    return word_for("side", text) is not None


def _may_be_empty(key: str, column: Contents) -> bool:
    """Whether a column counts though its first cells are empty, as a prop's player's may be."""
    return column.is_empty and key in ("subject", "home_score", "away_score")


def _drop_unneeded(positions: dict[str, int], requested: Mapping[str, int]) -> None:
    unneeded = ["game", "opponent", "is_home"] if {"home", "away"} <= positions.keys() else []
    for pair in (("home_score", "away_score"), ("team_score", "opponent_score")):
        unneeded += pair if not positions.keys() >= {*pair} else ()
    if "team" not in positions:
        unneeded += ["opponent", "is_home", "team_score", "opponent_score"]
    if "is_home" in unneeded or "is_home" not in positions or "opponent" in positions:
        unneeded.append("game_id")
    if not positions.keys() & {"home_score", "team_score"} - {*unneeded}:
        unneeded.append("status")
    for key in set(unneeded) - requested.keys():
        positions.pop(key, None)


@dataclass
class _Finder:
    header: list[str]
    columns: list[Contents]
    taken: set[int]

    def named(self, key: str) -> list[int]:
        """Return the free columns whose names fit a field, best first."""
        ranks = {at: fields_named(name).get(key) for at, name in enumerate(self.header)}
        free = {at: rank for at, rank in ranks.items() if rank is not None and at not in self.taken}
        return sorted(free, key=lambda at: (free[at], without_zone(self.header[at])[1] is None))

    def take(self, at: int, key: str) -> int:
        names = list(map(squashed, self.header))
        twins = (n for n, name in enumerate(names) if name == names[at] and n not in self.taken)
        if any(self.columns[n].cells != self.columns[at].cells for n in twins):
            raise Unreadable(f"has two columns named {key}")
        self.taken.add(at)
        return at

    def time(self, key: str, requested: int | None, *, is_trusted: bool) -> TimeColumns | None:
        named = [at for at in self.named(key) if not self.columns[at].is_empty]
        either = [at for at in self.named("either") if at not in named]
        plain = [at for at in named if fields_named(self.header[at])[key] < _PLAIN_TIMES[key]]
        trusted = plain[:1] if is_trusted else []
        mine = [requested] if requested is not None else trusted
        first = (
            mine
            or [*self._of_kind(named, "moment")]
            or [*self._of_kind(either if key == OBSERVED_AT else [], "moment")]
            or [*self._of_kind(named, "day")]
            or [*self._of_kind(either, "moment")]
        )
        if not first:
            return None
        at = first[0] if requested is not None else self.take(first[0], key)
        is_day = at in self._of_kind([at], "day")
        clock = next(self._of_kind([*named, *either], "clock"), None) if is_day else None
        if clock is not None:
            self.take(clock, key)
        zones = (without_zone(self.header[n])[1] for n in (clock, at) if n is not None)
        return TimeColumns(at, clock, is_day, next(filter(None, zones), None))

    def _of_kind(self, positions: list[int], kind: str) -> Iterator[int]:
        for at in positions:
            column, name = self.columns[at], squashed(self.header[at])
            # Data frames write a date as its midnight.
            is_a_date = column.are_midnights and without_zone(name)[0].endswith(("date", "day"))
            if ("day" if is_a_date else column.time_kind) == kind:
                yield at
