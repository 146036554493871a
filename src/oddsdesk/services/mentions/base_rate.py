"""`get_base_rate` reports in how many of a speaker's past events a phrase was said."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.amounts import number
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import OPEN_RIGHTS, TRANSCRIPT, Phrase, RateBasis
from oddsdesk.model.time import DAY, Instant, optional_time, utc_day
from oddsdesk.services.answers import Answer, AnyCase, Item, Paged, Pager, Text, Time
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.lookup import check_as_of
from oddsdesk.services.markets.events import sync_if_due
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions import samples, settlements
from oddsdesk.services.mentions.rates import Rate, rate_of, transcript_rate, undecided_notes
from oddsdesk.services.mentions.rights import PhraseText, RulesOf, require_listed, typed_phrase
from oddsdesk.services.mentions.samples import Sample
from oddsdesk.services.mentions.settlements import Settled, phrase_key
from oddsdesk.services.mentions.speaker_lookup import (
    name_in,
    series_with,
    several_speakers,
    speaker_named,
)
from oddsdesk.speech.companies import same_company
from oddsdesk.speech.labels import same_person
from oddsdesk.speech.phrases import in_words

_FEW_EVENTS = 10
_WAIT_SECONDS = 10.0
_MOST_HISTORIES = 10
"""Each earlier market's price is a request to its venue, so one call asks for only so many."""
_NOTE = "A Wilson interval at 95%. Events differ in length and topic, so it is no forecast."
_LISTED_ONLY = " Only the events at which the venue listed this phrase are in the sample."


class BaseRateQuery(Paged):
    speaker: Text = Field(description="A person or a company.")
    phrase: PhraseText
    venue: RulesOf = None
    series: Text | None = None
    window_days: int | None = Field(None, ge=1, le=100_000)
    as_of: Time | None = Field(None, description="Use only events that had ended by then.")
    basis: Annotated[RateBasis | None, AnyCase] = None


class EventCount(TypedDict):
    """A transcript has counts, and a settled market has its price before the event."""

    event_id: str
    date: str | None
    count: int | None
    words: int | None
    hit: bool
    unattributed_count: NotRequired[int]
    market_id: NotRequired[str]
    price_before: NotRequired[float | None]
    priced_at: NotRequired[str | None]


class BaseRate(Rate):
    speaker: str
    phrase: str
    required: int
    rule: str
    mean_count: float | None
    per_event: list[EventCount]


def get_base_rate(context: Context, query: BaseRateQuery) -> Answer[BaseRate]:
    pager, phrase = Pager(query, context.clock()), typed_phrase(query.phrase, query.venue)
    check_as_of(query.as_of, pager.now)
    until = pager.now if query.as_of is None else query.as_of
    with context.store.read() as db:
        speaker = None if query.basis == "settlements" else speaker_named(db, query.speaker)
    sample = speaker and samples.sample_of(context, speaker, query.series, until, query.window_days)
    session = VenueSession(context)
    if query.basis != "transcripts" and not (sample and sample.events):
        name, settled = _settled(session, query, phrase, until)
        if name and (settled or not sample):
            return _by_settlements(session, query, phrase, pager, until, name, settled)
    if sample:
        return _by_transcripts(session, query, phrase, pager, sample)
    with context.store.read() as db:
        held = db.transcripts.speakers()
    raise Refusal(
        "not_found",
        f"Nothing of this speaker is held in {query.basis or 'transcripts or settlements'}. "
        "`oddsdesk import` takes transcripts, and `series` reads a venue's series by its ticker.",
        alternatives=[{"speaker": name} for name in held],
        missing=session.missing,
    )


def _by_transcripts(
    session: VenueSession, query: BaseRateQuery, phrase: Phrase, pager: Pager, sample: Sample
) -> Answer[BaseRate]:
    context = session.context
    with context.store.read() as db:
        if any(each.rights not in OPEN_RIGHTS for each in sample.events):
            require_listed(context, db, phrase)
        missing = _sample_notes(db, sample, query.series)
    counts = samples.counts_in(context, sample, phrase)
    rows = (
        Item(
            EventCount(
                event_id=each.event_id,
                date=each.day,
                count=count.counted,
                words=count.words,
                hit=count.counted >= phrase.required,
                unattributed_count=count.unattributed,
            ),
            [Evidence(each.last_hash, TRANSCRIPT, each.ended_at)],
        )
        for each, count in zip(sample.events, counts, strict=True)
    )
    page, rate = pager.answer(rows, sample.until), transcript_rate(counts, phrase)
    data = BaseRate(
        speaker=sample.speaker.title,
        phrase=query.phrase,
        required=phrase.required,
        rule=in_words(phrase),
        **rate,
        mean_count=round(sum(each.counted for each in counts) / len(counts), 3) if counts else None,
        per_event=page.data,
    )
    missing += undecided_notes(rate) + session.missing
    return Answer(data, sample.until, missing, page.evidence, {"note": _NOTE}, page.page)


def _by_settlements(
    session: VenueSession,
    query: BaseRateQuery,
    phrase: Phrase,
    pager: Pager,
    until: Instant,
    name: str,
    settled: Sequence[Settled],
) -> Answer[BaseRate]:
    rows = _settled_rows(session, settled[pager.offset :], min(pager.limit, _MOST_HISTORIES))
    page = pager.answer(rows, until, already_offset=True)
    data = BaseRate(
        speaker=name,
        phrase=query.phrase,
        required=phrase.required,
        rule="As the venue settled its markets on this phrase and threshold.",
        **rate_of("settlements", len(settled), sum(each.is_yes for each in settled)),
        mean_count=None,
        per_event=page.data,
    )
    if unpriced := sum(row["price_before"] is None for row in page.data):
        why = f"None is held from before the event. A call asks for at most {_MOST_HISTORIES}."
        session.note(f"the earlier price of {unpriced} market(s)", why)
    why = "No settled market on this phrase fits the series, the window and as_of."
    missing = _size_notes(len(settled), why) + session.missing
    return Answer(data, until, missing, page.evidence, {"note": _NOTE + _LISTED_ONLY}, page.page)


def _settled_rows(
    session: VenueSession, settled: Sequence[Settled], most_asked: int
) -> Iterator[Item[EventCount]]:
    for n, each in enumerate(settled):
        before = settlements.price_before(session, each, may_ask=n < most_asked)
        row = EventCount(
            event_id=each.market.event_id or each.market.market_id,
            date=each.market.likely_day or utc_day(each.first_close),
            count=None,
            words=None,
            hit=each.is_yes,
            market_id=each.market.market_id,
            price_before=number(before.price if before else None),
            priced_at=optional_time(before.at if before else None),
        )
        yield Item(row, [each.listed.evidence, *(before.evidence if before else ())])


def _settled(
    session: VenueSession, query: BaseRateQuery, phrase: Phrase, until: Instant
) -> tuple[str | None, list[Settled]]:
    """Return the venues' name for the speaker, if any, and their settled markets on the phrase."""
    context = session.context
    series = [query.series] if query.series else series_with(context, query.speaker)
    if not series and not context.settings.offline:
        session.missing += sync_if_due(context, None)
        series = series_with(context, query.speaker)
    settlements.read_series(session, series, _WAIT_SECONDS)
    since = 0 if query.window_days is None else until - query.window_days * DAY
    with context.store.read() as db:
        held = (market for key in series for market in db.mention_markets.in_series(key))
        theirs = [m for m in held if query.venue in (None, m.venue) and name_in(m, query.speaker)]
        asked = [market for market in theirs if phrase_key(market.phrase) == phrase_key(phrase)]
        found = settlements.settled_among(
            db, [each for each in asked if each.scope == "event"] or asked
        )
    names = sorted({name_in(market, query.speaker) or "" for market in theirs})
    companies = {market.company for market in theirs}
    is_one = all(same_company(*pair) for pair in combinations(companies, 2))
    if not is_one or (
        None in companies and not all(same_person(*p) for p in combinations(names, 2))
    ):
        raise several_speakers(names)
    once = {each.market.event_id: each for each in found if since < each.known_at <= until}
    return max(names, key=len, default=None), list(once.values())


def _size_notes(events: int, why_none: str) -> list[Missing]:
    if not events:
        return [Missing(what="the rate", why=why_none)]
    why = f"It rests on {events} event(s): go by the interval."
    return [Missing(what="a larger sample", why=why)] if events < _FEW_EVENTS else []


def _sample_notes(db: Transaction, sample: Sample, series: str | None) -> list[Missing]:
    speaker = sample.speaker
    why = "No complete transcript of this speaker fits the series, the window and as_of."
    if series and not sample.events:
        held = {each.series for each in db.transcripts.complete(speaker.names) if each.series}
        why += f" Their series are: {', '.join(sorted(held)[:20]) or 'none'}."
    notes = _size_notes(len(sample.events), why)
    if partial := db.transcripts.incomplete_count(speaker.names, sample.until):
        why = "They are not complete, so a phrase's absence from them shows nothing."
        notes.append(Missing(what=f"{partial} transcript(s)", why=why))
    if speaker.calls is None and any(c.speaker in speaker.names for c in db.transcripts.calls()):
        why = "On earnings calls only this person is counted. Name the company to count its people."
        notes.append(Missing(what="the company's other representatives", why=why))
    return notes
