import pytest

from oddsdesk.model.contracts import Contract, Terms
from oddsdesk.venues.registry import mention_of

CLOSE = 1767225600000  # The first of January 2026.
COUNTS = "If Chair Gull says Ferry as part of {}, then the market resolves to Yes."


def on_kalshi(rules, word="Ferry", title=None):
    contract = Contract("kalshi:X", "kalshi", "open", title=title, closes_at=CLOSE)
    return mention_of(contract, Terms(rules=rules, strike={"Word": word}))


def on_polymarket(question, rules=""):
    contract = Contract("polymarket:0x", "polymarket", "open", title=question, closes_at=CLOSE)
    return mention_of(contract, Terms(rules=rules))


@pytest.mark.parametrize(
    ("rules", "voice", "speakers"),
    [
        (COUNTS.format("a briefing"), "named", ("Chair Gull",)),
        ("If \nHost One and/or Host Two says Ferry at noon", "named", ("Host One", "Host Two")),
        ("If the Harbour Master says Ferry at noon", "role", ("the Harbour Master",)),
        (
            "If Ferry is said by any Docks, Inc. representative (including the operator) during",
            "group",
            ("any Docks, Inc. representative",),
        ),
    ],
)
def test_kalshis_speaker_is_read_from_the_rules(rules, voice, speakers):
    assert (on_kalshi(rules).voice, on_kalshi(rules).speakers) == (voice, speakers)


def test_a_date_without_a_year_is_the_one_nearest_the_close():
    market = on_kalshi(COUNTS.format("Harbour Briefing on December 30th"))

    assert (market.occasion, market.day) == ("Harbour Briefing", "2025-12-30")


def test_what_is_no_phrase_is_not_a_mention_market():
    assert on_kalshi(COUNTS.format("a briefing"), "Event does not qualify") is None
    assert on_kalshi("If the word of the year is Ferry, then the market resolves to Yes.") is None
    assert on_polymarket("Will the Chair say that the ferry is late?") is None


@pytest.mark.parametrize(
    ("when", "scope"),
    [
        ("during the briefing", "event"),
        ("this week? (March 9)", "period"),
        ("by March 31", "period"),
        ("in March", "period"),
        ("during harbour events on March 9", "period"),
        ("first during the briefing", "first"),
    ],
)
def test_only_a_market_on_one_event_can_be_decided_by_one_transcript(when, scope):
    assert on_polymarket(f'Will Gull say "Ferry" {when}?').scope == scope


def test_a_markets_own_rules_come_before_its_venues():
    question = 'Will Gull say \u201cFerry\u201d or "Boat" 5+ times during the briefing?'
    usual = on_polymarket(
        question,
        'It is "Yes" if Herring Gull says it. Pluralization of the term will count, however other '
        "forms will NOT count.",
    )
    strict = on_polymarket(
        question,
        "If it is mentioned by anyone. Compound words will not count. Plurals do not count.",
    )

    assert (usual.phrase.alternatives, usual.phrase.required) == (("Ferry", "Boat"), 5)
    assert (usual.speakers, strict.voice) == (("Herring Gull",), "anyone")
    assert [(m.phrase.plurals, m.phrase.closed_compounds) for m in (usual, strict)] == [
        (True, True),
        (False, False),
    ]
