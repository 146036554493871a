"""Chooses the past transcripts of a person or a company, and counts a phrase in them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date
from itertools import combinations
from typing import NamedTuple

from oddsdesk.model.names import fold
from oddsdesk.model.speech import LAST_TIME_ZONE, Company, PastEvent, Phrase, Transcript
from oddsdesk.model.time import DAY, Instant, end_of_day
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.mentions.record import index, read_record
from oddsdesk.speech import index as words
from oddsdesk.speech.companies import same_company
from oddsdesk.speech.index import count_groups, index_version, keys_of, postings_of
from oddsdesk.speech.labels import same_person
from oddsdesk.speech.matching import current_segments, speech_of


class Speaker(NamedTuple):
    """A person, by the stored spellings of their name, or a company, by its calls."""

    title: str
    names: tuple[str, ...]
    calls: tuple[Transcript, ...] | None = None
    operator_counts: bool | None = True

    @property
    def groups(self) -> tuple[list[str], list[str]]:
        """Return the indexed groups whose words count, and those whose words may."""
        if self.calls is None:
            return [words.SPEAKER], [words.MAYBE_SPEAKER]
        sure = [words.COMPANY] + [words.OPERATOR] * bool(self.operator_counts)
        return sure, [words.MAYBE_COMPANY] + [words.OPERATOR] * (self.operator_counts is None)


class Sample(NamedTuple):
    """Holds the complete transcripts of one speaker, newest first."""

    speaker: Speaker
    events: list[PastEvent]
    until: Instant


class PastCount(NamedTuple):
    counted: int
    unattributed: int
    words: int


def names_of(speaker: str, held: Sequence[str]) -> list[str] | None:
    """Return the stored spellings of a speaker's name, or None if they may be several people."""
    alike = [name for name in held if same_person(speaker, name)]
    if not all(same_person(*pair) for pair in combinations(alike, 2)):
        return None
    others = [name for name in held if name not in alike]
    # A bare surname is nobody's where two people share it.
    return [name for name in alike if not any(same_person(name, other) for other in others)]


def company_speaker(
    calls: Sequence[Transcript], company: Company, operator_counts: bool | None, *people: str
) -> Speaker:
    """Return a company with its calls. A call that names no company is told by its speaker."""
    named = [each for each in calls if same_company(each.company, company)]
    # A call that has both the name and the symbol joins those that have only one.
    forms = {company, *(each.company for each in named)}
    named = [each for each in calls if any(same_company(each.company, form) for form in forms)]
    theirs = {*people, *(each.speaker for each in named if each.speaker)}
    named += [each for each in calls if each.company is None and each.speaker in theirs]
    names = tuple({each.speaker for each in named if each.speaker})
    return Speaker(company.title, names, tuple(named), operator_counts)


def sample_of(
    context: Context,
    speaker: Speaker,
    series: str | None,
    until: Instant,
    window_days: int | None = None,
) -> Sample:
    since = None if window_days is None else until - window_days * DAY
    with context.store.read() as db:
        held = db.transcripts.complete(speaker.names)
    lengths = {call.id: _company_words(call) for call in speaker.calls or ()}
    fitting = [
        each
        for each in held
        if _had_ended(each, until)
        and (speaker.calls is None or each.id in lengths)
        and (since is None or (each.day is not None and each.ended_at > since))
        and (series is None or fold(series) == fold(each.series or ""))
    ]
    indexed = (e._replace(words=lengths.get(e.id, e.words)) for e in _indexed(context, fitting))
    # Where no word is the speaker's, that they did not say the phrase shows nothing.
    events = [each for each in indexed if each.words]
    return Sample(speaker, sorted(events, key=lambda e: (-e.ended_at, e.event_id)), until)


def counts_in(context: Context, sample: Sample, phrase: Phrase) -> list[PastCount]:
    """Return the phrase's count in each of the sample's events."""
    if not sample.events:
        return []
    sure, unsure = sample.speaker.groups
    keys = {group + key for group in (*sure, *unsure) for key in keys_of(phrase)}
    earlier: dict[int, PastCount] = {}
    with context.store.read() as db:
        rows = list(db.transcripts.postings(keys, sample.speaker.names))
        for each in sample.events:
            if each.completed_at <= sample.until < (each.corrected_at or 0):
                earlier[each.id] = _as_it_was(context, db, each, phrase, sample)
    counted, maybe = (count_groups(phrase, groups, rows) for groups in (sure, unsure))
    return [
        earlier.get(each.id) or PastCount(counted[each.id], maybe[each.id], each.words or 0)
        for each in sample.events
    ]


def _company_words(call: Transcript) -> int:
    return sum(
        p.words for p in call.participants if p.side == "company" or p.speaker == call.speaker
    )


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
            length = index(db, transcript, read_record(context, db, transcript).segments)
        yield event._replace(words=length)


def _as_it_was(
    context: Context, db: Transaction, event: PastEvent, phrase: Phrase, sample: Sample
) -> PastCount:
    """Count in the text as it was then, since the index has later corrections: look-ahead."""
    transcript = db.transcripts.by_id(event.id)
    assert transcript is not None
    speech = speech_of(
        current_segments(read_record(context, db, transcript).segments, sample.until)
    )
    postings, length = postings_of(speech, transcript)
    rows = [(key, 0, places) for key, places in postings.items()]
    counted, maybe = (count_groups(phrase, groups, rows)[0] for groups in sample.speaker.groups)
    return PastCount(counted, maybe, length if sample.speaker.calls is None else event.words or 0)
