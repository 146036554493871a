"""Made-up mention markets on a made-up harbour council's briefing, and a listener to feed it."""

import json

from oddsdesk.model.access import Key
from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.envelope import answer_envelope, refusal_envelope
from oddsdesk.operations.table import OPERATIONS
from oddsdesk.services.mentions.describing import Description
from oddsdesk.services.mentions.importing import import_transcript
from oddsdesk.services.mentions.live import LiveBatch, take_segments
from tests.support import kalshi, polymarket

BRIEFING = "KXHARBOURMENTION-25MAR09"
CHAIR = "Chair"
COMPOUNDS_COUNT = "Instances where the term is used in a compound word will count."


def kalshi_id(word, event=BRIEFING):
    return f"kalshi:{event}-{''.join(filter(str.isalnum, word)).upper()}"


def kalshi_mentions(*words, event=BRIEFING, speaker=CHAIR, occasion="Harbour Briefing"):
    markets = [
        kalshi.market(
            kalshi_id(word, event).removeprefix("kalshi:"),
            word,
            strike_type="custom",
            custom_strike={"Word": word},
            rules_primary=f"If {speaker} says {word} as part of {occasion}, then the market "
            "resolves to Yes.",
        )
        for word in words
    ]
    listed = kalshi.event(event, f"What will {speaker} say?", mutually_exclusive=False)
    return {"event": listed, "markets": markets}


def polymarket_mentions(*phrases, when="during the Harbour Briefing", rules=COMPOUNDS_COUNT):
    markets = [
        polymarket.market(f"say-{n}", f"Will {CHAIR} say {phrase} {when}?", description=rules)
        for n, phrase in enumerate(phrases)
    ]
    return polymarket.event("harbour-briefing", f"What will {CHAIR} say?") | {"markets": markets}


def say(context, *texts, event_id=BRIEFING, by=CHAIR, **options):
    """A text is its own id. A dictionary is a whole segment."""
    segments = [t if isinstance(t, dict) else {"id": t, "text": t, "speaker": by} for t in texts]
    batch = {"event_id": event_id, "speaker": CHAIR, "segments": segments} | options
    return take_segments(context, LiveBatch.of(batch)).data


def key_of(*sources, is_own=False):
    granted = frozenset({"mentions", "evidence", "markets", "odds"})
    return Key("key_1", "tenant", granted, frozenset(sources or ["all"]), None, 0, is_own=is_own)


def text_of(*answers):
    return json.dumps(answers).lower()


def import_text(context, folder, text, event_id=BRIEFING, *, anew=False, **described):
    path = folder / "transcript.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    given = Description.of({"event_id": event_id, "speaker": CHAIR} | described)
    return import_transcript(context, path, given, anew=anew)


def call_as(context, key, tool, **arguments):
    """As the holder of a key would get it."""
    operation = OPERATIONS[tool]
    try:
        answer = operation.run(context.acting_for(key), operation.arguments.of(arguments))
    except Refusal as refusal:
        return refusal_envelope(refusal)
    return answer_envelope(answer)
