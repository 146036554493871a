"""Transcripts in the layouts and formats that people have. Every file is made up."""

import json
from pathlib import Path

import pytest

from tests.support.documents import as_page, as_pdf, as_word
from tests.support.programs import run_json
from tests.support.venues import notes

CASES = Path(__file__).parents[2] / "feeds" / "cases" / "transcripts"
QUILL = "Mara Quill"
FIRST, ASKED, LAST = "The ferry grew.", "And the night ferry?", "The night ferry is full."
TURNS = [(QUILL, FIRST), ("Tam Reed", ASKED), (QUILL, LAST)]
RULE = "-" * 40


@pytest.fixture
def take(desk, tmp_path):
    def take(content, **options):
        if isinstance(content, dict | list):
            content = json.dumps(content)
        (path := tmp_path / "call").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return desk.import_file(path, **{"event_id": "call", "speaker": QUILL} | options)

    return take


def count(desk, phrase="Ferry"):
    data = desk.call("get_mentions", event_id="call", phrase=phrase)["data"]
    return data["count"], data["unattributed_count"], data["met"]


@pytest.mark.parametrize(
    ("name", "phrase", "expected"),
    [
        ("defeatbeta.json", "Ferry (3+ times)", (2, 0, False)),
        ("fmp.json", "Ferry (3+ times)", (2, 0, False)),
        ("fool_classic.txt", "Ferry / Analyst / Questions", (2, 0, True)),
        ("fool_current.txt", "Ferry (3+ times)", (2, 0, False)),
        ("fool_current.txt", "Revenue", (0, 0, False)),
        ("pdf_heading_inline.txt", "Night Ferry", (1, 0, True)),
        ("pdf_heading_inline.txt", "Conference", (0, 0, False)),
        ("rev_one_paragraph.txt", "Ferry (3+ times)", (2, 1, None)),
        ("seeking_alpha_joined_name.txt", "Ferry / Session", (2, 0, True)),
        ("seeking_alpha_start_time.txt", "Ferry (3+ times)", (2, 0, False)),
        ("wire_labels.txt", "Ferry", (1, 0, True)),
        ("wire_labels.txt", "Inaudible", (0, 0, False)),
        ("youtube_json3.json", "Ferry", (2, 0, True)),
    ],
)
def test_a_published_layout_gives_the_speakers_own_count(desk, take, name, phrase, expected):
    assert take((CASES / name).read_bytes())["ok"]

    assert count(desk, phrase) == expected


@pytest.mark.parametrize("save", [as_pdf, as_word, as_page])
@pytest.mark.parametrize("name", ["fool_classic.txt", "fool_current.txt"])
def test_a_document_gives_the_same_segments_as_its_text(desk, take, name, save):
    text = (CASES / name).read_text(encoding="utf-8")
    take(text, event_id="plain", rights="licensed")
    take(save(text), rights="licensed")

    plain, saved = (desk.call("get_transcript", event_id=e)["data"] for e in ("plain", "call"))

    assert saved == plain | {"event_id": "call"}


def test_a_pdfs_running_heading_and_bare_page_numbers_are_no_speech(desk, take):
    texts = ("CHAIR QUILL. The night", "ferry is full. The night", "ferry is late.")
    take(as_pdf(*(f"Ferry Briefing\n{text}\n{n}" for n, text in enumerate(texts, 1))))

    assert (count(desk, "Night Ferry"), count(desk, "Briefing")) == ((2, 0, True), (0, 0, False))
    assert "OCR" in take(as_pdf(""), event_id="scan")["message"]


@pytest.mark.parametrize(
    "layout",
    [
        "{name}\n{title}\n{text}\n",
        "{name} ({title}): {text}\n",
        "{name} - {title}: {text}\n",
        "{name}, {title}, Harbour Lines Inc.: {text}\n",
        "{name} -- Harbour Inc. -- {title}\n{text}\n",
        f"{RULE}\n{{name}},  Harbour Inc. - {{title}}   [2]\n{RULE}\n{{text}}\n",
        "A - {name}\n{text}\nFinancial Highlights\nNote well: it is late.\n",
        "{name}: {text} ",
    ],
)
def test_a_label_may_carry_a_title_or_run_on(desk, take, layout):
    titles = {QUILL: "Chief Executive Officer", "Tam Reed": "Analyst"}
    take("".join(layout.format(name=n, title=titles[n], text=text) for n, text in TURNS))

    assert count(desk, "Ferry / Officer / Highlights (3+ times)") == (2, 0, False)


@pytest.mark.parametrize(
    "document",
    [
        {"transcript": [{"speaker": n, "title": "", "content": t} for n, t in TURNS]},
        {"transcript": [{"name": n, "speech": [t]} for n, t in TURNS]},
        {
            "monologues": [
                {"speaker_name": n, "elements": [{"value": t, "ts": 1}]} for n, t in TURNS
            ]
        },
        {"results": {"audio_segments": [{"speaker_label": n, "transcript": t} for n, t in TURNS]}},
        {"words": [{"speaker_id": n, "text": word} for n, t in TURNS for word in t.split()]},
        {"speakers": [{"speaker_info": {"name": n}, "words": t.split()} for n, t in TURNS]},
        {"speakers": [{"speaker": {"id": "spk1", "name": n}, "text": t} for n, t in TURNS]},
        [{"quarter": None, "content": "\n".join(map(": ".join, TURNS))}],
        "\n".join(json.dumps({"speaker_name": n, "content": t}) for n, t in TURNS),
    ],
)
def test_a_services_json_gives_its_turns(desk, take, document):
    take(document)

    assert count(desk, "Ferry (3+ times)") == (2, 0, False)


@pytest.mark.parametrize(("name", "label"), [("assemblyai.json", "A"), ("deepgram.json", "0")])
def test_numbered_speakers_are_asked_about_and_keep_their_times(desk, take, name, label):
    asked = take((CASES / name).read_bytes())
    take((CASES / name).read_bytes(), speaker_labels=[label])

    found = desk.call("get_mentions", event_id="call", phrase="Ferry")["data"]["mentions"]

    assert f'Speaker {label} ("Thank you.' in asked["message"]
    assert [(m["offset_seconds"], m["said_at"]) for m in found if m["speaker"]] == [
        (0.25, None),
        (9.1, None),
    ]


@pytest.mark.parametrize(
    ("turn", "why"),
    [
        ("Mara Quil: The ferry.", "may mean Mara Quill"),
        ("Mara: The ferry.", "may mean Mara Quill"),
        ("Unidentified Company Representative: The ferry.", "may mean Mara Quill"),
        ("Operator: The ferry. " + "We grew again. " * 600, "too many words"),
        ("Night Sailings: The ferry has more sailings at night.", "may be a heading"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_label_gives_no_firm_no_and_says_why(desk, take, turn, why):
    take(f"Mara Quill: Good day.\n{turn}\nTam Reed: And the gull?\nMara Quill: Yes.")

    assert (count(desk), count(desk, "Gull")) == ((0, 1, None), (0, 0, False))
    assert why in notes(desk.call("get_mentions", event_id="call", phrase="Ferry"))
    rate = desk.call("get_base_rate", speaker=QUILL, phrase="Ferry")["data"]
    assert (rate["hits"], rate["undecided"], rate["interval"]["high"]) == (0, 1, 1)


def test_a_label_inside_a_transcribers_note_begins_no_turn(desk, take):
    take("Mara Quill: Fog. [? Speaker 2: a gull] The ferry.\nSpeaker 2: Why?")

    assert count(desk) == (1, 0, True)


def test_notes_in_brackets_do_not_outweigh_the_speakers_own_labels(desk, take):
    aside = "[In English] Fog.\n[Via Translator] Fog.\n" * 4
    take(f"Mara Quill\n{FIRST}\nTam Reed\n{aside}{ASKED}\nMara Quill\n{LAST}")

    assert count(desk, "Ferry (3+ times)") == (2, 0, False)


def test_speakers_in_an_unknown_field_are_refused_and_never_assumed(take):
    assert "unknown form" in take([{"speakerTag": 1, "text": FIRST}])["message"]


def test_a_page_saved_as_one_file_is_read_by_its_lines(desk, take):
    lines = "<br>".join(map(": ".join, TURNS))
    take(
        'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="part"\n\n--part\n'
        f"Content-Type: text/html\n\n<html><!-- ferry --><div>{lines}</div></html>\n--part--"
    )

    assert count(desk, "Ferry (3+ times)") == (2, 0, False)


@pytest.mark.parametrize(
    "text",
    [
        "EXECUTIVES\nMara Quill\nCEO\nANALYSTS\nTam Reed\nValley Bank\nPresentation\nMara Quill\n"
        "CEO\nThe ferry.\nTam Reed\nValley Bank\nThe ferry?\nMara Quill\nNo.\nDefinitions\nFerry.",
        "MARA QUILL: The ferry.\nTam Reed, Valley Bank Of Northport And The Isles: The ferry?",
    ],
)
def test_a_firms_name_is_no_speaker_and_hides_none(desk, take, text):
    take(text)

    others = desk.call("get_mentions", event_id="call", phrase="Ferry")["data"]["other_speakers"]

    assert (count(desk), [each["speaker"][:8] for each in others]) == ((1, 0, True), ["Tam Reed"])


def test_a_heading_in_a_speech_hides_none_of_it(desk, take):
    take(
        f"Mara Quill: {FIRST}\n\nSummary\n\n{LAST}"
        "\n\nGuidance: the ferry.\n\nPresentation\n\nFerry!"
    )

    assert count(desk, "Ferry / Summary") == (4, 0, True)


def test_a_folder_is_imported_file_by_file_with_each_ones_date(desk, tmp_path):
    (folder := tmp_path / "briefings").mkdir()
    (folder / "presconf20250129.pdf").write_bytes(as_pdf("CHAIR QUILL. The ferry is late."))
    (folder / "2024-12-18.docx").write_bytes(as_word("Mara Quill: Fog."))
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7")
    (folder / ".DS_Store").write_bytes(b"\0")

    taken = desk.import_file(folder, speaker=QUILL)

    past = desk.call("get_base_rate", speaker="Quill", phrase="Ferry")["data"]["per_event"]
    assert [(e["date"], e["hit"]) for e in past] == [("2025-01-29", True), ("2024-12-18", False)]
    assert (taken["ok"], len(taken["data"]["refused_files"])) == (False, 1)
    assert "broken.pdf" in taken["message"]
    (folder / "broken.pdf").unlink()
    again = run_json("import", folder, "--speaker", QUILL)["data"]["files"]
    assert [each["status"] for each in again] == ["unchanged"] * 2


@pytest.mark.parametrize(
    "layout",
    [
        "<{role} - {name} - Harbour Inc.>: {text}\n",
        "{role} - {name} {{BIO 12 <GO>}}\n{text}\n",
        "{name}^ {text}\n",
        "speaker\n{name}\n{text}\n",
        "{name} {title}, Harbour Inc. {role}\n{text}\n",
        "............\n{name} {title}, Harbour Inc.\n{text}\n",
        "{name} {role}\n{title}, Harbour Inc.\n{text}\n",
        "{name}\n{title}, Harbour Inc.\n{role}\n{text}\n",
    ],
)
def test_a_publishers_own_style_of_label_begins_a_turn(desk, take, layout):
    theirs = {QUILL: ("A", "Senior Vice President"), "Tam Reed": ("Q", "Analyst")}
    turns = (
        layout.format(name=name, role=theirs[name][0], title=theirs[name][1], text=text)
        for name, text in TURNS
    )
    take("".join(turns))

    assert count(desk, "Ferry / President / Speaker (3+ times)") == (2, 0, False)


@pytest.mark.parametrize("label", ["Speaker ?", "spk05", "speaker_2"])
def test_an_unnamed_voice_is_not_the_speaker_before(desk, take, label):
    take(f"Mara Quill: Fog.\n{label}: The ferry?\nMara Quill: No.")

    assert count(desk) == (0, 1, None)


def test_captions_that_change_voice_are_not_assumed_to_be_the_speakers(desk, take):
    take(">> Good day. >> And the ferry? >> No.")
    assert count(desk) == (0, 1, None)

    take(">> Good day. >> And the ferry? >> No.", speaker_labels=["Unknown"], replace=True)
    assert count(desk) == (1, 0, True)

    take(">> Good day. The ferry.", replace=True, event_id="alone")
    assert desk.call("get_mentions", event_id="alone", phrase="Ferry")["data"]["met"]


def test_one_turn_under_a_profile_link_is_not_the_operators(desk, take):
    take(
        "Operator\nWelcome.\nMara Quill {BIO 1 <GO>}\nWe grew.\nOperator\nGo ahead.\n"
        "Q - Tam Reed {BIO 2 <GO>}\nThe ferry?\nOperator\nGoodbye."
    )

    others = desk.call("get_mentions", event_id="call", phrase="Ferry")["data"]["other_speakers"]

    assert [each["speaker"] for each in others] == ["Tam Reed"]
