"""Works out the base rate that goes beside a market, from the events before its own."""

from collections.abc import Hashable, Sequence
from functools import cached_property

from typing_extensions import TypedDict

from oddsdesk.model.contracts import Listed
from oddsdesk.model.refusal import Missing
from oddsdesk.model.speech import MentionMarket, Phrase, RateBasis, Transcript
from oddsdesk.model.time import DAY, Instant, parse_instant
from oddsdesk.services.markets.session import FIRST_WAIT_SECONDS, VenueSession
from oddsdesk.services.mentions import samples
from oddsdesk.services.mentions.detection import Watch
from oddsdesk.services.mentions.samples import PastCount, Sample, Speaker
from oddsdesk.services.mentions.settlements import Settled, phrase_key, read_series, settled_among
from oddsdesk.speech.companies import company_named, same_company
from oddsdesk.speech.index import wilson_interval
from oddsdesk.speech.labels import same_person


class ConfidenceInterval(TypedDict):
    low: float
    high: float


class Rate(TypedDict):
    basis: RateBasis
    events: int
    hits: int
    undecided: int
    """The events that would be hits if their unattributed uses were the speaker's."""
    rate: float | None
    interval: ConfidenceInterval | None


def rate_of(basis: RateBasis, events: int, hits: int, undecided: int = 0) -> Rate:
    """Return a rate whose interval reaches as high as the undecided events could take it."""
    rate = Rate(
        basis=basis, events=events, hits=hits, undecided=undecided, rate=None, interval=None
    )
    if events:
        low, high = wilson_interval(hits, events)[0], wilson_interval(hits + undecided, events)[1]
        rate["rate"] = round(hits / events, 6)
        rate["interval"] = ConfidenceInterval(low=round(low, 4), high=round(high, 4))
    return rate


def transcript_rate(counts: Sequence[PastCount], phrase: Phrase) -> Rate:
    hits = sum(each.counted >= phrase.required for each in counts)
    possible = sum(each.counted + each.unattributed >= phrase.required for each in counts)
    return rate_of("transcripts", len(counts), hits, possible - hits)


def undecided_notes(rate: Rate | None) -> list[Missing]:
    why = (
        "In some past events the phrase has only unattributed uses (`undecided`). They are no "
        "hits, so the rate may be too low, and its interval allows for that."
    )
    return [Missing(what="who spoke in past events", why=why)] if rate and rate["undecided"] else []


def series_of(listed: Listed | None) -> str | None:
    return listed.event.series if listed and listed.event else None


class MarketRates:
    """Gives the base rates of one answer, and reads each sample and series once."""

    def __init__(self, session: VenueSession, window_days: int | None = None) -> None:
        self._session, self._context, self._window_days = session, session.context, window_days
        self._now = session.context.clock()
        self._samples: dict[Hashable, Sample | None] = {}
        self._settled: dict[str, dict[Hashable, list[Settled]]] = {}
        self._asked: set[str] = set()

    def before(
        self, watch: Watch, transcript: Transcript | None, listed: Listed | None
    ) -> Rate | None:
        """Return the rate by transcripts if there are any, or else by settlements, with notes."""
        rate = self.by_transcripts(watch, transcript)
        if not (rate and rate["events"]) and watch.market and (series := series_of(listed)):
            self.read([series], FIRST_WAIT_SECONDS)
            settled = self.by_settlements(watch.market, transcript, series)
            rate = settled if settled["events"] else rate
        notes = undecided_notes(rate)
        if not (rate and rate["events"]):
            whose = (
                "call (see `import --company`)"
                if watch.market and watch.market.company
                else "transcript"
            )
            why = f"No earlier {whose} of the speaker is held, nor a settled market on the phrase."
            notes.append(Missing(what="a base rate", why=why))
        elif rate["basis"] == "transcripts" and watch.scope != "event":
            why = "It is the rate for one event, and more than that decides this market."
            notes.append(Missing(what="a base rate for the market's terms", why=why))
        self._session.missing += [note for note in notes if note not in self._session.missing]
        return rate

    def read(self, series: Sequence[str], wait_seconds: float) -> None:
        """Ask the venues for these series' settled markets, if that is due."""
        if new := [key for key in dict.fromkeys(series) if key not in self._asked]:
            self._asked.update(new)
            read_series(self._session, new, wait_seconds)

    def by_transcripts(self, watch: Watch, transcript: Transcript | None) -> Rate | None:
        market, until = watch.market, self._start_of(transcript, watch.market)
        asked = watch.who, until, market and (market.company, market.operator_counts)
        if asked not in self._samples:
            speaker, series = self._speaker(watch, transcript), transcript and transcript.series
            self._samples[asked] = speaker and samples.sample_of(
                self._context, speaker, series or None, until, self._window_days
            )
        if (sample := self._samples[asked]) is None:
            return None
        others = [each for each in sample.events if not transcript or each.id != transcript.id]
        counts = samples.counts_in(self._context, sample._replace(events=others), watch.phrase)
        return transcript_rate(counts, watch.phrase)

    def by_settlements(
        self, market: MentionMarket, transcript: Transcript | None, series: str
    ) -> Rate:
        if series not in self._settled:
            by_phrase = self._settled[series] = {}
            with self._context.store.read() as db:
                for each in settled_among(db, db.mention_markets.in_series(series)):
                    by_phrase.setdefault(phrase_key(each.market.phrase), []).append(each)
        until = self._start_of(transcript, market)
        since = 0 if self._window_days is None else until - self._window_days * DAY
        results = {
            each.market.event_id: each.is_yes
            for each in self._settled[series].get(phrase_key(market.phrase), ())
            if since < each.known_at <= until and _is_like(each.market, market)
        }
        return rate_of("settlements", len(results), sum(results.values()))

    @cached_property
    def _held(self) -> tuple[list[str], list[Transcript]]:
        with self._context.store.read() as db:
            return db.transcripts.speakers(), db.transcripts.calls()

    def _speaker(self, watch: Watch, transcript: Transcript | None) -> Speaker | None:
        market, (people, calls) = watch.market, self._held
        if market and market.company:
            filed_under = [transcript.speaker] if transcript and transcript.speaker else []
            return samples.company_speaker(
                calls, market.company, market.operator_counts, *filed_under
            )
        if watch.who.others_unknown and transcript and transcript.company:
            return samples.company_speaker(calls, transcript.company, True)
        # One person's words say too little about a group's.
        if len(watch.who.names) != 1 or watch.who.others_unknown:
            return None
        company = company_named(name := watch.who.names[0])
        if any(same_company(company, call.company) for call in calls):
            return samples.company_speaker(calls, company, True)
        names = samples.names_of(name, people)
        return Speaker(name, tuple(names)) if names else None

    def _start_of(self, transcript: Transcript | None, market: MentionMarket | None) -> Instant:
        """Return the earliest that the event may have begun."""
        if transcript and (transcript.starts_at or transcript.day):
            return min(transcript.starts_at or parse_instant(transcript.day or ""), self._now)
        return min((market and market.not_before) or self._now, self._now)


def _is_like(earlier: MentionMarket, market: MentionMarket) -> bool:
    """Whether another event's market asks the same. A series can change its speaker."""
    is_theirs = "named" not in (earlier.voice, market.voice) or any(
        same_person(one, other) for one in earlier.speakers for other in market.speakers
    )
    return is_theirs and earlier.scope == market.scope and earlier.event_id != market.event_id
