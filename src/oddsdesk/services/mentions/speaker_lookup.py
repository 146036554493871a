"""Finds the person or the company that a typed name means, in transcripts and in markets."""

from collections.abc import Sequence

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.speech import Company, MentionMarket
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.mentions import samples
from oddsdesk.services.mentions.samples import Speaker
from oddsdesk.speech.companies import company_named, is_short_for, same_company
from oddsdesk.speech.labels import same_person


def series_with(context: Context, typed: str) -> list[str]:
    with context.store.read() as db:
        events = db.mention_markets.one_of_each_event()
    return sorted({series for market, series in events if series and name_in(market, typed)})


def name_in(market: MentionMarket, typed: str) -> str | None:
    """Return the market's own name for the speaker, if it counts exactly them."""
    if market.company:
        return market.company.title if is_short_for(typed, market.company) else None
    is_theirs = len(market.speakers) == 1 and same_person(typed, market.speakers[0])
    return market.speakers[0] if is_theirs else None


def speaker_named(db: Transaction, typed: str) -> Speaker | None:
    """Return the person or the company of whom transcripts are held."""
    calls, held = db.transcripts.calls(), db.transcripts.speakers()
    people = [n for n in held if not any(c.speaker_is_company and c.speaker == n for c in calls)]
    if (names := samples.names_of(typed, people)) is None:
        raise several_speakers([name for name in people if same_person(typed, name)])
    is_a_company = any(same_company(company_named(typed), call.company) for call in calls)
    if names and not is_a_company:
        return Speaker(max(names, key=len), tuple(names))
    # A market gives both the name and the symbol, where a call may have only one.
    listed = (
        [market.company for market, _ in db.mention_markets.one_of_each_event()] if calls else []
    )
    known: list[Company] = [each for each in (*listed, *(c.company for c in calls)) if each]
    fitting = [each for each in known if same_company(company_named(typed), each)]
    fitting = fitting or [each for each in known if is_short_for(typed, each)]
    if not fitting:
        return None
    fullest = max(fitting, key=lambda each: (bool(each.name), bool(each.symbol)))
    if not all(same_company(fullest, each) for each in fitting):
        raise several_speakers(sorted({each.title for each in fitting}))
    speaker = samples.company_speaker(calls, fullest, True)
    return speaker if speaker.calls else None


def several_speakers(names: Sequence[str]) -> Refusal:
    alike = [{"speaker": name} for name in names]
    return Refusal("invalid_argument", "This fits several speakers. Name one.", alternatives=alike)
