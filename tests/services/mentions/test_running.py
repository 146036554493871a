import random

import pytest

from oddsdesk.model.speech import Who
from oddsdesk.services.mentions.record import read_record
from oddsdesk.services.mentions.running import count_running
from oddsdesk.speech.counting import near_misses
from oddsdesk.speech.matching import excerpt, find
from oddsdesk.speech.phrases import read_phrase
from oddsdesk.store.mentions.transcripts import Transcripts
from tests.support.speech import BRIEFING, call_as, kalshi_mentions, key_of, say, text_of

PHRASES = [read_phrase(each) for each in ("ferry", "night ferry", "ferry ferry / night")]
WORDS = ["night", "ferry", "ferry", "ferry.", "ferryboat", "fog", "[Applause]"]


@pytest.mark.parametrize("seed", range(2))
def test_a_running_count_is_that_of_the_whole_text_through_corrections(context, seed):
    noise, sent = random.Random(seed), 0

    def words(least=1):
        return " ".join(noise.choices(WORDS, k=noise.randint(least, 3)))

    for step in range(14):
        voices = noise.choices(["Chair", "Reporter"], [9, 1], k=noise.choice([1, 5, 60]))
        batch = [{"id": sent + n, "text": words(), "speaker": who} for n, who in enumerate(voices)]
        sent += len(batch)
        corrected = max(sent - noise.choice([1, 31, 33, 40, 90]), 0)
        say(context, *batch, *[{"corrects": corrected, "text": words(0)}] * (step % 2))
        with context.store.read() as db:
            whole = read_record(context, db, db.transcripts.get(BRIEFING))
        asked = noise.sample(PHRASES, 2)
        running = count_running(context, whole.transcript, asked, near=True)
        for phrase, hits in zip(asked, find(asked, whole.speech), strict=True):
            uses = running.uses[phrase]
            with context.store.read() as db:
                found = [running.located(db, use) for use in uses.by(uses.voices)]
            assert [(*hit[:3], excerpt(speech, *hit[3:])) for speech, hit in found] == [
                (*hit[:3], excerpt(whole.speech, *hit[3:])) for hit in hits
            ]
            assert uses.near.total() == len(list(near_misses(phrase, whole.speech, hits, Who())))


def test_a_later_count_reads_only_the_end_of_a_long_transcript(desk, context, monkeypatch):
    for first in range(0, 1200, 200):
        say(context, *(f"The ferry left at {n}." for n in range(first, first + 200)))
    asked, read = {"event_id": BRIEFING, "phrase": "Ferry"}, []
    desk.call("get_mentions", **asked)
    say(context, "One more ferry.")
    for name in ("in_slots", "in_chain", "segments"):

        def noting(*arguments, query=getattr(Transcripts, name)):  # noqa: B008
            read.extend(found := query(*arguments))
            return found

        monkeypatch.setattr(Transcripts, name, noting)

    assert desk.call("get_mentions", **asked)["data"]["count"] == 1201
    assert 0 < len(read) < 120


def test_the_research_table_follows_speech_rights_and_grants(desk, context, save):
    say(context, "The mauve ferry.", "A gull.", rights="licensed", watch=["Gull"])
    sql = {"sql": "select phrase, speaker, excerpt from mentions order by segment"}
    assert desk.call("run_sql", **sql)["data"]["rows"] == []
    save(kalshi_mentions("Ferry"))
    assert "the mauve ferry" in text_of(desk.call("run_sql", **sql)["data"]["rows"])

    say(context, "Another ferry.", rights="restricted")

    rows = desk.call("run_sql", **sql)["data"]["rows"]
    assert (len(rows), "mauve" in text_of(rows)) == (2, False)
    assert call_as(context, key_of("kalshi"), "run_sql", **sql)["data"]["rows"] == rows
    assert call_as(context, key_of("polymarket"), "run_sql", **sql)["data"]["rows"] == []
