"""Takes the operator's description of a transcript, and opens the transcript for writing."""

import re
from datetime import date, datetime
from typing import Annotated

from msgspec.structs import replace
from pydantic import AfterValidator, BeforeValidator, Field

from oddsdesk.model.names import fold, tidy
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.speech import Said, TextRights, Transcript
from oddsdesk.model.time import Instant, parse_instant, to_instant
from oddsdesk.proof.signatures import SigningKey
from oddsdesk.services.answers import Arguments, Text
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.mentions.record import check_head
from oddsdesk.services.signing import key_in_write
from oddsdesk.speech.companies import company_named, has_legal_form, same_company
from oddsdesk.speech.phrases import read_phrase

MAX_WATCHED = 500

_EVENT_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,119}")
_DAY_LENGTH = len("2026-07-10")


def _event_id(typed: str) -> str:
    if not _EVENT_ID.fullmatch(typed) or typed.isdigit():
        raise ValueError("must be up to 120 letters, digits or _ . : - and not digits alone")
    return typed


def _date(typed: object) -> str:
    """Check a date and keep its time zone, since the day that a venue names is the local one."""
    text = typed.isoformat() if isinstance(typed, date) else str(typed).strip().upper()
    try:
        to_instant(moment := datetime.fromisoformat(text))
    except ValueError:
        raise ValueError("must be such as 2026-07-10 or 2026-07-10T14:30:00-04:00") from None
    return moment.isoformat() if len(text) > _DAY_LENGTH else moment.date().isoformat()


def _phrase(written: str) -> str:
    read_phrase(written)
    return written


def _rights(typed: object) -> object:
    return fold(typed).replace(" ", "_") if isinstance(typed, str) else typed


def _name(typed: str) -> str:
    if not fold(typed):
        raise ValueError("must have a letter or a digit")
    return tidy(typed)


TranscriptName = Annotated[Text, AfterValidator(_name)]


class Description(Arguments):
    """Describes a transcript. A field that is left out keeps its stored value."""

    event_id: Annotated[str, AfterValidator(_event_id)] = Field(
        description="Your own id, or the id, ticker or slug of the venue's event."
    )
    speaker: TranscriptName | None = Field(None, description="Whose words count.")
    speaker_labels: list[TranscriptName] = Field(
        [], max_length=50, description="Labels that mean them."
    )
    company: TranscriptName | None = Field(
        None, description="Whose earnings call it is. With no speaker, its people count."
    )
    title: TranscriptName | None = None
    series: TranscriptName | None = None
    date: Annotated[str, BeforeValidator(_date)] | None = None
    rights: Annotated[TextRights, BeforeValidator(_rights)] | None = None
    watch: list[Annotated[Text, AfterValidator(_phrase)]] = Field(
        [], max_length=MAX_WATCHED, description="Phrases to push beside the markets' own."
    )

    @property
    def starts_at(self) -> Instant | None:
        return parse_instant(self.date) if self.date and len(self.date) > _DAY_LENGTH else None

    def timed(self, said: Said) -> Said:
        """Turn a caption's offset into a time, if the start has a time of day."""
        if said.said_at is not None or said.offset_ms is None or (start := self.starts_at) is None:
            return said
        return said._replace(said_at=start + said.offset_ms)


def require_operator(context: Context) -> None:
    if not context.is_own:
        raise Refusal(
            "forbidden",
            "Every namespace reads the same transcripts, so only the operator's may write them.",
        )


def open_transcript(
    context: Context, db: Transaction, given: Description, *, anew: bool = False
) -> tuple[Transcript, SigningKey]:
    """Find or create the transcript. With `anew`, its speaker and labels may change."""
    key = key_in_write(context, db)
    if held := db.transcripts.get(given.event_id):
        check_head(held, key)
        if held.seq and not anew:
            _check_speaker(held, given)
    else:
        held = db.transcripts.add(Transcript(given.event_id, context.clock()))
    watch = tuple(dict.fromkeys((*held.watch, *given.watch)))
    if len(watch) > MAX_WATCHED:
        raise Refusal("invalid_argument", f"At most {MAX_WATCHED} phrases can be watched.")
    named = given.speaker if anew or not held.seq else None
    company = company_named(given.company) if given.company else held.company
    if named and (has_legal_form(named) or same_company(company_named(named), company)):
        held = replace(held, speaker=named, speaker_is_company=True)
        company = company or company_named(named)
    elif named:
        held = replace(held, speaker=named, speaker_is_company=False)
    elif company and held.speaker is None and (anew or not held.seq):
        held = replace(held, speaker=company.title, speaker_is_company=True)
    described = replace(
        held,
        company=company,
        speaker_labels=tuple(given.speaker_labels) or (() if anew else held.speaker_labels),
        title=given.title or held.title,
        series=given.series or held.series,
        day=given.date[:_DAY_LENGTH] if given.date else held.day,
        starts_at=given.starts_at if given.date else held.starts_at,
        rights=given.rights or held.rights,
        watch=watch,
    )
    return described, key


def _check_speaker(held: Transcript, given: Description) -> None:
    """Refuse another speaker, since each segment's speaker is part of the signed chain."""
    labels = {fold(label) for label in given.speaker_labels}
    has_other_labels = labels and labels != {fold(label) for label in held.speaker_labels}
    if has_other_labels or (given.speaker and fold(given.speaker) != fold(held.speaker or "")):
        raise Refusal(
            "invalid_argument",
            f"{held.event_id} was recorded with another speaker or other labels. Give the same "
            "ones, use another event_id, or import a whole transcript with --replace.",
            alternatives=[{"speaker": held.speaker, "speaker_labels": list(held.speaker_labels)}],
        )
