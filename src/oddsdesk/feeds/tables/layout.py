"""Works out how a whole table is to be read, or refuses it with the options that it needs."""

import re
from dataclasses import dataclass, field
from itertools import islice

from oddsdesk.feeds.formats.cells import read_number
from oddsdesk.feeds.formats.tables import Table
from oddsdesk.feeds.tables.contents import Contents, matchup_in
from oddsdesk.feeds.tables.fields import Fields, find_fields
from oddsdesk.feeds.tables.names import OBSERVED_AT, STARTS_AT, PriceName, fields_named, price_name
from oddsdesk.feeds.tables.price_columns import LineColumn, PriceColumn, find_prices, market_of
from oddsdesk.feeds.tables.requests import Requests
from oddsdesk.model.markets import H2H, SPREADS, family_of, market_key
from oddsdesk.model.quotes import AWAY, HOME
from oddsdesk.model.responses import ColumnMeaning, Unreadable

_ROWS_SAMPLED = 3000
_NAMES_SHOWN = 12
_CLEAR_SPREAD = 2.5
"""A smaller handicap may be against either side, as a run line is."""
_NUMBERED = re.compile(r"(1|one|(?<![a-z])a)(_?name)?$", re.IGNORECASE)
_SCORES = "home_score", "away_score"
_PERSON_WORDS = ("player", "pitcher", "batter", "athlete", "description", "participant")


@dataclass
class Layout:
    header: list[str]
    fields: Fields
    prices: list[PriceColumn]
    constants: dict[str, str]
    columns: list[Contents]
    ignored: set[int]
    notes: list[str] = field(default_factory=list)

    def has(self, key: str) -> bool:
        return key in self.fields.positions or key in self.fields.times or key in self.constants

    def column(self, key: str) -> Contents | None:
        at = self.fields.positions.get(key)
        return None if at is None else self.columns[at]

    @property
    def meanings(self) -> list[ColumnMeaning]:
        read = {at: key for key, at in self.fields.positions.items()}
        for key, (at, clock, *_) in self.fields.times.items():
            read |= (
                {at: key} if clock is None else {at: f"{key}, the day", clock: f"{key}, the time"}
            )
        for position, name, line in self.prices:
            read |= {} if position is None else {position: _in_words(name._replace(measure="odds"))}
            read |= {line.position: _in_words(line.name._replace(measure="line"))} if line else {}
        return [ColumnMeaning(name, read.get(at)) for at, name in enumerate(self.header)]

    @property
    def unused(self) -> list[int]:
        named = ((at, each) for at, each in enumerate(self.meanings) if at not in self.ignored)
        return [at for at, each in named if not each.read_as and not self.columns[at].is_empty]


def layout_of(table: Table, requests: Requests) -> Layout:
    width = len(table.header)
    sample = [row.cells for row in islice(table.rows(), _ROWS_SAMPLED)]
    if not sample:
        raise Unreadable("has a header and no rows")
    whole = [cells for cells in sample if len(cells) == width] or sample
    columns = [Contents([cells[at] for cells in whole]) for at in range(width)]
    fields = find_fields(table.header, columns, requests)
    prices = find_prices(table.header, columns, fields, requests)
    layout = Layout(table.header, fields, prices, requests.constants, columns, requests.ignored)
    _require_enough(layout)
    _check_unused(layout)
    _keep_sides_with_their_teams(layout, requests)
    layout.prices = [_with_whose_spread(layout, each) for each in layout.prices]
    return layout


def _keep_sides_with_their_teams(layout: Layout, requests: Requests) -> None:
    """After `--map home=team2`, the price in `team1_odds` is still that of `team1`."""
    positions = layout.fields.positions
    if not {HOME, AWAY} <= positions.keys():
        return
    home, away = (layout.header[positions[side]] for side in (HOME, AWAY))
    if HOME not in requests.fields and _NUMBERED.search(home):
        layout.notes.append(
            f"{home!r} was taken for the home side, which the table does not say. Otherwise add "
            f"--map home={_quoted(away)} --map away={_quoted(home)}."
        )
    if AWAY not in fields_named(home) or HOME not in fields_named(away):
        return

    def swapped(at: int | None, name: PriceName) -> PriceName:
        other = {HOME: AWAY, AWAY: HOME}.get(name.side or "", name.side)
        return name if at in requests.prices else name._replace(side=other)

    layout.prices = [
        PriceColumn(at, swapped(at, name), line and LineColumn(line.position, swapped(*line)))
        for at, name, line in layout.prices
    ]
    if {*_SCORES} <= positions.keys() - requests.fields.keys():
        positions.update(zip(_SCORES, [positions[key] for key in _SCORES[::-1]], strict=True))


def _in_words(name: tuple[str | None, ...]) -> str:
    side, market, measure, _, timing, period, book, figure = name
    return " ".join(filter(None, (book, timing, period, market, side, figure, measure)))


def _require_enough(layout: Layout) -> None:
    lacking = _lacking(layout)
    if not lacking:
        return
    found = _some([f"{it.read_as} in {it.column!r}" for it in layout.meanings if it.read_as])
    unused = _names(layout, layout.unused)
    raise Unreadable(
        f"lacks the column {' and the column '.join(lacking)}. "
        f"Add {'; and '.join(lacking.values())}. Found: {found or 'nothing'}"
        + (f". Not used: {unused}" if unused else "")
    )


def _lacking(layout: Layout) -> dict[str, str]:
    """Return each field that the table needs and lacks, with the option that supplies it."""
    has, game, priced = layout.has, layout.column("game"), layout.prices
    has_teams = game or (has("team") and (has("opponent") or has("is_home")))
    has_odds = any(each.position is not None or has("odds") for each in priced)
    times = [at for at in layout.unused if layout.columns[at].time_kind in ("moment", "day")]
    times = [at for at in times if not layout.header[at].lower().endswith("id")]
    prices = [at for at in layout.unused if layout.columns[at].are_prices and _is_odds(layout, at)]
    sideless = [at for at in prices if (it := price_name(layout.header[at])) and not it.side]
    needs = {
        "sport": not has("sport") and "--set sport=NFL, or whichever it is",
        "home": not (has("home") or has_teams)
        and "--map home=COLUMN --map away=COLUMN, or --map game=COLUMN for both teams in one "
        "cell, or --set home=TEAM --set away=TEAM if all rows are of one game",
        "away": has("home")
        and not (has("away") or has_teams or has("market_type"))
        and "--map away=COLUMN",
        "home_side": has_teams
        and not (has("home_side") or _shows_home(layout))
        and "--set home_side=first, second or neutral, for which of the two teams is at home",
        STARTS_AT: not (has(STARTS_AT) or (game and game.mostly(_has_day)))
        and f"--map starts_at={_example(layout, times)}, or --set starts_at='2025-09-07 17:00' "
        "if all games start then",
        "source": not has("source")
        and (not priced or any(it.position is not None and not it.name.book for it in priced))
        and "--set source=DraftKings, or whichever book it is",
        "market_type": _has_subjects(layout)
        and not has("market_type")
        and "--set market_type=player_points, or whichever prop it is",
        "outcome": not has_odds and sideless and "--map outcome=COLUMN",
        "odds": not (has_odds or sideless)
        and (
            "--set odds=-110, if its lines are to count at that price"
            if priced
            else f"--map odds={_example(layout, prices)}, or one for each side such as "
            "--map home_odds=COLUMN"
        ),
    }
    return {name: option for name, option in needs.items() if isinstance(option, str)}


def _has_day(text: str) -> bool:
    return bool((matchup := matchup_in(text)) and matchup.day)


def _has_subjects(layout: Layout) -> bool:
    subjects = layout.column("subject")
    return bool(subjects and not subjects.is_empty)


def _shows_home(layout: Layout) -> bool:
    game, opponent = layout.column("game"), layout.column("opponent")
    return (
        (layout.has("home") and layout.has("away"))
        or layout.has("is_home")
        or bool(game and game.mostly(lambda text: (it := matchup_in(text)) and it.home_side))
        or bool(opponent and opponent.any(lambda text: text.lower().startswith(("@", "at ", "vs"))))
    )


def _is_odds(layout: Layout, at: int) -> bool:
    name = price_name(layout.header[at], any_book=True)
    return layout.columns[at].are_american or bool(name and name.measure == "odds")


def _example(layout: Layout, positions: list[int]) -> str:
    if len(positions) != 1:
        return "COLUMN"
    return _quoted(layout.header[positions[0]])


def _quoted(name: str) -> str:
    return name if name.replace("_", "").isalnum() else repr(name)


def _names(layout: Layout, positions: list[int]) -> str:
    return _some([repr(layout.header[at]) for at in positions])


def _some(items: list[str]) -> str:
    shown, more = ", ".join(items[:_NAMES_SHOWN]), len(items) - _NAMES_SHOWN
    return f"{shown} and {more} more" if more > 0 else shown


def _check_unused(layout: Layout) -> None:
    """Refuse or note each unused column that looks like a time, a player or a price."""
    header, columns, unused = layout.header, layout.columns, layout.unused
    moments = [at for at in unused if columns[at].are_written_moments]
    unread = [
        at
        for at in unused
        if OBSERVED_AT in fields_named(header[at])
        and not columns[at].time_kind
        and columns[at].mostly(_has_a_year)
    ]
    if unread and not layout.has(OBSERVED_AT):
        name, example = header[unread[0]], columns[unread[0]].distinct[0][:40]
        raise Unreadable(
            f"has times in the column {name!r} that cannot be read, such as {example!r}. Write "
            f"them as 2025-09-07 17:00, or add --map ignore={_quoted(name)} with --captured-at"
        )
    dated = [at for at in unused if _is_named_as_a_time(header[at]) and columns[at].time_kind]
    markets = layout.column("market_type")
    has_props = markets is not None and markets.any(_is_a_prop) and not _has_subjects(layout)
    named = [at for at in unused if any(word in header[at].lower() for word in _PERSON_WORDS)]
    people = [at for at in unused if columns[at].are_people and (has_props or at in named)]
    if moments and not layout.has(OBSERVED_AT):
        _refuse_unused(header[moments[0]], "times", OBSERVED_AT, "when the prices were seen")
    if has_props and people and not layout.fields.is_standard:
        _refuse_unused(header[people[0]], "names", "subject", "whom each prop is about")
    for positions, kind, name in (
        (sorted({*moments, *dated}), "times", OBSERVED_AT),
        (people, "players", "subject"),
        ([at for at in unused if columns[at].are_prices and _is_odds(layout, at)], "odds", "NAME"),
    ):
        if positions:
            layout.notes.append(
                f"Not used, though they look like {kind}: {_names(layout, positions)}. "
                f"--map {name}={_example(layout, positions)} would use one."
            )
    overruled = layout.constants.keys() & {*layout.fields.positions, *layout.fields.times}
    if overruled := overruled - {"timing"}:
        layout.notes.append(
            f"The table has its own {' and '.join(sorted(overruled))}, so --set fills only empty "
            "cells. --map ignore=COLUMN sets a column aside."
        )


def _has_a_year(text: str) -> bool:
    return bool(re.search(r"(19|20)\d\d|\d[:/]\d", text))


def _is_named_as_a_time(name: str) -> bool:
    return not fields_named(name).keys().isdisjoint((STARTS_AT, OBSERVED_AT, "either"))


def _is_a_prop(text: str) -> bool:
    key, name = market_key(text), price_name(text)
    return family_of(key) == "other" and "outright" not in key and not (name and name.market)


def _refuse_unused(column: str, kind: str, name: str, meaning: str) -> None:
    raise Unreadable(
        f"has {kind} in the column {column!r}, whose name does not say what they are. Add "
        f"--map {name}={_quoted(column)} if they say {meaning}, or else --map "
        f"ignore={_quoted(column)}"
    )


def _with_whose_spread(layout: Layout, price: PriceColumn) -> PriceColumn:
    """Say whose handicap a game's one spread is. The moneylines tell, if the table has them."""
    line = price.line
    if not line or line.name.side or price.name.side not in (HOME, AWAY):
        return price
    column, side = layout.header[line.position], HOME
    if market_of(price.name) == SPREADS:
        leads = zip(_home_leads(layout), layout.columns[line.position].cells, strict=False)
        pairs = [(lead, it) for lead, text in leads if lead and (it := read_number(text) or 0)]
        clear = [(lead, spread) for lead, spread in pairs if abs(spread) >= _CLEAR_SPREAD] or pairs
        as_home = sum((lead > 0) == (spread < 0) for lead, spread in clear)
        if clear and 0.2 < as_home / len(clear) < 0.8:
            raise Unreadable(
                f"has spreads in {column!r} that by its moneylines are neither always the home "
                f"side's nor always the away side's. Add --map ignore={_quoted(column)}, or "
                f"--map home_spread_line={_quoted(column)} if they are the home side's"
            )
        side = AWAY if 2 * as_home < len(clear) else HOME
        if not clear or side == AWAY:
            why = "as the moneylines show" if clear else "which nothing in the table confirms"
            note = f"{column!r} was read as the {side} side's handicap, {why}."
            layout.notes += [] if note in layout.notes else [note]
    return price._replace(line=LineColumn(line.position, line.name._replace(side=side)))


def _home_leads(layout: Layout) -> list[float]:
    """Return for each sampled row a number that is positive where home is the favourite."""
    winners = {
        each.name.side: layout.columns[each.position].cells
        for each in layout.prices
        if each.position is not None and each.name.market in (None, H2H) and not each.line
    }
    rows = zip(winners.get(HOME, ()), winners.get(AWAY, ()), strict=False)
    numbers = ((read_number(home), read_number(away)) for home, away in rows)
    return [away - home if home and away else 0 for home, away in numbers]
