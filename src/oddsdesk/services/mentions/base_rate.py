"""`get_base_rate` reports in how many of a speaker's past events a phrase was said."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date
from itertools import combinations
from typing import NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.names import fold
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import LAST_TIME_ZONE, OPEN_RIGHTS, TRANSCRIPT, PastEvent, Phrase
from oddsdesk.model.time import DAY, Instant, end_of_day
from oddsdesk.services.answers import Answer, Item, Paged, Pager, Text, Time
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.lookup import check_as_of
from oddsdesk.services.mentions.record import index, read_record
from oddsdesk.services.mentions.rights import PhraseText, RulesOf, require_listed, typed_phrase
from oddsdesk.speech.index import (
    count_postings,
    index_version,
    keys_of,
    postings_of,
    wilson_interval,
)
from oddsdesk.speech.matching import current_segments, speech_of
from oddsdesk.speech.phrases import in_words
from oddsdesk.speech.speakers import same_person

_FEW_EVENTS = 10


class BaseRateQuery(Paged):
    speaker: Text
    phrase: PhraseText
    venue: RulesOf = None
    series: Text | None = None
    window_days: int | None = Field(None, ge=1, le=100_000)
    as_of: Time | None = Field(None, description="Use only events that had ended by then.")


class ConfidenceInterval(TypedDict):
    low: float
    high: float


class Rate(TypedDict):
    events: int
    hits: int
    rate: float | None
    interval: ConfidenceInterval | None


class EventCount(TypedDict):
    event_id: str
    date: str | None
    count: int
    words: int
    hit: bool


class BaseRate(Rate):
    speaker: str
    phrase: str
    required: int
    rule: str
    mean_count: float | None
    per_event: list[EventCount]


class Sample(NamedTuple):
    """Holds the complete transcripts of one speaker, newest first."""

    names: list[str]
    events: list[PastEvent]
    until: Instant


def get_base_rate(context: Context, query: BaseRateQuery) -> Answer[BaseRate]:
    pager, phrase = Pager(query, context.clock()), typed_phrase(query.phrase, query.venue)
    check_as_of(query.as_of, pager.now)
    until = pager.now if query.as_of is None else query.as_of
    with context.store.read() as db:
        names = _one_person(query.speaker, db.transcripts.speakers())
    sample = sample_of(context, names, query.series, until, query.window_days)
    with context.store.read() as db:
        if any(each.rights not in OPEN_RIGHTS for each in sample.events):
            require_listed(context, db, phrase)
        missing = _sample_notes(db, sample, query.series)
    counts = counts_in(context, sample, phrase)
    rows = (
        Item(
            EventCount(
                event_id=each.event_id, date=each.day, count=n, words=w, hit=n >= phrase.required
            ),
            [Evidence(each.last_hash, TRANSCRIPT, each.ended_at)],
        )
        for each, (n, w) in zip(sample.events, counts, strict=True)
    )
    page = pager.answer(rows, until)
    data = BaseRate(
        speaker=max(names, key=len),
        phrase=query.phrase,
        required=phrase.required,
        rule=in_words(phrase),
        **rate_of(counts, phrase),
        mean_count=round(sum(n for n, _ in counts) / len(counts), 3) if counts else None,
        per_event=page.data,
    )
    note = "A Wilson interval at 95%. Events differ in length and topic, so it is no forecast."
    return Answer(data, until, missing, page.evidence, {"note": note}, page.page)


def names_of(speaker: str, held: Sequence[str]) -> list[str] | None:
    """Return the stored spellings of a speaker's name, or None if they may be several people."""
    alike = [name for name in held if same_person(speaker, name)]
    if not all(same_person(*pair) for pair in combinations(alike, 2)):
        return None
    others = [name for name in held if name not in alike]
    # A bare surname is nobody's where two people share it.
    return [name for name in alike if not any(same_person(name, other) for other in others)]


def sample_of(
    context: Context,
    names: list[str],
    series: str | None,
    until: Instant,
    window_days: int | None = None,
) -> Sample:
    since = None if window_days is None else until - window_days * DAY
    with context.store.read() as db:
        held = db.transcripts.complete(names)
    fitting = [
        each
        for each in held
        if _had_ended(each, until)
        and (since is None or (each.day is not None and each.ended_at > since))
        and (series is None or fold(series) == fold(each.series or ""))
    ]
    # Where no word is the speaker's, that they did not say the phrase shows nothing.
    events = [each for each in _indexed(context, fitting) if each.words]
    return Sample(names, sorted(events, key=lambda e: (-e.ended_at, e.event_id)), until)


def counts_in(context: Context, sample: Sample, phrase: Phrase) -> list[tuple[int, int]]:
    """Return the speaker's count of the phrase, and number of words, in each event."""
    if not sample.events:
        return []
    words: dict[int, int] = {}
    with context.store.read() as db:
        counts = count_postings(phrase, db.transcripts.postings(keys_of(phrase), sample.names))
        for each in sample.events:
            if each.completed_at <= sample.until < (each.corrected_at or 0):
                counts[each.id], words[each.id] = _as_it_was(context, db, each, phrase, sample)
    return [(counts.get(e.id, 0), words.get(e.id, e.words or 0)) for e in sample.events]


def rate_of(counts: Sequence[tuple[int, int]], phrase: Phrase) -> Rate:
    events, hits = len(counts), sum(count >= phrase.required for count, _ in counts)
    if not events:
        return Rate(events=0, hits=0, rate=None, interval=None)
    low, high = (round(bound, 4) for bound in wilson_interval(hits, events))
    interval = ConfidenceInterval(low=low, high=high)
    return Rate(events=events, hits=hits, rate=round(hits / events, 6), interval=interval)


def _one_person(speaker: str, held: Sequence[str]) -> list[str]:
    if names := names_of(speaker, held):
        return names
    if names is None:
        alike = [{"speaker": name} for name in held if same_person(speaker, name)]
        raise Refusal(
            "invalid_argument", "This fits several speakers. Name one.", alternatives=alike
        )
    raise Refusal(
        "not_found",
        "No transcript of this speaker is held. `oddsdesk import` takes them, many by a manifest.",
        alternatives=[{"speaker": name} for name in held],
    )


def _sample_notes(db: Transaction, sample: Sample, series: str | None) -> list[Missing]:
    notes = []
    if not sample.events:
        held = sorted(
            {each.series for each in db.transcripts.complete(sample.names) if each.series}
        )
        why = "No complete transcript of this speaker fits the series, the window and as_of."
        theirs = f" Their series are: {', '.join(held[:20]) or 'none'}." if series else ""
        notes.append(Missing(what="the rate", why=why + theirs))
    elif len(sample.events) < _FEW_EVENTS:
        why = f"It rests on {len(sample.events)} event(s): go by the interval."
        notes.append(Missing(what="a larger sample", why=why))
    if partial := db.transcripts.incomplete_count(sample.names, sample.until):
        why = "They are not complete, so a phrase's absence from them shows nothing."
        notes.append(Missing(what=f"{partial} transcript(s)", why=why))
    return notes


def _had_ended(event: PastEvent, until: Instant) -> bool:
    """Whether the event had ended by `until`.

    An evening in America is the next day in UTC. A midnight stands for "before this date".
    """
    if until >= event.ended_at + LAST_TIME_ZONE or until < event.ended_at:
        return until >= event.ended_at
    day_ends = event.day and end_of_day(date.fromisoformat(event.day), UTC)
    return event.ended_at != day_ends or until % DAY == 0 or event.completed_at <= until


def _indexed(context: Context, events: Sequence[PastEvent]) -> Iterator[PastEvent]:
    """Yield the events, first indexing any that is live, corrected or indexed by older rules."""
    version = index_version()
    if sum(e.index_version != version and e.words is not None for e in events) > 1:
        with context.store.write() as db:
            db.transcripts.drop_stale_indexes(version)
    for event in events:
        if event.index_version == version:
            yield event
            continue
        with context.store.write() as db:
            transcript = db.transcripts.by_id(event.id)
            assert transcript is not None  # Transcripts are never removed.
            words = index(db, transcript, read_record(context, db, transcript).segments)
        yield event._replace(words=words)


def _as_it_was(
    context: Context, db: Transaction, event: PastEvent, phrase: Phrase, sample: Sample
) -> tuple[int, int]:
    """Count in the text as it was then, since the index has later corrections: look-ahead."""
    transcript = db.transcripts.by_id(event.id)
    assert transcript is not None
    speech = speech_of(
        current_segments(read_record(context, db, transcript).segments, sample.until)
    )
    postings, words = postings_of(speech, transcript.speaker)
    return count_postings(phrase, ((key, 0, postings[key]) for key in postings)).get(0, 0), words
