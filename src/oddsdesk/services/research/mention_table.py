"""Derives the research table of the markets' phrases that were said."""

from collections.abc import Sequence

from oddsdesk.model.speech import Transcript
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.mentions.detection import market_watch
from oddsdesk.services.mentions.linking import markets_of
from oddsdesk.services.mentions.record import read_record
from oddsdesk.services.research.derivation import Derivation, Rows, Update, Work
from oddsdesk.speech.matching import excerpt, find
from oddsdesk.speech.speakers import attribution_of


class MentionsTable(Derivation):
    """Readers with the same grants share its files, so the operator's own phrases are not in it."""

    name, key, feeds = "mentions", "event_id", ()

    def stamp(self, db: Transaction) -> list[int]:
        versions = self.versions(db)
        return [len(versions), sum(versions.values())]

    def versions(self, db: Transaction) -> dict[int, int]:
        return db.changes.transcript_versions()

    def can_follow(self, db: Transaction, removed: set[int]) -> bool:
        return not removed

    def work(self, context: Context, update: Update) -> Work:
        ids = sorted(update.state.versions if update.changed is None else update.changed)
        with context.store.read() as db:
            changed = list(filter(None, map(db.transcripts.by_id, ids)))
        stale = [] if update.changed is None else [each.event_id for each in changed]
        return Work(stale, self._in_turn(context, changed))

    def _in_turn(self, context: Context, transcripts: Sequence[Transcript]) -> Rows:
        for done, transcript in enumerate(transcripts):
            context.progress(done, len(transcripts))
            yield from _rows(context, transcript)


def _rows(context: Context, transcript: Transcript) -> Rows:
    with context.store.read() as db:
        transcript = db.transcripts.by_id(transcript.id) or transcript
        if not (markets := markets_of(db, transcript)):
            return
        speech = read_record(context, db, transcript).speech
    for market, hits in zip(markets, find([m.phrase for m in markets], speech), strict=True):
        who = market_watch(market, transcript).who
        for hit in hits:
            first, last = hit.segments[0], hit.segments[-1]
            if (attribution := attribution_of(first.speaker, who)) != "other":
                yield (
                    *(transcript.event_id, transcript.day, transcript.series, market.market_id),
                    *(market.venue, market.written, first.speaker, attribution, first.assumed),
                    *(hit.form, last.seq, last.said_at, last.received_at),
                    excerpt(speech, hit.start, hit.end) if transcript.is_open else None,
                    f"sha256:{last.hash}",
                )
