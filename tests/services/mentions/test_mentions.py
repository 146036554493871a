import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import DAY, MINUTE
from oddsdesk.services.mentions.links import link_transcript
from oddsdesk.services.mentions.log import detections_after
from oddsdesk.services.upkeep.retention import prune
from tests.support.kalshi import event, market
from tests.support.speech import (
    BRIEFING,
    call_as,
    kalshi_id,
    kalshi_mentions,
    key_of,
    polymarket_mentions,
    say,
    text_of,
)
from tests.support.venues import every_page, notes

TEXT = """Chair: The ferries run, and the ferryboat too. Mauve tides rise. [Applause]

Reporter: Is the ferry late? And the gull?

Unidentified: The tide!

Chair: No."""
FERRY, TIDE, GULL = map(kalshi_id, ("Ferry", "Tide (2+ times)", "Gull"))


@pytest.fixture
def listed(save):
    save(kalshi_mentions("Ferry", "Tide (2+ times)", "Gull"))


def mentions(desk, *fields, **arguments):
    data = desk.call("get_mentions", **arguments)["data"]
    return tuple(data[name] for name in fields) if fields else data


def test_a_count_keeps_near_misses_and_other_voices_apart(desk, listed, imported):
    imported(TEXT, rights="Public Domain")

    data = mentions(desk, market_id=FERRY)

    assert (data["coverage"], data["count"], data["met"]) == ("complete", 1, True)
    assert data["near_misses"] == [{"words": "ferryboat", "count": 1}]
    assert data["other_speakers"] == [{"speaker": "Reporter", "count": 1}]
    assert data["mentions"][0]["excerpt"].startswith("The ferries run")
    assert "not a settlement" in data["note"]
    assert mentions(desk, "count", "met", market_id=GULL) == (0, False)
    assert mentions(desk, "count", "unattributed_count", "met", market_id=TIDE) == (1, 1, None)


def test_any_phrase_is_counted_by_the_venue_and_speaker_asked(desk, imported):
    imported(TEXT)
    asked = {"event_id": BRIEFING, "phrase": "ferry"}

    assert mentions(desk, "count", **asked, venue="Polymarket") == (2,)
    assert mentions(desk, "count", "other_speakers_count", **asked, speaker="reporter") == (1, 1)
    assert mentions(desk, "count", "met", **asked, speaker="Mayor") == (0, None)


def test_nobody_listening_is_never_a_count_of_zero(desk, context, clock, listed):
    state = ("coverage", "count", "met")
    assert mentions(desk, *state, market_id=FERRY) == ("none", None, None)
    say(context)
    assert mentions(desk, *state, market_id=FERRY) == ("none", None, None)
    say(context, "Good morning.")
    assert mentions(desk, *state, market_id=FERRY) == ("partial", 0, None)
    clock.now += 10 * MINUTE
    assert "No listener has sent anything" in notes(desk.call("get_mentions", market_id=FERRY))
    say(context, end="complete")
    assert mentions(desk, *state, market_id=FERRY) == ("complete", 0, False)


def test_mentions_and_markets_are_paged_without_loss(desk, save, imported):
    words = [f"Buoy {n}" for n in range(13)]
    save(kalshi_mentions(*words))
    imported("Chair: " + "Buoy 1, " * 25)

    found = every_page(desk, "get_mentions", market_id=kalshi_id("Buoy 1"))
    rows = every_page(desk, "get_mentions", event_id=BRIEFING, limit=5)

    assert len({row["receipt_id"] for page in found for row in page["data"]["mentions"]}) == 25
    assert [row["phrase"] for page in rows for row in page["data"]["markets"]] == sorted(words)


def test_an_event_and_a_market_show_price_count_and_the_rate_before_it(desk, listed, imported):
    imported("Chair: The ferry.", "january", date="2025-01-05")
    imported("Chair: Fog.", "february", date="2025-02-05")
    imported(TEXT, date="2025-03-01", rights="licensed")
    imported("Chair: Rain.", "later", date="2025-03-05")

    row = mentions(desk, event_id=BRIEFING)["markets"][0]
    held = desk.call("get_market_context", market_id=FERRY)["data"]

    assert (row["market_id"], row["bid"], row["ask"], row["count"]) == (FERRY, 0.4, 0.45, 1)
    assert (row["base_rate"]["events"], row["base_rate"]["hits"]) == (2, 1)
    assert (held["rights"], held["mention"]["count"]) == ("licensed", 1)
    assert held["mention"]["base_rate"] == row["base_rate"]


def test_another_kind_of_market_is_refused(desk, save):
    save({"event": event(), "markets": [market()]})

    assert desk.call("get_mentions", market_id="KXGULLS-25-GUL")["error"] == "invalid_argument"
    assert "mention" not in desk.call("get_market_context", market_id="KXGULLS-25-GUL")["data"]


def test_a_speaker_and_a_day_only_suggest_a_link_and_the_occasion_makes_it(desk, save, imported):
    save(polymarket_mentions('"Ferry"', when="during the Harbour Briefing on March 8"))
    imported(TEXT, "morning", date="2025-03-08", title="Breakfast Remarks")

    unlinked = desk.call("get_mentions", market_id="say-0")
    imported(TEXT, "evening", date="2025-03-08", title="harbour briefing")

    assert unlinked["data"]["count"] is None
    assert "oddsdesk link morning" in notes(unlinked)
    assert mentions(desk, "event_id", "count", market_id="say-0") == ("evening", 2)


def test_a_link_counts_and_announces_and_an_unlink_retracts(desk, context, listed, imported):
    imported(TEXT, "ours")

    link_transcript(context, BRIEFING.lower(), "ours", linked=True)
    assert mentions(desk, "count", market_id=FERRY) == (1,)
    link_transcript(context, "ours", FERRY, linked=False)
    assert [mentions(desk, "count", market_id=each) for each in (FERRY, GULL)] == [(None,), (0,)]
    assert [r["type"] for r in detections_after(context, 0).rows if r["market_id"] == FERRY] == [
        "phrase_detected",
        "phrase_retracted",
    ]
    assert link_transcript(context, FERRY, GULL, linked=True) is None


def test_a_market_with_two_transcripts_asks_which(desk, context, listed, imported):
    imported(TEXT)
    imported("Chair: Ferry, ferry, ferry.", "other")
    link_transcript(context, "other", FERRY, linked=True)

    refused = desk.call("get_mentions", market_id=FERRY)

    assert [each["event_id"] for each in refused["alternatives"]] == [BRIEFING, "other"]
    assert mentions(desk, "count", market_id=FERRY, event_id="other") == (3,)
    assert mentions(desk, "count", market_id=FERRY, event_id=BRIEFING) == (1,)


def test_a_settled_market_with_a_transcript_outlasts_the_catalogue(desk, context, kalshi, clock):
    for ticker in (BRIEFING, "KXOTHERMENTION-25"):
        listing = kalshi_mentions("Ferry", event=ticker)
        kalshi.add(listing["event"], listing["markets"][0] | {"status": "closed"})
        desk.call("get_mentions", market_id=kalshi_id("Ferry", ticker))
    say(context, "The ferry.")

    with context.store.write() as db:
        assert db.catalogue.forget_closed("kalshi", clock.now + DAY) == 1
        assert [each.market_id for each in db.mention_markets.with_term("ferry")] == [FERRY]


def test_the_calendar_lists_what_is_live_then_what_is_coming(desk, context, save, listed, imported):
    save(kalshi_mentions("Fog", event="KXFOG-25", speaker="Pilot", occasion="Talk on March 20"))
    say(context, "Good morning.", rights="licensed")
    imported(TEXT, "past", date="2025-01-05")

    def rows(**arguments):
        found = desk.call("get_calendar", **arguments)["data"]
        return [(r["status"], r["speakers"], r["rights"], r["market_count"]) for r in found]

    live, coming = ("live", ["Chair"], "licensed", 3), ("upcoming", ["Pilot"], None, 1)
    assert rows() == [live, coming]
    assert rows(days=3) == rows(status="live") == [live]
    assert rows(speaker="pilot") == [coming]
    assert rows(status="finished") == [("finished", ["Chair"], "unknown", 0)]


def test_an_empty_calendar_says_how_to_fill_it(desk):
    assert "oddsdesk listen" in notes(desk.call("get_calendar"))


def test_an_import_is_taken_once_and_another_text_only_as_a_correction(desk, context, imported):
    assert [imported(TEXT)["status"] for _ in range(2)] == ["imported", "unchanged"]
    with pytest.raises(Refusal, match="--replace"):
        imported("Chair: Fog.")

    assert imported("Chair: Fog.", anew=True, rights="licensed")["status"] == "replaced"

    (segment,) = desk.call("get_transcript", event_id=BRIEFING)["data"]["segments"]
    (origin,) = desk.call("get_provenance", event_id=BRIEFING)["data"]["transcripts"]
    assert (segment["text"], segment["supersedes"], origin["corrections"]) == ("Fog.", 1, 4)
    assert prune(context, 0, dry_run=False)["captures"] == 0
    assert desk.call("get_pipeline_health")["ok"]
    assert desk.call("list_sources")["ok"]


def test_labels_that_are_never_the_speakers_are_refused_and_none_are_assumed(desk, imported):
    with pytest.raises(Refusal, match="The labels are: Host, Guest"):
        imported("Host: The ferry is late.\nGuest: Yes.")
    assert desk.call("get_transcript", event_id=BRIEFING)["error"] == "not_found"

    imported("Host: The ferry is late.\nGuest: The ferry?", speaker_labels=["HOST"])
    imported("The ferry is late.", "bare")

    assert mentions(desk, "count", event_id=BRIEFING, phrase="ferry") == (1,)
    assert "assumption" in notes(desk.call("get_mentions", event_id="bare", phrase="ferry"))


@pytest.mark.parametrize("rights", ["restricted", None, "licensed"])
def test_text_leaves_by_no_tool_unless_its_rights_are_open(desk, listed, imported, rights):
    imported(TEXT, rights=rights)
    receipt = mentions(desk, market_id=FERRY)["mentions"][0]["receipt_id"]
    showing = [
        desk.call("get_transcript", event_id=BRIEFING),
        desk.call("get_mentions", market_id=FERRY),
        desk.call("watch_event", event_id=BRIEFING),
        desk.call("verify_receipt", receipt=receipt),
        desk.call("get_evidence_pack", market_id=FERRY),
    ]
    others = [
        desk.call("get_market_context", market_id=FERRY),
        desk.call("get_provenance", market_id=FERRY),
        desk.call("get_base_rate", speaker="Chair", phrase="Ferry"),
    ]

    assert all(answer["ok"] for answer in showing + others)
    for secret in ("mauve", "ferryboat"):
        assert [secret in text_of(each) for each in showing] == [rights == "licensed"] * 5
        assert secret not in text_of(others)
    assert ('"salt"' in text_of(showing)) is (rights == "licensed")


@pytest.mark.parametrize(("rights", "rows"), [("licensed", "segments"), (None, "phrase_facts")])
def test_newest_first_pages_are_not_shifted_by_new_speech(
    desk, context, clock, listed, rights, rows
):
    say(context, *(f"Ferry {n}." for n in range(4)), rights=rights)
    asked = {"event_id": BRIEFING, "newest_first": True, "limit": 2}

    first = desk.call("get_transcript", **asked)
    clock.now += MINUTE
    say(context, "Ferry 4.", {"corrects": "Ferry 2.", "text": "Ferry two."})
    second = desk.call("get_transcript", **asked, cursor=first["page"]["next_cursor"])

    pages = (first, second, desk.call("get_transcript", **asked))
    assert [[row["segment"] for row in page["data"][rows]] for page in pages] == [
        [4, 3],
        [2, 1],
        [5, 4],
    ]


def test_a_closed_transcript_gives_its_phrase_facts(desk, listed, imported):
    imported(TEXT)

    facts = desk.call("get_transcript", event_id=BRIEFING)["data"]["phrase_facts"]

    assert [(f["market_id"], f["speaker"]) for f in facts] == [
        (FERRY, "Chair"),
        (TIDE, "Chair"),
        (TIDE, None),
    ]


@pytest.mark.parametrize("tool", ["get_mentions", "get_evidence_pack", "get_base_rate"])
def test_another_namespace_may_ask_closed_text_only_about_listed_phrases(
    context, listed, imported, tool
):
    imported(TEXT)
    about = {"speaker": "Chair"} if tool == "get_base_rate" else {"event_id": BRIEFING}

    def error(phrase, key):
        return call_as(context, key, tool, phrase=phrase, **about).get("error")

    assert error("ferry (3+ times)", key_of()) is None
    assert error("mauve", key_of(is_own=True)) is None
    for phrase in ("mauve", "Ferry / mauve", "ferry run", "ferr"):
        assert error(phrase, key_of()) == "forbidden"
    assert error("ferry", key_of("polymarket")) == "forbidden"
    imported(TEXT, rights="public_domain")
    assert error("mauve", key_of()) is None


def test_a_key_learns_nothing_of_a_hidden_venue_or_the_operators_phrases(context, listed):
    say(context, "The mauve ferry.", event_id="ours", watch=["Mauve"])
    link_transcript(context, "ours", BRIEFING, linked=True)
    tools = ("get_mentions", "get_transcript", "get_provenance", "get_evidence_pack")

    def seen(key):
        answers = [call_as(context, key, tool, event_id="ours") for tool in tools]
        answers += [call_as(context, key, "watch_event", event_id="ours", wait_seconds=0)]
        text = text_of(answers, call_as(context, key, "get_calendar"))
        return "ferry" in text, "mauve" in text

    assert seen(key_of(is_own=True)) == (True, True)
    assert seen(key_of("kalshi")) == (True, False)
    assert seen(key_of("polymarket")) == (False, False)
    assert not call_as(context, key_of("polymarket"), "get_mentions", market_id=FERRY)["ok"]
