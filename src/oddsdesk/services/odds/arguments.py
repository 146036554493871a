"""Defines the arguments that mean the same in every tool that takes them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, WithJsonSchema

from oddsdesk.model.methods import Method
from oddsdesk.model.responses import OddsFormat
from oddsdesk.pricing.formats import MAX_ODDS
from oddsdesk.pricing.written_odds import WrittenOdds, parse_odds
from oddsdesk.services.answers import AnyCase, Names, Text, Time

ALL_TYPES = "all"

EventIdArgument = Text
AnyEventId = Text | None
SportArgument = Annotated[Text | None, Field(description="Such as NFL.")]
MarketType = Annotated[
    Text | None, Field(description="h2h (default), spreads, totals, or see list_markets.")
]
MarketTypes = Annotated[
    Text | None,
    Field(description="h2h (default), spreads, totals, all, or see list_markets."),
]
SubjectArgument = Annotated[Text | None, Field(description="A prop's player.")]
OutcomeArgument = Annotated[
    Text | None, Field(description="A name, or home, away, draw, over, under.")
]
LineArgument = Annotated[
    float | None,
    Field(description="The total, or outcome's handicap (else home's)."),
]
MainLine = Annotated[bool, Field(description="Take the most quoted.")]
_AllIsNone = AfterValidator(lambda names: None if names and "all" in names else names)
"""`all` lets one call set aside the sources or the reference of the profile."""
Sources = Annotated[Names | None, _AllIsNone, Field(description="Whose prices, or all.")]
ReferenceArgument = Annotated[
    Names | None,
    _AllIsNone,
    Field(description="sharp, books, contracts or sources."),
]
Devig = Annotated[Method, AnyCase]
AsOf = Annotated[Time | None, Field(description="Only what was known then.")]
Format = Annotated[OddsFormat, AnyCase]
Odds = Annotated[
    WrittenOdds,
    PlainValidator(parse_odds),
    PlainSerializer(repr),
    WithJsonSchema({"type": "number", "maximum": MAX_ODDS}),
]
ODDS_HELP = "Decimal or American; from 100 up, as odds_format says."

Phase = Literal["pre_game", "in_play", "closing"]
