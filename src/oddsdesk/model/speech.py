"""Defines transcripts, mention markets and the detections that connect them."""

from typing import Literal, NamedTuple

from msgspec import Struct

from oddsdesk.model.contracts import Venue
from oddsdesk.model.time import HOUR, Instant

TRANSCRIPT = "transcript"
"""The feed name under which every transcript segment is stored."""

MAX_SEGMENT_CHARACTERS = 20_000
LONGEST_EVENT = 6 * HOUR
LAST_TIME_ZONE = 12 * HOUR
"""How long a date can last somewhere in the world after it has ended in UTC."""

TextRights = Literal["public_domain", "licensed", "restricted", "unknown"]
OPEN_RIGHTS: tuple[TextRights, ...] = ("public_domain", "licensed")

TranscriptCoverage = Literal["none", "partial", "complete"]
Attribution = Literal["speaker", "unknown", "other"]
WordForm = Literal["exact", "plural", "possessive", "ordinal", "respaced", "compound", "full_name"]
DetectionType = Literal[
    "phrase_detected", "phrase_retracted", "event_ended", "record_began", "links_changed"
]

Voice = Literal["named", "role", "group", "anyone"]
"""Who must speak: people by name, the holder of one office, any of a group, or anyone."""
MentionScope = Literal["event", "period", "first"]
"""What decides a mention market.

One event decides it; or any event in a period does; or the order of several phrases does.
"""

Side = Literal["company", "analyst", "operator"]
"""Whom a participant of an earnings call speaks for."""
Doubt = Literal["long_operator", "heading"]
"""Why the words under a label may be someone else's."""
RateBasis = Literal["transcripts", "settlements"]


class Company(Struct, frozen=True):
    name: str | None = None
    symbol: str | None = None

    @property
    def title(self) -> str:
        return self.name or self.symbol or ""


class Attendee(NamedTuple):
    """A person as a call's own list, or a label, describes them."""

    name: str
    title: str = ""
    side: Side | None = None


class Participant(NamedTuple):
    """A voice on an earnings call. `side` is None where the call does not show it."""

    speaker: str
    side: Side | None
    words: int = 0


class Phrase(Struct, frozen=True):
    """A phrase to count, with the rules for which forms of it count."""

    alternatives: tuple[str, ...]
    required: int = 1
    plurals: bool = True
    ordinals: bool = True
    closed_compounds: bool = False
    full_name_once: bool = False


class Who(Struct, frozen=True):
    """The speakers whose words count in one transcript. With no names, everyone's do."""

    names: tuple[str, ...] = ()
    exact: bool = False
    """Whether the transcript's labels were resolved to this name, so no other label matches."""
    others_unknown: bool = False
    """Whether another named speaker may belong to the group that counts."""
    excluded: tuple[str, ...] = ()
    """The speakers who are known not to belong to that group."""
    unsure: tuple[str, ...] = ()
    """The labels whose words may be anyone's."""
    alike_unknown: bool = False
    """Whether a label that is close to one of the names may mean that person."""


class MentionMarket(Struct, frozen=True):
    market_id: str
    venue: Venue
    event_id: str | None
    written: str
    """The phrase as the venue writes it."""
    phrase: Phrase
    voice: Voice
    speakers: tuple[str, ...]
    scope: MentionScope = "event"
    occasion: str | None = None
    day: str | None = None
    """The event's date, where the rules state it."""
    likely_day: str | None = None
    """The stated date, or else the one that the market's ticker, expected end or close suggests."""
    not_before: Instant | None = None
    """The earliest that the event may have begun. Only what ended by then is an earlier event."""
    is_next: bool = False
    """Whether the market is on the next event of its kind, whenever that is held."""
    company: Company | None = None
    """The company whose representatives count."""
    operator_counts: bool | None = None
    """Whether the operator of the company's call counts, where the rules say."""


class Said(NamedTuple):
    """A piece of speech as a file or a sender gives it."""

    text: str
    label: str | None = None
    said_at: Instant | None = None
    offset_ms: int | None = None
    """The time since the start of the recording."""
    id: str | None = None
    corrects: str | None = None

    @property
    def is_identifiable(self) -> bool:
        """Whether a resend can be told from the same words said again."""
        return (self.id, self.corrects, self.said_at, self.offset_ms) != (None,) * 4


class ParsedTranscript(NamedTuple):
    """A file's speech, with what the file says about it."""

    said: list[Said]
    attendees: tuple[Attendee, ...] = ()
    company: Company | None = None
    day: str | None = None
    maybe_headings: tuple[str, ...] = ()
    """The labels that may be headings within the previous speaker's turn."""
    words_left_out: int = 0
    """How many words stood before or after the speech, such as a site's summary."""


class Segment(Struct, frozen=True, omit_defaults=True, gc=False):
    """One stored piece of a transcript.

    `seq` is its place in the hash chain, and `slot` in the speech. A correction reuses a slot.
    """

    seq: int
    slot: int
    text: str
    received_at: Instant
    salt: str = ""
    previous: str = ""
    hash: str = ""
    label: str | None = None
    speaker: str | None = None
    assumed: bool = False
    """Whether `speaker` was supplied by the operator because the source named nobody."""
    said_at: Instant | None = None
    offset_ms: int | None = None
    supersedes: int | None = None
    """The `seq` of the segment corrected, or 0 if a correction lengthens the transcript."""


class Transcript(Struct, frozen=True):
    event_id: str
    created_at: Instant
    id: int = 0
    title: str | None = None
    speaker: str | None = None
    speaker_labels: tuple[str, ...] = ()
    series: str | None = None
    day: str | None = None
    starts_at: Instant | None = None
    rights: TextRights = "unknown"
    watch: tuple[str, ...] = ()
    """The operator's own phrases, which are pushed like a market's."""
    seq: int = 0
    slots: int = 0
    last_hash: str = ""
    signed_head: str = ""
    heard_at: Instant | None = None
    """When a listener last sent anything."""
    corrected_at: Instant | None = None
    ended_at: Instant | None = None
    is_complete: bool = False
    completed_at: Instant | None = None
    """When this desk first held the complete transcript."""
    capture: str | None = None
    """The hash of the file that the transcript was imported from."""
    watched: str = ""
    """A digest of the phrases for which the log of detections is up to date."""
    company: Company | None = None
    """The company whose earnings call this is."""
    speaker_is_company: bool = False
    participants: tuple[Participant, ...] = ()
    """The voices, if this is an earnings call."""
    doubts: tuple[tuple[str, Doubt], ...] = ()

    @property
    def is_call(self) -> bool:
        return bool(self.company or self.participants)

    @property
    def is_open(self) -> bool:
        """Whether the transcript's rights allow its text to be shown."""
        return self.rights in OPEN_RIGHTS

    @property
    def coverage(self) -> TranscriptCoverage:
        return "none" if not self.seq else "complete" if self.is_complete else "partial"


class TranscriptOverride(NamedTuple):
    """A manual override of whether a venue's event, or one market, is about a transcript."""

    event_id: str
    target: str
    linked: bool
    at: Instant


class Announced(NamedTuple):
    """A mention that the log has announced and not retracted."""

    watch: str
    slot: int
    nth: int
    attribution: Attribution
    last_slot: int
    position: int


class Detection(Struct, frozen=True, omit_defaults=True, gc=False):
    """An entry of the log. Positions begin at 1, have no holes, and become visible in order."""

    position: int
    type: DetectionType
    event_id: str
    detected_at: Instant
    market_id: str | None = None
    market_event_id: str | None = None
    venue: Venue | None = None
    phrase: str | None = None
    receipt_id: str | None = None
    form: WordForm | None = None
    speaker: str | None = None
    assumed: bool = False
    attribution: Attribution | None = None
    count: int | None = None
    required: int | None = None
    met: bool | None = None
    segment: int | None = None
    said_at: Instant | None = None
    received_at: Instant | None = None
    excerpt: str | None = None
    is_live: bool = False
    """Whether it was found as its segment arrived, not in an import or after a later link."""
    coverage: TranscriptCoverage | None = None
    """How much of the event the transcript covers, given when the event ends."""


class PastEvent(NamedTuple):
    """A complete transcript, as a base rate needs it."""

    id: int
    event_id: str
    day: str | None
    ended_at: Instant
    completed_at: Instant
    corrected_at: Instant | None
    rights: TextRights
    series: str | None
    last_hash: str
    index_version: str | None
    words: int | None
