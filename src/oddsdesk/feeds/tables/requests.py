"""Checks what `--set` and `--map` say of a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from oddsdesk.feeds.tables.names import TIMES, PriceName, fields_named, listed, price_name, squashed
from oddsdesk.model.responses import Unreadable

HOME_SIDES = ("first", "second", "neutral")
_CONSTANTS = (
    "sport",
    "source",
    "market_type",
    "starts_at",
    "observed_at",
    "home",
    "away",
    "subject",
    "outcome",
    "period",
    "timing",
)
_SETTINGS = ("home_side", "season", "odds", "line")


@dataclass
class Requests:
    constants: dict[str, str] = field(default_factory=dict)
    fields: dict[str, int] = field(default_factory=dict)
    prices: dict[int, PriceName] = field(default_factory=dict)
    ignored: set[int] = field(default_factory=set)

    @property
    def positions(self) -> set[int]:
        return {*self.fields.values(), *self.prices, *self.ignored}


def constants_of(given: Mapping[str, str]) -> dict[str, str]:
    """Return the constants under their fields' own names, so `book` becomes `source`."""
    constants = {}
    for name, value in given.items():
        key = _field(name, (*_CONSTANTS, *_SETTINGS))
        if key is None:
            known = ", ".join((*_CONSTANTS, *_SETTINGS))
            raise Unreadable(f"cannot take --set {name}. These can be set: {known}")
        constants[key] = value
    if "home_side" in constants:
        constants["home_side"] = constants["home_side"].lower()
        if constants["home_side"] not in HOME_SIDES:
            raise Unreadable(f"needs one of {', '.join(HOME_SIDES)} for --set home_side")
    return constants


def add_mappings(
    requests: Requests, header: list[str], mappings: Mapping[str, str], *, is_usual: bool = False
) -> None:
    """Add the named columns. The usual ones of a public set yield to those already named."""
    taken = requests.positions if is_usual else set()
    for name, columns in mappings.items():
        is_ignored = squashed(name) == "ignore"
        whole = [columns] if not is_ignored or columns in header else columns.split(",")
        for column in whole:
            if (at := _position(header, column)) is None and not is_usual:
                names = ", ".join(filter(None, header))
                raise Unreadable(f"has no column {column!r} for --map {name}. It has {names}")
            if at is None or at in taken:
                continue
            if is_ignored:
                requests.ignored.add(at)
            elif key := _field(name, (*listed("fields"), *TIMES)):
                requests.fields.setdefault(key, at)
            elif stated := price_name(name, any_book=True):
                requests.prices[at] = stated
            else:
                raise Unreadable(
                    f"cannot take --map {name}. Name a field, such as home, starts_at, source or "
                    "outcome, or a price or line, such as odds, line, home_odds or over_odds"
                )


def _field(name: str, among: tuple[str, ...]) -> str | None:
    own = (key for key in among if squashed(key) == squashed(name))
    ranks = {key: rank for key, rank in fields_named(name).items() if key in among}
    return next(own, None) or min(ranks, key=ranks.__getitem__, default=None)


def _position(header: list[str], column: str) -> int | None:
    for names, wanted in (
        (header, column.strip()),
        (list(map(squashed, header)), squashed(column)),
    ):
        if wanted and wanted in names:
            return names.index(wanted)
    return None
