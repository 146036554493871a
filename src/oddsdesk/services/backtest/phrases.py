"""Works out when phrases were heard, as far as a transcript could tell at the time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from oddsdesk.model.bundles import Spoken
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import MentionMarket, Segment, Transcript
from oddsdesk.model.tape import PhraseHeard
from oddsdesk.model.time import Instant
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.mentions.detection import Watch, market_watch
from oddsdesk.services.mentions.linking import markets_of, transcripts_of
from oddsdesk.services.mentions.rights import require_listed, typed_phrase
from oddsdesk.speech.counting import counted_hits, decide
from oddsdesk.speech.matching import Hit, current_segments, find, speech_of
from oddsdesk.speech.speakers import who_is

NO_TRANSCRIPT = Missing(
    what="phrases", why="No transcript is linked to these markets, so none can be heard."
)


def transcripts_for(
    db: Transaction, market_ids: Sequence[str], event_id: str | None, now: Instant
) -> list[Transcript]:
    if named := db.transcripts.get(event_id or ""):
        return [named]
    targets = [*market_ids, *filter(None, [event_id])]
    markets = db.mention_markets.of(targets)
    return transcripts_of(db, markets, now) if markets else []


def spoken_for(context: Context, market_ids: Sequence[str], event_id: str | None) -> list[Spoken]:
    """Return this desk's own transcripts, or else those that came in a bundle."""
    with context.store.read() as db:
        own = [
            Spoken(
                transcript,
                [each for each in markets_of(db, transcript) if each.market_id in market_ids],
                db.transcripts.segments(transcript),
            )
            for transcript in transcripts_for(db, market_ids, event_id, context.clock())
        ]
        bundled = [] if own else db.tapes.spoken(market_ids)
    return own or [
        replace(each, markets=[m for m in each.markets if m.market_id in market_ids])
        for each in {each.transcript.event_id: each for each in bundled}.values()
    ]


def phrases_in(
    context: Context, spoken: Sequence[Spoken], typed: Sequence[str]
) -> list[PhraseHeard]:
    """Return when the markets' phrases and the typed ones were heard. The latter have no market."""
    heard = [phrase for each in spoken for phrase in markets_phrases(each)]
    markets = [market for each in spoken for market in each.markets]
    for written in typed:
        if market := _market_about(markets, written):
            its = [each for each in heard if each.market_id == market.market_id]
            required = market.phrase.required
            heard += [
                PhraseHeard(each.at, written, each.count, each.count >= required) for each in its
            ]
        else:
            heard += _heard(_only(spoken), [_own_watch(context, written, _only(spoken).transcript)])
    return sorted(heard, key=lambda phrase: phrase.at)


def markets_phrases(spoken: Spoken) -> list[PhraseHeard]:
    if spoken.segments is None:
        ids = {market.market_id for market in spoken.markets}
        return [phrase for phrase in spoken.phrases if phrase.market_id in ids]
    return list(_heard(spoken, [market_watch(each, spoken.transcript) for each in spoken.markets]))


def is_hindsight(spoken: Spoken) -> bool:
    """Whether the transcript came from a file, with no word of it heard live."""
    transcript = spoken.transcript
    if transcript.capture is None or transcript.heard_at is None:
        return transcript.capture is not None
    first = min((each.received_at for each in spoken.segments or ()), default=0)
    return first > transcript.heard_at


def has_untimed_words(spoken: Spoken) -> bool:
    said = current_segments(spoken.segments or ()) if is_hindsight(spoken) else []
    return any(each.text and _said_at(spoken.transcript, each) is None for each in said)


def _said_at(transcript: Transcript, segment: Segment) -> Instant | None:
    if segment.said_at is None and transcript.starts_at and segment.offset_ms is not None:
        return transcript.starts_at + segment.offset_ms
    return segment.said_at


def _market_about(markets: Sequence[MentionMarket], written: str) -> MentionMarket | None:
    return next((m for m in markets if m.written.casefold() == written.casefold()), None)


def _only(spoken: Sequence[Spoken]) -> Spoken:
    if not spoken:
        raise Refusal(
            "not_found",
            "No transcript is linked to these markets, so it is not known when a phrase was "
            "said. Pass a transcript's event_id; get_calendar lists them.",
        )
    if len(spoken) > 1:
        raise Refusal(
            "invalid_argument",
            "Several transcripts are linked to these markets. Name one as event_id.",
            alternatives=[{"event_id": each.transcript.event_id} for each in spoken],
        )
    if spoken[0].segments is None:
        raise Refusal(
            "not_found",
            "The bundle has no text of the transcript, so only its markets' phrases are known.",
            alternatives=[{"phrase": market.written} for market in spoken[0].markets],
        )
    return spoken[0]


def _own_watch(context: Context, written: str, transcript: Transcript) -> Watch:
    phrase = typed_phrase(written, None)
    if not transcript.is_open:
        with context.store.read() as db:
            require_listed(context, db, phrase)
    return Watch(written, phrase, who_is(None, transcript))


def _heard(spoken: Spoken, watches: Sequence[Watch]) -> Iterator[PhraseHeard]:
    """Yield each hit at the time that it could first have been known.

    A live transcript is read as it was before each correction, since a mishearing was acted on too.
    An imported one arrived after the event, so only its latest text and its own times count.
    """
    chain = sorted(spoken.segments or (), key=lambda segment: segment.seq) if watches else []
    if is_imported := is_hindsight(spoken):
        chain = [replace(each, seq=each.slot, supersedes=None) for each in current_segments(chain)]
    announced: set[tuple[str, int, int]] = set()
    for start, end in pairwise([0, *_corrections(chain), len(chain)]):
        found = find([watch.phrase for watch in watches], speech_of(current_segments(chain[:end])))
        for watch, hits in zip(watches, found, strict=True):
            counted = sorted(counted_hits(hits, watch.who), key=lambda hit: _last(hit).seq)
            for count, hit in enumerate(counted, 1):
                identity = watch.key, hit.segments[0].slot, hit.nth
                if identity in announced:
                    continue
                announced.add(identity)
                cause = max(_last(hit), chain[start], key=lambda segment: segment.seq)
                at = _said_at(spoken.transcript, cause) if is_imported else cause.received_at
                if at is not None:
                    met = decide(count, 0, watch.phrase.required, "partial", watch.scope, True)
                    market_id = watch.market.market_id if watch.market else None
                    yield PhraseHeard(at, watch.written, count, bool(met), market_id)


def _corrections(chain: Sequence[Segment]) -> Iterator[int]:
    """Yield where each batch of corrections begins. Nobody saw the text in the middle of one."""
    for place, (before, segment) in enumerate(pairwise(chain), 1):
        is_one = before.supersedes is not None and before.received_at == segment.received_at
        if segment.supersedes is not None and not is_one:
            yield place


def _last(hit: Hit) -> Segment:
    return max(hit.segments, key=lambda segment: segment.seq)
