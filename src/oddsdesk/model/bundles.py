"""A replay bundle: a zip archive of a signed manifest, tape files and what was said."""

from typing import Annotated

from msgspec import Meta, Struct

from oddsdesk.model.speech import MentionMarket, Segment, Transcript
from oddsdesk.model.tape import PhraseHeard, TapeMarket

KIND = "oddsdesk.replay-bundle.v1"
MANIFEST, CONTENTS = "manifest.json", "contents.json"
MAX_BUNDLE_BYTES = 512 * 1024 * 1024


class Spoken(Struct, omit_defaults=True):
    """A transcript as a replay needs it."""

    transcript: Transcript
    markets: list[MentionMarket]
    segments: list[Segment] | None = None
    """None where its rights do not let the text be passed on."""
    phrases: list[PhraseHeard] = []
    """In that case, when the markets' own phrases were said."""


class Contents(Struct):
    markets: Annotated[list[TapeMarket], Meta(min_length=1, max_length=1000)]
    spoken: list[Spoken]


class Member(Struct):
    name: str
    sha256: str


class Manifest(Struct):
    kind: str
    files: list[Member]
    """The contents, and then the tape files in order."""
    public_key: str
