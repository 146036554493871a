"""Makes up a harbour briefing, with mention markets, past transcripts and a live line."""

import json
import random
from pathlib import Path

from oddsdesk.model.time import DAY, rfc3339
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.files import ImportOptions, import_file
from oddsdesk.services.mentions.describing import Description
from oddsdesk.services.mentions.importing import import_transcript
from oddsdesk.services.mentions.live import LiveBatch, take_segments

EVENT, SPEAKER = "KXDEMOMENTION-HARBOUR", "Chair"
LIVE_LINE = "Chair: From Monday the ferries will run all night."

_ASKS = {"Ferry": 0.64, "Tide (2+ times)": 0.31, "Lighthouse": 0.12}
_SENTENCES = {
    "The ferry timetable is under review.": 0.6,
    "High tides closed the quay, and the next tide may do so again.": 0.3,
    "The lighthouse needs paint.": 0.1,
}
_PAST_EVENTS = 12


def add_briefing(context: Context, home: Path) -> None:
    now, noise = context.clock(), random.Random(5)
    listing = home / "made-up-mention-markets.json"
    event = {"event_ticker": EVENT, "series_ticker": "KXDEMOMENTION", "title": "Harbour briefing"}
    markets = [_market(number, word, now) for number, word in enumerate(_ASKS)]
    listing.write_text(json.dumps({"event": event, "markets": markets}), encoding="utf-8")
    import_file(context, listing, ImportOptions())
    described = {"speaker": SPEAKER, "series": "Harbour briefing", "rights": "public_domain"}
    for week in range(1, _PAST_EVENTS + 1):
        day, path = rfc3339(now - 7 * week * DAY)[:10], home / "made-up-transcript.txt"
        said = [sentence for sentence, chance in _SENTENCES.items() if noise.random() < chance]
        path.write_text(f"{SPEAKER}: Welcome to the briefing of {day}. {' '.join(said)}", "utf-8")
        given = Description.of({"event_id": f"harbour-{day}", "date": day} | described)
        import_transcript(context, path, given)
    opening = [{"id": "opening", "speaker": SPEAKER, "text": "Good morning, and welcome."}]
    live = {"event_id": EVENT, "title": event["title"], "segments": opening}
    take_segments(context, LiveBatch.of(live | described))


def _market(number: int, word: str, now: int) -> dict[str, object]:
    return {
        "ticker": f"{EVENT}-W{number}",
        "event_ticker": EVENT,
        "market_type": "binary",
        "status": "active",
        "yes_sub_title": word,
        "custom_strike": {"Word": word},
        "rules_primary": f"If {SPEAKER} says {word} as part of the made-up harbour briefing, then "
        "the market resolves to Yes.",
        "yes_bid_dollars": f"{_ASKS[word] - 0.03:.4f}",
        "yes_ask_dollars": f"{_ASKS[word]:.4f}",
        "close_time": rfc3339(now + DAY),
    }
