"""Looks for a phrase being said: a market's in the log of detections, and any other by counting."""

from oddsdesk.model.alerts import Alert
from oddsdesk.model.feeds import OWN_CSV
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import venue_of
from oddsdesk.services.alerts.looks import Find, Look
from oddsdesk.services.context import Context
from oddsdesk.services.mentions.log import DetectionRow, detections_after, watchable
from oddsdesk.services.mentions.mentions import MentionsQuery, get_mentions
from oddsdesk.services.mentions.record import listening

_NO_TRANSCRIPT = "No live transcript of this event is arriving. `oddsdesk listen` feeds one."


def look_in_log(context: Context, alert: Alert) -> Look:
    """Fire as each market's rule is met. A phrase that is taken back clears it."""
    target, finds, near = alert.target, dict[str, Find](), set(alert.met)
    position, has_more = alert.position, True
    while has_more:
        rows, position, has_more = detections_after(
            context, position, [target.event_id or ""], ("phrase_detected", "phrase_retracted")
        )
        for row in (
            it for it in rows if (key := it["market_id"]) and target.market_id in (None, key)
        ):
            key = row["market_id"] or ""
            if row["met"] and row["type"] == "phrase_detected":
                finds.setdefault(key, _find(key, row))
            elif not row["met"]:
                finds.pop(key, None)
                near.discard(key)
    return Look(
        list(finds.values()), near, position=position if finds or near != alert.met else None
    )


def _find(market_id: str, row: DetectionRow) -> Find:
    text = f"{row['speaker'] or 'The speaker'} said {row['phrase']}, which meets {market_id}."
    venue = [venue_of(market_id)]
    return Find(market_id, text, {**row, "excerpt": None}, venue, venue)


def look_at_speech(context: Context, alert: Alert) -> Look:
    target = alert.target
    try:
        transcript = watchable(context, target.event_id or "").transcript
        if target.phrase:
            look = _counted(context, alert) if transcript else Look()
        else:
            look = look_in_log(context, alert)
    except Refusal as refusal:
        return Look(blind=refusal.message)
    if transcript and transcript.ended_at is not None:
        return look._replace(is_over=True)
    is_live = transcript and listening(transcript, context.clock()) == "live"
    return look if is_live else look._replace(blind=_NO_TRANSCRIPT)


def _counted(context: Context, alert: Alert) -> Look:
    asked = {"event_id": alert.target.event_id, "phrase": alert.target.phrase, "limit": 1}
    data = get_mentions(context, MentionsQuery.of(asked)).data
    if not data.get("met"):
        return Look(near=())
    row = {"event_id": data["event_id"], "phrase": data.get("phrase"), "count": data.get("count")}
    # What the operator watches beside the markets is their own affair, as their tables are.
    feeds = [OWN_CSV] if context.is_own else []
    return Look([Find("said", f"{alert.target.phrase} has been said.", row, (), feeds)])
