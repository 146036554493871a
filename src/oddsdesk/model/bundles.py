"""Defines the replay bundle, a zip archive of a signed manifest, tape files and transcripts."""

from typing import Annotated

from msgspec import Meta, Struct

from oddsdesk.model.speech import MentionMarket, Segment, Transcript
from oddsdesk.model.tape import PhraseHeard, TapeMarket

KIND = "oddsdesk.replay-bundle.v1"
MANIFEST, CONTENTS = "manifest.json", "contents.json"
MAX_BUNDLE_BYTES = 512 * 1024 * 1024


class Spoken(Struct, omit_defaults=True):
    """A transcript and its mention markets, as a replay needs them."""

    transcript: Transcript
    markets: list[MentionMarket]
    segments: list[Segment] | None = None
    """The transcript's text, or None if its rights forbid passing it on."""
    phrases: list[PhraseHeard] = []
    """The times at which the markets' phrases were said, given when the text is withheld."""


class Contents(Struct):
    markets: Annotated[list[TapeMarket], Meta(min_length=1, max_length=1000)]
    spoken: list[Spoken]


class Member(Struct):
    name: str
    sha256: str


class Manifest(Struct):
    kind: str
    files: list[Member]
    """The contents file, followed by the tape files in order."""
    public_key: str
