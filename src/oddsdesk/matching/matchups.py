"""Which game a venue's event is about, read from its ticker or slug and its titles."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from zoneinfo import ZoneInfo

from oddsdesk.matching.team_aliases import TeamAliases
from oddsdesk.model.contracts import KALSHI, POLYMARKET, Contract, Terms, VenueEvent
from oddsdesk.model.games import Matchup, Sides
from oddsdesk.model.names import fold
from oddsdesk.model.time import Instant, end_of_day, to_instant

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
TICKER_DAY = rf"(?P<year>\d\d)(?P<month>{'|'.join(MONTHS).upper()})(?P<day>\d\d)"
"""A date in one of Kalshi's tickers, such as 26JUL10."""
NEW_YORK = ZoneInfo("America/New_York")
DRAW_LABELS = ("tie", "draw")

TICKER = re.compile(
    r"KX(?P<code>BOXING|[A-Z0-9]+?(?=GAME-|MATCH-|FIGHT-|SPREAD-|TOTAL-))(?P<kind>[A-Z]{0,6})-"
    rf"(?P<game>{TICKER_DAY}"
    r"(?P<clock>\d{4})?(?P<teams>[A-Z0-9]+))"
)
_KINDS = ("", "GAME", "MATCH", "FIGHT", "SPREAD", "TOTAL")
_SLUG = re.compile(r"(?P<game>(?P<code>[a-z0-9]+)-.+-\d{4}-\d\d-\d\d.*?)(?:-more-markets)?")
_SIDE_BET = re.compile(r"-\d{4}-\d\d-\d\d(?:-[a-z]+)+$")
_VERSUS = re.compile(r" (?:vs?\.?|at|@) ")
_BEFORE = re.compile(r"^(?:Will|If) .*\b(?:wins?|in) the |^Will |^.*: ")
_AFTER = re.compile(
    r"(?::|\?| - | \((?![A-Z]{2}\))| (?:[Ww]inner|Total|professional|(?:wo)?men's|college|Pro"
    r"|Summer League|football|game|match|fight|end in)\b).*"
)
_REGULATION = re.compile(r"^Reg(?:ular|ulation)?\.? Time: ", re.IGNORECASE)
_LONGEST_TITLE = 400


def may_be_game(event: VenueEvent) -> bool:
    return bool(_game_key(event))


def known_as(team_aliases: TeamAliases, event: VenueEvent) -> tuple[str | None, list[str]]:
    """A game's league and its teams' whole names, by which people look for it."""
    key = _game_key(event)
    if (league := key and team_aliases.at_venue(event.venue, key["code"])) is None:
        return None, []
    return league.key, [league.title_of(side) for side in sides_in(event.title) or ()]


def matchup_of(event: VenueEvent, markets: Sequence[tuple[Contract, Terms]]) -> Matchup | None:
    ordered = sorted(markets, key=lambda market: market[0].market_id)
    return (_at_kalshi if event.venue == KALSHI else _at_polymarket)(event, ordered)


def ticker_day(found: re.Match[str]) -> tuple[int, int, int]:
    """The year, month and day where `TICKER_DAY` matched. The month may lack such a day."""
    return 2000 + int(found["year"]), MONTHS.index(found["month"].lower()) + 1, int(found["day"])


def sides_in(text: str) -> Sides | None:
    """The two names around `vs` or `at`, without the competition or the bet."""
    before, *after = _VERSUS.split(text[:_LONGEST_TITLE], maxsplit=1)
    if not after:
        return None
    first, second = _BEFORE.sub("", before).strip(), _AFTER.sub("", after[0]).strip()
    return (first, second) if fold(first) and fold(second) else None


def label_of(contract: Contract) -> str:
    return _REGULATION.sub("", contract.label or "")


def _game_key(event: VenueEvent) -> re.Match[str] | None:
    return TICKER.fullmatch(event.key) if event.venue == KALSHI else _SLUG.fullmatch(event.slug)


def _at_kalshi(event: VenueEvent, markets: Sequence[tuple[Contract, Terms]]) -> Matchup | None:
    ticker = TICKER.fullmatch(event.key)
    if ticker is None or ticker["kind"] not in _KINDS:
        return None
    texts = [] if event.is_implied else [event.title]
    texts += [text for contract, terms in markets for text in (contract.title, terms.rules) if text]
    sides = next(filter(None, map(sides_in, texts)), None)
    try:
        scheduled_at = _scheduled(ticker)
    except ValueError:
        return None
    is_dated = event.starts_at is None and not ticker["clock"]
    # A date cannot tell which game of a doubleheader this is.
    if sides is None or (is_dated and ticker["teams"][-1].isdigit()):
        return None
    has_winner = ticker["kind"] not in ("SPREAD", "TOTAL")
    labels = [label_of(contract) for contract, _ in markets] if has_winner else []
    return Matchup(
        event.event_id,
        KALSHI,
        ticker["code"],
        ticker["game"],
        *_in_full(sides, labels),
        starts_at=event.starts_at or scheduled_at,
        start_is_date_only=is_dated,
        scheduled_at=scheduled_at if ticker["clock"] else None,
        has_winner=has_winner,
        has_draw=any(fold(label) in DRAW_LABELS for label in labels),
    )


def _scheduled(ticker: re.Match[str]) -> Instant:
    """The ticker is in New York's time. No field of a market is the start."""
    (year, month, day), clock = ticker_day(ticker), ticker["clock"]
    if clock is None:
        return end_of_day(date(year, month, day), NEW_YORK)
    return to_instant(datetime(year, month, day, int(clock[:2]), int(clock[2:]), tzinfo=NEW_YORK))


def _in_full(sides: Sides, labels: Sequence[str]) -> Sides:
    """A title may have a player's family name where the label has the whole name."""
    first, second = (
        [label for label in labels if {*fold(side).split()} <= {*fold(label).split()}]
        for side in sides
    )
    if len(first) == len(second) == 1 and first != second:
        return first[0], second[0]
    return sides


def _at_polymarket(event: VenueEvent, markets: Sequence[tuple[Contract, Terms]]) -> Matchup | None:
    slug, sides = _SLUG.fullmatch(event.slug), sides_in(event.title)
    starts = sorted(terms.starts_at for _, terms in markets if terms.starts_at)
    starts_at = event.starts_at or (starts[len(starts) // 2] if starts else None)
    if slug is None or sides is None or starts_at is None:
        return None
    # An event of a game's props is no second game, so it must not make the first one doubtful.
    if _SIDE_BET.search(slug["game"]) and all(
        terms.strike.get("type") != "moneyline" for _, terms in markets
    ):
        return None
    return Matchup(
        event.event_id,
        POLYMARKET,
        slug["code"],
        slug["game"],
        *sides,
        starts_at=starts_at,
        start_is_date_only=False,
        scheduled_at=None,
        has_winner=slug["game"] == event.slug,
        has_draw=any(contract.slug == f"{event.slug}-draw" for contract, _ in markets),
    )
