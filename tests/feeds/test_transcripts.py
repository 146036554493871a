import gzip
import io

import pytest

from oddsdesk.feeds.transcripts.parse import LiveLines, read_bytes, read_transcript
from oddsdesk.model.responses import Unreadable
from tests.support.paths import PRIVATE_DATA

TURNS = [("Chair", "The ferry runs. Remember: it is late."), ("Reporter", "Why?")]
ROLLING = """WEBVTT
Kind: captions

00:00:00.000 --> 00:00:02.000 align:start position:0%
\x20
the<00:00:00.500><c> ferry</c><00:00:01.000><c> is</c>

00:00:02.000 --> 00:00:02.010
the ferry is
\x20

00:00:02.010 --> 00:00:04.000
the ferry is
late late

00:00:04.000 --> 00:00:04.010
late late
\x20

00:00:04.010 --> 00:00:06.000
late late
late late

00:00:06.000 --> 00:00:08.000
late late
again
"""


def srt(*texts):
    cue = "{0}\n00:00:{0:02},000 --> 00:00:{0:02},900\n{1}\n"
    return "\n".join(cue.format(n, text) for n, text in enumerate(texts, 1))


def read(text, known=("Chair",)):
    raw = text if isinstance(text, bytes) else text.encode()
    return [(said.label, said.text) for said in read_transcript(raw, known).said]


def words(text):
    return " ".join(speech for _, speech in read(text))


def live(text):
    reader = LiveLines(["Chair"])
    return [said for line in (*text.split("\n"), "") for said in reader.read(line)]


@pytest.mark.parametrize(
    "text",
    [
        "Chair: The ferry runs. Remember: it is late.\n\nReporter: Why?",
        "Chair : The ferry runs.\r\nRemember: it is late.\r\nReporter:Why?\r\n",
        "Title: Briefing\n\n**Chair:** The ferry runs. Remember: it is late.\n**Reporter**: Why?",
        "[00:01] Chair: The ferry runs. Remember: it is late.\nNote: A gull.\n>> Reporter: Why?",
        "Chair (00:01):\nThe ferry runs. Remember: it is late.\n\nReporter (00:09):\nWhy?",
        "Chair  0:01\nThe ferry runs. Remember: it is late.\n\nReporter  0:09\nWhy?",
        "0:01 Chair: The ferry runs.\n0:04 Remember: it is late.\n1:00:09 Reporter: Why?",
        "[00:01.000 --> 00:04.000] Chair: The ferry runs.\n[4.00s -> 9.00s] Remember: it is late.\n"
        "0:00:09.000,0:00:10.000\nReporter: Why?",
        "[Chair] 14:00:01\nThe ferry runs. Remember: it is late.\n\n[Reporter] 14:00:09\nWhy?",
        "* Chair: The ferry runs. Remember: it is late.\n* Reporter (Post) [by phone]: Why?",
        "Start;Speaker;Text\n1;Chair;The ferry runs. Remember: it is late.\n;;\n9;Reporter;Why?",
        srt(">> Chair: The ferry runs. Remember: it is late. >> Reporter: Why?"),
        '{"speaker": "Chair", "text": "The ferry", "is_final": false}\n'
        '{"speaker": "Chair", "text": "The ferry runs. Remember: it is late.", "is_final": true}\n'
        '{"speaker": "Reporter", "text": "Why?"}',
        "Chair: The ferry runs. Remember: it is late.\nReporter: Why?".encode("utf-16"),
        "\ufeff" + srt("Chair: The ferry runs.\n<i>Remember: it is late.</i>", "Reporter: Why?"),
        srt("Chair: The ferry runs.\nRemember: it is late.", "Reporter: Why?").replace("\n", " \r"),
        "WEBVTT\n\nNOTE ferry\n\nfirst\n00:01.000 --> 00:02.000\n<v Chair>The ferry runs.\n"
        "Remember: it is late.</v> <v.loud Reporter>Why?",
        '{"speaker": "Chair", "text": "The ferry runs. Remember: it is late.", "words": []}\n\n'
        '{"speaker": "Reporter", "text": "Why?"}',
        '{\n"segments": [{"speaker": "Chair", "text": " The ferry runs. Remember: it is late."},\n'
        '{"speaker": "Reporter", "text": "Why?"}]}',
    ],
)
def test_every_format_gives_the_same_turns(text):
    assert read(text) == TURNS


def test_official_and_lower_case_labels_are_labels():
    assert read("CHAIR GULL. Good day.\nQ    Why?") == [("CHAIR GULL", "Good day."), ("Q", "Why?")]
    assert read("reporter: Why?\nchair: Fog.") == [("reporter", "Why?"), ("chair", "Fog.")]


@pytest.mark.parametrize(
    "opening",
    [
        "ANN McGULL. ",
        "MAR\u00cdA A. GULL. ",
        "Mr. GULL. ",
        "Senator GULL. ",
        "The CHAIRMAN. ",
        "Q ",
        "Audience member: ",
        "Unidentified speaker: ",
        "Ann Gull, reporter: ",
        'Ann "AG" Gull: ',
    ],
)
def test_anothers_turn_is_not_left_with_the_speaker(opening):
    assert read(f"CHAIR TERN. Fog.\n{opening}The ferry?\nCHAIR TERN. OK.") == [
        ("CHAIR TERN", "Fog."),
        (opening.rstrip(".: "), "The ferry?"),
        ("CHAIR TERN", "OK."),
    ]


def test_a_web_pages_fixed_spaces_hide_no_label():
    assert read("Chair: Fog.\nAnn\xa0Gull:\xa0The\xa0ferry?")[1] == ("Ann Gull", "The ferry?")


def test_a_sentence_in_capitals_is_no_label():
    assert read(srt("THANK YOU. GOOD NIGHT.")) == [(None, "THANK YOU. GOOD NIGHT.")]


@pytest.mark.parametrize(
    "text",
    [
        "Chair: Fog.\n\nNOTE: The Chair spoke at 2 p.m.\nA ferry was late.\n\nRain.",
        "Chair: Fog.\nNOTE: The Chair spoke in the\nFerry Room, about the night\nferry.\nRain.",
        "Chair: Fog.\n\nNote: [A ferry leaves]\nRain.",
        "Chair: Fog.\n\nNote: A ferry leaves, and\nChair: Rain.",
        "Note: Made by machine\nFog.\nRain.",
    ],
)
def test_a_note_is_no_speech_to_its_end_and_no_further(text):
    assert words(text) == " ".join(said.text for said in live(text)) == "Fog. Rain."


def test_times_on_their_own_lines_are_no_speech_and_a_spoken_one_is():
    text = "0:00\nthe night\n0:03\nferry leaves at\n9:30 p.m."

    assert words(text) == "the night ferry leaves at 9:30 p.m."
    assert [said.text for said in live(text)] == ["the night", "ferry leaves at", "9:30 p.m."]


def test_a_pages_number_and_heading_are_no_speech():
    pages = ("CHAIR GULL. The night", "ferry is", "late.")
    text = "".join(f"Ferry Briefing\nPage {n} of 3\n{it}\n\f" for n, it in enumerate(pages, 1))

    assert words(text) == "The night ferry is late."


def test_captions_may_name_speakers_in_brackets():
    found = read(srt("- [Chair] Fog.", "- [Reporter] The ferry?", "- [Chair] No."))

    assert found == [("Chair", "Fog."), ("Reporter", "The ferry?"), ("Chair", "No.")]


@pytest.mark.parametrize(
    "layout",
    [
        "{}\n{}",
        "## {}\n{}",
        "**{}**\n{}",
        "00:00:01 {}\n{}",
        "{} -- Harbour Office\n\n{}\n",
        "[{}] {}",
        "{} - {}",
        "{} \u2014 {}",
        "{}\t{}",
    ],
)
def test_a_label_without_a_colon_is_one_where_the_speaker_has_it_twice(layout):
    turns = [("Ann Gull", "Fog."), ("Reporter", "The ferry?"), ("Ann Gull", "No.")]

    assert read("\n".join(layout.format(*turn) for turn in turns), ["Gull"]) == turns


def test_a_heading_or_a_note_is_not_taken_for_a_label():
    assert {label for label, _ in read("Chair\nOpening Remarks\nFog.")} == {None}
    assert {label for label, _ in read("[Chair] Fog.\n[Applause] Rain.\n[Chair] No.")} == {"Chair"}


def test_an_unlabelled_paragraph_continues_the_turn_and_a_broken_word_is_joined():
    assert read("Chair: One.\n\nThe time was 3:15. A fer-\nry left.") == [
        ("Chair", "One."),
        ("Chair", "The time was 3:15. A fer-ry left."),
    ]


def test_a_change_of_voice_without_a_name_is_not_the_last_speakers():
    assert read(srt("Chair: Fog.", ">> What of the ferry?"))[1] == ("Unknown", "What of the ferry?")


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        (ROLLING, "the ferry is late late late late again"),
        (srt("the", "the ferry", "the ferry is\nlate", "late\nagain"), "the ferry is late again"),
        (srt("the ferry is", "ferry is late", "is late again"), "the ferry is late again"),
    ],
)
def test_rolling_captions_give_each_word_once_from_a_file_or_live(text, spoken):
    assert words(text) == " ".join(said.text for said in live(text)) == spoken


def test_plain_captions_may_repeat_themselves():
    assert words(srt("Fog.", "Fog.", "We have fog", "fog all week.")) == (
        "Fog. Fog. We have fog fog all week."
    )


def test_live_lines_read_again_have_the_same_ids_and_a_repeated_line_another():
    ids = [said.id for said in live("Fog.\nFog.")]

    assert len(set(ids)) == 2
    assert [said.id for said in live("Fog.\r\nFog.\r\nRain.")][:2] == ids


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b" \n", "no speech"),
        (b"%PDF-1.7", "PDF"),
        (b"\x1b[32mChair:\x1b[0m Fog.", "escape codes"),
        (b"<?xml version='1.0'?><tt>Chair: Fog.</tt>", "XML"),
        (b"PK\x03\x04 cut off", "Word file"),
        (b'{"text": "Fog."}\n{"text": "Ra', "line 2"),
        (b'{"text": "Fog.", "said_at": "noon"}\n{"text": "Rain."}', "line 1: said_at"),
        (b'Exported today\n{"text": "Fog."}', "line 1"),
        (b'{"words": "Fog."}', "text"),
        (b'"Speaker","Utterance"\nChair,Fog.\nReporter,Rain?', "column named text"),
        (b"start;speaker name;transcript\n1;Chair;Fog.", "column named text"),
        (b"speaker,text\nChair,Fog, then the ferry.", "line 2"),
        (srt("Fog.", "Rain.").replace("00:00:02,000", "two").encode(), "1 cue"),
        (b"WEBVTT\n\n00:01.000 --> soon\nFog.", "1 cue"),
        (gzip.compress(b"Chair: Fog.")[:-9], "gzip"),
        (gzip.compress(b"a" * 9_000_000, 1), "8 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_whole_is_refused_with_its_cause(raw, cause):
    with pytest.raises(Unreadable, match=cause):
        read(read_bytes(io.BytesIO(raw)))


@pytest.mark.private_data
def test_real_captions_that_do_not_roll_keep_every_cue():
    (path,) = (PRIVATE_DATA / "mentions" / "captions").iterdir()

    found = read(path.read_bytes())

    assert len(found) == 49
    assert found[0] == (
        "The President",
        "This week, we learned that our economy added another 140,000",
    )
