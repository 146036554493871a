"""Limits what may be asked of a transcript whose text is closed."""

from typing import Annotated

from pydantic import Field

from oddsdesk.model.contracts import Venue
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import Phrase, Transcript
from oddsdesk.services.answers import AnyCase, Text
from oddsdesk.services.context import Context, Transaction
from oddsdesk.speech.phrases import read_phrase, terms_of

PhraseText = Annotated[Text, Field(description="As the venue writes it: A / B (3+ times).")]
RulesOf = Annotated[Venue | None, AnyCase, Field(description="Whose rules. Default: kalshi.")]


def typed_phrase(written: str, venue: Venue | None) -> Phrase:
    try:
        return read_phrase(written, venue)
    except ValueError as error:
        raise Refusal("invalid_argument", f"The phrase cannot be counted: {error}.") from None


def require_listed(context: Context, db: Transaction, phrase: Phrase) -> None:
    """Allow guests only listed phrases, since free questions could rebuild a closed text."""
    if not context.is_own and not all(map(db.mention_markets.with_term, terms_of(phrase))):
        raise Refusal(
            "forbidden",
            "This rests on a transcript whose text is closed, so only the phrases of listed "
            "markets may be asked about. get_mentions with an event_id alone lists an event's.",
        )


def text_notes(transcript: Transcript | None) -> list[Missing]:
    if transcript is None or transcript.is_open:
        return []
    why = f"Its rights are {transcript.rights}, so only facts about phrases are given."
    return [Missing(what="the transcript's text", why=why)]
