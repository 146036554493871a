"""The catalogue's mention markets, and people's links from them to transcripts."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Select, Text, bindparam, delete, exists, func, or_, select

from oddsdesk.model.access import Grants
from oddsdesk.model.contracts import Contract, Terms
from oddsdesk.model.speech import MentionMarket, TranscriptOverride
from oddsdesk.speech.phrases import terms_of
from oddsdesk.store.core.grants import GrantedQueries, SqlConditions, of_granted_venues
from oddsdesk.store.core.rows import as_json, in_chunks
from oddsdesk.store.markets.tables import contracts, venue_events
from oddsdesk.store.mentions.tables import mention_markets, transcript_links, transcripts
from oddsdesk.venues.registry import mention_of

_decode = msgspec.json.Decoder(MentionMarket).decode
_held = mention_markets.c
_LINKS_OF = select(transcript_links).where(transcript_links.c.event_id == bindparam("event_id"))


def is_on_record() -> ColumnElement[bool]:
    """Whether a transcript may be about a contract, which is then kept past its close."""
    slug = select(venue_events.c.slug).where(venue_events.c.event_id == _held.event_id)
    names = (_held.event_id, func.lower(slug.correlate(mention_markets).scalar_subquery()))
    has_transcript = exists().where(
        or_(func.lower(transcripts.c.event_id).in_(names), transcripts.c.day == _held.day)
    )
    is_linked = exists().where(transcript_links.c.target.in_((_held.market_id, _held.event_id)))
    is_used = or_(has_transcript.correlate(mention_markets), is_linked.correlate(mention_markets))
    return exists().where(_held.market_id == contracts.c.market_id, is_used)


class MentionMarkets(GrantedQueries):
    def put(self, listed: Iterable[tuple[Contract, Terms]]) -> None:
        found = {contract.market_id: mention_of(contract, terms) for contract, terms in listed}
        for chunk in in_chunks(key for key, market in found.items() if market is None):
            self.connection.execute(delete(mention_markets).where(_held.market_id.in_(chunk)))
        self._upsert(mention_markets, [_row(market) for market in found.values() if market])

    def adopt(self, adopted: Iterable[Contract]) -> None:
        """Set the event of markets whose event became known after their terms."""
        held = ((self.get(contract.market_id), contract.event_id) for contract in adopted)
        rows = [_row(replace(market, event_id=event_id)) for market, event_id in held if market]
        self._upsert(mention_markets, rows)

    def remove(self, contract_ids: Collection[int]) -> None:
        theirs = select(contracts.c.market_id).where(contracts.c.id.in_(contract_ids))
        self.connection.execute(delete(mention_markets).where(_held.market_id.in_(theirs)))

    def get(self, market_id: str) -> MentionMarket | None:
        return next(iter(self._where(_held.market_id == market_id)), None)

    def of(self, targets: Collection[str], day: str | None = None) -> list[MentionMarket]:
        """Return the markets with one of these market or event ids, and those of the day."""
        found = _named_or_on_day(self.grants)
        return self._markets(found, {"targets": list(targets), "day": day or None})

    def unsettled(self) -> list[MentionMarket]:
        is_to_come = contracts.c.status.in_(("open", "paused", "unopened"))
        return self._where(exists().where(contracts.c.market_id == _held.market_id, is_to_come))

    def in_series(self, series: str) -> list[MentionMarket]:
        is_its = venue_events.c.series.in_((series, series.upper(), series.lower()))
        return self._where(_held.event_id.in_(select(venue_events.c.event_id).where(is_its)))

    def one_of_each_event(self) -> list[tuple[MentionMarket, str | None]]:
        """Return a market of each event, which shows who speaks there, with the event's series."""
        first = select(func.min(_held.market_id)).group_by(_held.event_id).correlate(None)
        found = select(_held.body, venue_events.c.series).where(
            venue_events.c.event_id == _held.event_id, _held.market_id.in_(first), *self._seen
        )
        return [(_decode(body), series) for body, series in self.connection.execute(found)]

    def with_term(self, term: str) -> list[MentionMarket]:
        return self._where(_held.terms.contains(f"|{term}|", autoescape=True))

    def row_ids(self, market_ids: Collection[str]) -> list[int]:
        """Return the contracts' row ids, which `Contracts.by_ids` takes."""
        found = (
            select(contracts.c.id).where(contracts.c.market_id.in_(chunk))
            for chunk in in_chunks(market_ids)
        )
        return [key for query in found for key in self.connection.scalars(query)]

    def events_named(self, name: str) -> list[str]:
        """Return the ids of the venues' events that have this id, ticker or slug."""
        spellings = {"lower": name.lower(), "upper": name.upper()}
        return list(self.connection.scalars(_events_named(self.grants), spellings))

    def links(self, *conditions: ColumnElement[bool]) -> list[TranscriptOverride]:
        found = select(transcript_links).where(*conditions)
        return [TranscriptOverride(*row) for row in self.connection.execute(found)]

    def links_of(self, event_id: str) -> list[TranscriptOverride]:
        rows = self.connection.execute(_LINKS_OF, {"event_id": event_id})
        return [TranscriptOverride(*row) for row in rows]

    def links_to(self, targets: Collection[str]) -> list[TranscriptOverride]:
        return self.links(transcript_links.c.target.in_(targets))

    def put_link(self, link: TranscriptOverride) -> None:
        self._upsert(transcript_links, [link._asdict()])

    def remove_links(self, event_id: str, targets: Collection[str]) -> None:
        theirs = delete(transcript_links).where(transcript_links.c.target.in_(targets))
        self.connection.execute(theirs.filter_by(event_id=event_id))

    @property
    def _seen(self) -> SqlConditions:
        return of_granted_venues(_held.venue, self.grants)

    def _where(self, condition: ColumnElement[bool]) -> list[MentionMarket]:
        return self._markets(select(_held.body).where(condition, *self._seen), {})

    def _markets(self, found: Select[str], values: Mapping[str, object]) -> list[MentionMarket]:
        bodies = self.connection.scalars(found, values)
        return sorted(map(_decode, bodies.all()), key=lambda market: market.market_id)


# Every live segment runs these, and building one takes longer than running it.
@lru_cache(maxsize=64)
def _named_or_on_day(grants: Grants) -> Select[str]:
    targets = bindparam("targets", type_=Text, expanding=True)
    is_named = or_(_held.market_id.in_(targets), _held.event_id.in_(targets))
    is_wanted = or_(is_named, _held.day == bindparam("day"))
    return select(_held.body).where(is_wanted, *of_granted_venues(_held.venue, grants))


@lru_cache(maxsize=64)
def _events_named(grants: Grants) -> Select[str]:
    held = venue_events.c
    lower, upper = bindparam("lower", type_=Text), bindparam("upper", type_=Text)
    is_named = or_(held.event_id == lower, held.slug.in_((upper, lower)))
    return select(held.event_id).where(is_named, *of_granted_venues(held.venue, grants))


def _row(market: MentionMarket) -> dict[str, object]:
    row = {name: getattr(market, name) for name in ("market_id", "venue", "event_id", "day")}
    return row | {"terms": f"|{'|'.join(terms_of(market.phrase))}|", "body": as_json(market)}
