"""Parses saved and live responses into listings and odds snapshots."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from oddsdesk.feeds.formats.documents import Document, instant_of
from oddsdesk.feeds.odds_api import wire
from oddsdesk.feeds.odds_api.decode import Payload, decode_payload
from oddsdesk.model.events import Listing, game_name
from oddsdesk.model.feeds import ODDS_API
from oddsdesk.model.names import as_key, event_id_of, fold, tidy
from oddsdesk.model.quotes import AWAY, HOME, SIDES, OddsSnapshot, Quote
from oddsdesk.model.responses import BadRow, ParsedResponse, ReadOptions, SportListing, Unreadable
from oddsdesk.model.scopes import UNSTATED
from oddsdesk.model.time import CLOCK_SKEW, MINUTE, Instant, rfc3339
from oddsdesk.pricing.assembly import AssembledMarket, Price, assemble
from oddsdesk.pricing.formats import adds_up_as_american, format_of, from_american

WireEvent = wire.Event[wire.Book]

_WRONG_STAMP_LEAD = 30 * MINUTE
"""How far ahead of the others a book's stamp must be to count as wrong.

The feed drops a market after 15 minutes unseen, so no book is honestly this far ahead.
"""

_SAVED_KEY = re.compile(rb"""(api_?[kK]ey(?:=|%3D|\\u003d|\\?["']\s*:\s*\\?["']))[\w-]+""")
"""Matches an API key, since collectors often save the request beside the response."""

_instant_of = lru_cache(maxsize=4096)(instant_of)


@dataclass
class OddsApiParser:
    """Parses the documents of one file, carrying the odds format and sport from line to line."""

    options: ReadOptions
    scope: str = UNSTATED
    _format: str | None = None
    _last_listed_sport: str | None = None

    def __call__(self, document: Document) -> ParsedResponse | None:
        payload = decode_payload(document)
        if payload is None:
            return None
        parsed = self._begin(document, payload)
        american = self._is_american(payload.events)
        for event in payload.events:
            try:
                listing = _listing(event, parsed.captured_at)
            except ValueError:
                why = f"event {event.id}: commence_time is not a time"
                parsed.bad_rows.append(BadRow(document.line, why))
                continue
            parsed.listings.append(listing)
            parsed.snapshots += self._snapshots(event, listing, american, parsed)
        titles = {e.sport_key: e.sport_title for e in payload.events if e.sport_title}
        titles |= {sport.key: sport.title for sport in payload.sports}
        parsed.sports = [SportListing(key, tidy(title)) for key, title in titles.items()]
        if not parsed.bad_rows:
            parsed.event_list_of = self._listed_sport(payload)
            parsed.event_list_is_whole = document.in_series
        return parsed

    def _begin(self, document: Document, payload: Payload) -> ParsedResponse:
        own = payload.timestamp or document.captured_at
        if own and own > self.options.now + CLOCK_SKEW:
            raise Unreadable(f"claims to be captured in the future ({rfc3339(own)})")
        known = own or self.options.captured_at or _newest_stamp(payload.events, self.options.now)
        parsed = ParsedResponse(
            raw=_SAVED_KEY.sub(rb"\1***", document.raw),
            feed=ODDS_API,
            captured_at=known or self.options.now,
            line=document.line,
            time_is_guessed=known is None,
            bad_rows=payload.bad_rows,
        )
        if own and self.options.captured_at:
            parsed.notes.append("The file states its own capture time; --captured-at is unused.")
        return parsed

    def _is_american(self, events: list[WireEvent]) -> bool:
        markets = [m for event in events for book in event.bookmakers or () for m in book.markets]
        shown = format_of(price for market in markets for price in _numbers(market))
        stated = self.options.odds_format
        if stated and (stated == "fractional" or shown not in (None, stated)):
            raise Unreadable(f"holds {shown or 'other'} odds, not {stated} as --odds-format says")
        self._format = stated or shown or self._format
        if self._format is None and any(p >= 100 for m in markets for p in _numbers(m)):
            if not any(adds_up_as_american(_numbers(market)) for market in markets):
                raise Unreadable(
                    "has prices that could be decimal or American odds. Pass --odds-format"
                )
            self._format = "american"
        return self._format == "american"

    def _snapshots(
        self, event: WireEvent, listing: Listing, american: bool, parsed: ParsedResponse
    ) -> list[OddsSnapshot]:
        known_at = parsed.captured_at
        by_type: dict[str, list[Quote]] = {}
        for book in event.bookmakers or ():
            source = as_key(book.key) or book.key
            for market in book.markets:
                stamp = market.last_update or book.last_update
                try:
                    seen_at = known_at if stamp is None else _instant_of(stamp)
                except ValueError:
                    why = f"{book.key} {market.key} of event {event.id}: last_update is not a time"
                    parsed.bad_rows.append(BadRow(parsed.line, why))
                    continue
                quotes = by_type.setdefault(market.key, [])
                for parts in _markets(
                    listing.sport,
                    listing.home,
                    listing.away,
                    source,
                    market.key,
                    market.outcomes,
                    american,
                ):
                    if seen_at <= known_at:
                        quotes.append(Quote(source, seen_at, *parts))
                    elif seen_at <= known_at + CLOCK_SKEW:
                        quotes.append(Quote(source, known_at, *parts))
                    else:
                        quotes.append(Quote(source, seen_at, *parts[:-1], "future_stamp"))
        return [
            OddsSnapshot(listing.event_id, key, self.scope, known_at, "timed", listing.home, quotes)
            for key, quotes in by_type.items()
        ]

    def _listed_sport(self, payload: Payload) -> str | None:
        """Return the sport if the response lists one sport's events.

        An empty list is taken to be of the same sport as the list before it.
        """
        is_scores = any(event.completed is not None for event in payload.events)
        sports = {event.sport_key for event in payload.events}
        if not payload.is_list or payload.sports or is_scores or len(sports) > 1:
            return None
        self._last_listed_sport = next(iter(sports), self._last_listed_sport)
        return self._last_listed_sport


def _numbers(market: wire.Market) -> Iterator[float]:
    return (price for outcome in market.outcomes if (price := _number(outcome.price)) is not None)


def _number(value: float | str | None) -> float | None:
    try:
        return None if value is None else float(value)
    except ValueError:
        return None


@lru_cache(maxsize=4096)  # Along a series, most snapshots repeat the one before.
def _markets(
    sport: str,
    home: str | None,
    away: str | None,
    source: str,
    market_type: str,
    outcomes: tuple[wire.Outcome, ...],
    american: bool,
) -> list[AssembledMarket]:
    prices = []
    for outcome in outcomes:
        odds = _number(outcome.price)
        if american and odds is not None:
            odds = from_american(odds)
        subject = tidy(outcome.description) if outcome.description else None
        prices.append(Price(_side(outcome.name, home, away), odds, outcome.point, subject))
    return assemble(sport, market_type, source, prices)


@lru_cache(maxsize=4096)
def _side(name: str, home: str | None, away: str | None) -> str:
    """Return an outcome's side by its name, since outcomes come in no fixed order."""
    folded = fold(name)
    if home is not None and away is not None and folded in (fold(home), fold(away)):
        return HOME if folded == fold(home) else AWAY
    return folded if folded in SIDES else tidy(name)


def _listing(event: WireEvent, known_at: Instant) -> Listing:
    home, away = (team and tidy(team) for team in (event.home_team, event.away_team))
    listing = Listing(
        event_id=event_id_of(ODDS_API, event.id),
        feed_key=event.id,
        known_at=known_at,
        sport=event.sport_key,
        name=game_name(home, away) if home and away else tidy(event.sport_title or event.sport_key),
        home=home,
        away=away,
        starts_at=_instant_of(event.commence_time),
        completed=bool(event.completed),
    )
    if event.completed:
        points = {_side(s.name, home, away): _number(s.score) for s in event.scores or ()}
        one, other = points.get(HOME), points.get(AWAY)
        if one is not None and other is not None and 0 <= one < 1e6 and 0 <= other < 1e6:
            listing.home_score, listing.away_score = int(one), int(other)
    return listing


def _newest_stamp(events: list[WireEvent], now: Instant) -> Instant | None:
    """Return the newest plausible update time, for use as the capture time.

    A few wrong stamps must not set the capture time and make most books look stale.
    """
    stamps = [("", event.last_update) for event in events]
    for book in (book for event in events for book in event.bookmakers or ()):
        stamps += [(book.key, market.last_update or book.last_update) for market in book.markets]
    newest: dict[str, Instant] = {}
    for source, stamp in stamps:
        try:
            at = _instant_of(stamp)
        except ValueError:
            continue
        if at <= now + CLOCK_SKEW:
            newest[source] = max(at, newest.get(source, at))
    times = sorted(newest.values())
    for earlier, later in pairwise(times[len(times) // 2 :]):
        if later - earlier > _WRONG_STAMP_LEAD:
            return earlier
    return times[-1] if times else None
