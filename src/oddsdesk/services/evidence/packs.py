"""`get_evidence_pack` signs extracts from which a count or a fair price can be recomputed."""

import hashlib
from collections import Counter
from typing import Any

import msgspec
from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.methods import DEFAULT_METHOD
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import rfc3339
from oddsdesk.proof.canonical import canonical, read_object
from oddsdesk.proof.signatures import sign
from oddsdesk.services.answers import Answer, Read, Text, Time
from oddsdesk.services.context import Context
from oddsdesk.services.downloads import PACK, offer
from oddsdesk.services.evidence.files import answer_of
from oddsdesk.services.evidence.statements import COUNT_PACK, PRICE_PACK, shown_entry, stated_count
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.markets.finding import MarketId
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions import counts
from oddsdesk.services.mentions.counts import Counted
from oddsdesk.services.mentions.detection import Watch, market_watch
from oddsdesk.services.mentions.mentions import named_subject, own_watches
from oddsdesk.services.mentions.record import SegmentChain, coverage_notes, read_record
from oddsdesk.services.mentions.rights import RulesOf, text_notes
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.fair_price import FairPriceQuery, fair_price_of
from oddsdesk.services.odds.wording import as_probability
from oddsdesk.services.signing import signing_key
from oddsdesk.speech.counting import speakers_in
from oddsdesk.speech.matching import Hit, find

_LARGEST_INLINE = 32 * 1024
_ANSWERS_SHOWN = 100
_OF_A_COUNT = {"market_id", "phrase", "venue", "speaker"}


class PackQuery(Read):
    market_id: MarketId | None = None
    event_id: Text | None = Field(None, description="A game's, or one from get_calendar.")
    phrase: Text | None = None
    venue: RulesOf = None
    speaker: Text | None = None
    market_type: Text | None = Field(None, description="This and the rest: as in get_fair_price.")
    subject: Text | None = None
    outcome: Text | None = None
    line: float | None = None
    main_line: bool = False
    reference: arguments.ReferenceArgument = None
    devig: arguments.Devig = DEFAULT_METHOD
    as_of: Time | None = None


class Pack(TypedDict):
    event_id: str
    answer: list[dict[str, Any]] | None
    sha256: str
    bytes: int
    link: str | None
    expires_at: str | None
    pack: dict[str, Any] | None


def get_evidence_pack(context: Context, query: PackQuery) -> Answer[Pack]:
    built = _built(context, query)
    content = canonical(built.data)
    pack, is_large = read_object(content), len(content) > _LARGEST_INLINE
    answer = answer_of(pack)
    open_texts = [pack["event_id"]] if pack.get("extract") == "text" else []
    offered = offer(context, PACK, content, open_texts) if is_large else None
    data = Pack(
        event_id=pack["event_id"],
        answer=answer if len(answer) <= _ANSWERS_SHOWN else None,
        sha256=hashlib.sha256(content).hexdigest(),
        bytes=len(content),
        link=offered["link"] if offered else None,
        expires_at=offered["expires_at"] if offered else None,
        pack=None if is_large else pack,
    )
    meta = {"note": "`oddsdesk verify FILE` checks this answer, or the linked file, offline."}
    return Answer(data, built.as_of, built.missing, built.evidence, meta)


def _built(context: Context, query: PackQuery) -> Answer[dict[str, Any]]:
    given = query.model_dump(exclude_defaults=True, exclude={"verbose", "event_id"})
    with context.store.read() as db:
        named = query.event_id or ""
        is_spoken = db.transcripts.get(named) or db.mention_markets.of(
            db.mention_markets.events_named(named)
        )
    is_count = bool(is_spoken or not query.event_id or _OF_A_COUNT & given.keys())
    if is_count and (unused := sorted(given.keys() - _OF_A_COUNT)):
        raise Refusal("invalid_argument", f"{unused[0]} is for a game's fair price, not a count.")
    return _count_pack(context, query) if is_count else _price_pack(context, query)


def _count_pack(context: Context, query: PackQuery) -> Answer[dict[str, Any]]:
    session, now = VenueSession(context), context.clock()
    counts.check_question(query.market_id, query.phrase, query.speaker)
    subject = named_subject(session, query.market_id, query.event_id)
    with context.store.read() as db:
        current = subject.transcript and db.transcripts.by_id(subject.transcript.id)
        record = read_record(context, db, current) if current else None
        if record is None or not record.segments:
            missing = coverage_notes(None, now) + counts.link_notes(db, subject, now)
            raise Refusal("not_found", "Nothing is recorded to make a pack of.", missing=missing)
        transcript = record.transcript
        subject = subject._replace(transcript=transcript)
        if query.phrase:
            venue, speaker = query.venue, query.speaker
            watches = [counts.phrase_watch(context, db, subject, query.phrase, venue, speaker)]
        else:
            markets = [each for each in subject.markets if query.venue in (None, each.venue)]
            watches = [market_watch(market, transcript) for market in markets]
            watches += [] if query.market_id else own_watches(context, subject)
    if not watches:
        raise Refusal("not_found", "No market is linked to this event. Pass a phrase.")
    found = find([watch.phrase for watch in watches], record.speech)
    counted = [
        (_counted(record, watch, hits), hits) for watch, hits in zip(watches, found, strict=True)
    ]
    missing = [*session.missing, *coverage_notes(transcript, now), *text_notes(transcript)]
    missing += [note for each, _ in counted for note in counts.count_notes(transcript, each)]
    pack = sign(record.key, COUNT_PACK, _count_statement(record, counted))
    return Answer(pack, now, missing, record.evidence)


def _counted(record: SegmentChain, watch: Watch, hits: list[Hit]) -> Counted:
    by_speaker = Counter(hit.segments[0].speaker for hit in hits)
    assumed = {each.speaker for hit in hits for each in hit.segments if each.assumed}
    voices = speakers_in(record.speech)
    return counts.counted_of(record.transcript, watch, by_speaker, voices, assumed)


def _count_statement(
    record: SegmentChain, counted: list[tuple[Counted, list[Hit]]]
) -> dict[str, Any]:
    """Build a count pack. Open text goes in whole, to show that a phrase was not said again."""
    transcript = record.transcript
    cited = {segment.seq for _, hits in counted for hit in hits for segment in hit.segments}
    return {
        "event_id": transcript.event_id,
        "title": transcript.title,
        "rights": transcript.rights,
        "extract": "text" if transcript.is_open else "phrase_facts",
        "head": read_object(transcript.signed_head),
        "speakers": sorted(speakers_in(record.speech), key=lambda name: name or ""),
        "segments": [
            shown_entry(transcript.event_id, segment, with_text=transcript.is_open)
            for segment in record.segments
            if transcript.is_open or segment.seq in cited
        ],
        "counts": [
            {
                "market_id": watch.market.market_id if watch.market else None,
                "phrase": watch.written,
                "rule": msgspec.to_builtins(watch.phrase),
                "who": msgspec.to_builtins(watch.who),
                "scope": watch.scope,
                "uses": [{"segments": [s.seq for s in h.segments], "form": h.form} for h in hits],
                **stated_count(total),
            }
            for (watch, total, _, _), hits in counted
            if total
        ],
        "note": counts.EVIDENCE_ONLY,
    }


def _price_pack(context: Context, query: PackQuery) -> Answer[dict[str, Any]]:
    """Sign the reference books' quotes, which the store has limited to the caller's grants."""
    asked = FairPriceQuery.model_construct(**query.model_dump(exclude=_OF_A_COUNT))
    answer, priced = fair_price_of(context, asked)
    event, price = priced.market.view.event, answer.data
    statement = {
        "event_id": price["event_id"],
        "name": price["name"],
        "market_type": price["market_type"],
        "subject": price["subject"],
        "line": price["line"],
        "phase": price["phase"],
        "devig": price["devig"],
        "as_of": rfc3339(answer.as_of),
        "quotes": [
            {
                "source": quote.source,
                "outcomes": quote.outcomes,
                "odds": quote.odds,
                "seen_at": rfc3339(quote.seen_at),
                "captures": [f"sha256:{each.sha256}" for each in snapshot.captures],
                "feed": snapshot.evidence.feed,
            }
            for quote, snapshot, *_ in priced.reference_quotes
        ],
        "outcomes": [
            {"outcome": key, "name": outcome_name(event, key), "probability": as_probability(p)}
            for key, p in priced.fair.items()
        ],
    }
    pack = sign(signing_key(context), PRICE_PACK, statement)
    return Answer(pack, answer.as_of, answer.missing, answer.evidence)
