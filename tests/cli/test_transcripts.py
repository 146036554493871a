import json
import os
import signal
import threading
from pathlib import Path

import pytest

from oddsdesk.services.mentions.describing import Description
from oddsdesk.services.mentions.listening import Listener, heard_in_lines
from tests.support.paths import PRIVATE_DATA
from tests.support.programs import ask, connect, run, run_json, running
from tests.support.speech import BRIEFING, import_text, kalshi_id, kalshi_mentions

LISTEN = ("listen", "--event-id", BRIEFING, "--speaker", "Chair")


def ferries(desk, event_id=BRIEFING):
    data = desk.call("get_mentions", event_id=event_id, phrase="Ferry")["data"]
    return data["count"], data["coverage"]


def listened(context, path):
    given, refused = Description(event_id=BRIEFING, speaker="Chair"), []
    listener = Listener(context, given, lambda _: None, refused.append)
    with path.open("rb") as file:
        listener.run(heard_in_lines(file, given, follow=False), threading.Event(), complete=True)
    return refused


def test_listening_to_the_same_lines_again_counts_them_once(desk, context, tmp_path):
    path = tmp_path / "live.txt"
    path.write_text("The ferry.\nThe ferry.\nReporter: A ferry?\nChair: That ferry", "utf-16")

    assert [listened(context, path) for _ in range(2)] == [[], []]
    assert ferries(desk) == (3, "complete")


def test_a_line_resent_with_the_same_offset_counts_once(desk, context, tmp_path):
    path = tmp_path / "live.jsonl"
    path.write_text("\n".join(json.dumps({"text": "Ferry.", "start": n}) for n in (0, 4, 0, 4, 8)))

    assert (listened(context, path), ferries(desk)) == ([], (3, "complete"))


def test_a_bad_line_is_named_and_keeps_the_record_from_being_complete(desk, context, tmp_path):
    path = tmp_path / "live.jsonl"
    lines = [b'{"id": 1, "text": "Ferry"}', b'{"text": ', b"Caf\xe9", b'{"id": 1, "text": "Fog"}']
    path.write_bytes(b"\n".join([*lines, b'{"id": 2, "text": "Ferry"}']))

    refused = " ".join(listened(context, path))

    assert all(cause in refused for cause in ("Line 2", "Line 3: it is not UTF-8", "The id 1"))
    assert ferries(desk) == (2, "partial")


@pytest.mark.anyio
@pytest.mark.slow
async def test_a_client_hears_of_a_line_added_to_a_file_and_checks_its_receipt(
    desk, save, tmp_path
):
    save(kalshi_mentions("Ferry"))
    (path := tmp_path / "growing.txt").write_text("Good morning.\nThe fer")

    with running(*LISTEN, path, "--complete", "--json") as listener:
        async with connect() as client:
            with path.open("a") as file:
                file.write("ries are late.\n")
            for _ in range(2):  # The first words can end a wait before the mention does.
                watched = await ask(client, "watch_event", event_id=BRIEFING, wait_seconds=50)
            (heard,) = watched["data"]["detections"]
            checked = await ask(client, "verify_receipt", receipt=heard["receipt_id"])
            addresses = ("events/live", "latency", f"events/{BRIEFING}/mentions", "calendar")
            addresses += (f"events/{BRIEFING}/transcript",)
            read = [await client.read_resource(f"oddsdesk://{each}") for each in addresses]
            for tool in (
                "get_mentions",
                "get_evidence_pack",
                "get_provenance",
                "get_market_context",
            ):
                assert (await ask(client, tool, market_id=kalshi_id("Ferry")))["ok"]
        listener.send_signal(signal.SIGINT)
        summary = json.loads(listener.communicate()[0])["data"]

    live, latency, counts, calendar, transcript = (
        json.loads(r.contents[0].text)["data"] for r in read
    )
    assert (heard["speaker"], heard["speaker_assumed"], heard["excerpt"]) == ("Chair", True, None)
    assert [row["event_id"] for row in live] == [row["event_id"] for row in calendar] == [BRIEFING]
    assert (latency["received_to_detected"]["samples"], counts["markets"][0]["count"]) == (1, 1)
    assert [fact["receipt_id"] for fact in transcript["phrase_facts"]] == [heard["receipt_id"]]
    assert (summary["recorded"], summary["coverage"]) == (2, "partial")
    (saved := tmp_path / "receipt.json").write_text(json.dumps(checked))
    key = checked["data"]["public_key"]
    assert run_json("verify", saved, "--public-key", key)["data"]["kind"] == "mention_receipt"
    saved.write_text(saved.read_text().replace("Chair", "Choir"))
    assert "does not hold" in run_json("verify", saved)["message"]


@pytest.mark.parametrize(
    ("name", "manifest"),
    [
        (
            "list.csv",
            "Event ID;File;Date;Speaker labels\none;a.txt;2025-01-05;Host|MC\n"
            "two;absent.txt;;\nthree;a.txt;2025-02-05;MC\n",
        ),
        (
            "list.jsonl",
            '{"event_id": "one", "file": "a.txt", "speaker_labels": ["Host", "MC"]}\n\n'
            '{"event_id": "two", "file": "absent.txt"}\n'
            '{"event": "three", "transcript": "a.txt", "speaker_labels": ["MC"], "source": 1}\n',
        ),
    ],
)
def test_a_manifest_imports_what_it_can_and_names_the_rest(desk, tmp_path, name, manifest):
    (tmp_path / "a.txt").write_text("Host: The ferry.\nMC: The ferry.\nGuest: The ferry.")
    (tmp_path / name).write_text(manifest)

    answer = run_json("import", tmp_path / name, "--speaker", "Chair", "--rights", "licensed")

    assert [each["rights"] for each in answer["data"]["files"]] == ["licensed"] * 2
    assert "line 3" in answer["message"]
    assert [ferries(desk, each)[0] for each in ("one", "three")] == [2, 1]


@pytest.mark.parametrize(
    ("dates", "options", "read"),
    [
        (("2/1/2025", "2/25/2025"), (), "2025-02-01"),
        (("1 Feb 2025", "45713"), (), "2025-02-01"),
        (("2/1/2025", "2/3/2025"), ("--date-order", "dmy"), "2025-01-02"),
        (("2/1/2025", "2/3/2025"), (), "--date-order"),
        (("soon", "2/25/2025"), (), "line 2"),
        ((), (), "no rows"),
    ],
)
def test_a_manifests_dates_are_read_as_a_spreadsheet_wrote_them_or_refused(
    desk, tmp_path, dates, options, read
):
    (tmp_path / "a.txt").write_text("Chair: The ferry.")
    rows = (f"event-{n},a.txt,{date}\n" for n, date in enumerate(dates))
    (tmp_path / "list.csv").write_text("event_id,file,date\n" + "".join(rows))

    answer = run_json("import", tmp_path / "list.csv", "--speaker", "Chair", *options)

    held = desk.call("get_transcript", event_id="event-0")
    assert read in (held["data"]["date"] if held["ok"] else answer["message"])


def test_a_transcript_without_its_event_says_what_it_needs(desk, tmp_path):
    (path := tmp_path / "a.txt").write_text("Chair: The ferry.")

    assert "--event-id" in run_json("import", path)["message"]
    assert "--event-id" in run_json("import", path, "--speaker", "Chair")["message"]
    assert run_json("import", path, "--speaker", "Chair", "--event-id", BRIEFING)["ok"]


def test_link_and_unlink_join_a_transcript_to_a_venues_event(desk, context, save, tmp_path):
    save(kalshi_mentions("Ferry", speaker="Pilot"))
    import_text(context, tmp_path, "Chair: Fog.\nPilot: The ferry.", "ours")

    def after(*arguments):
        assert run_json(*arguments)["ok"]
        count = desk.call("get_mentions", market_id=kalshi_id("Ferry"))["data"]["count"]
        return count, [(row["one"], row["verdict"]) for row in run_json("link")["data"]]

    assert "The market counts Pilot" in run("link", "ours", BRIEFING).stdout
    assert after("unlink", "ours", BRIEFING) == (None, [("ours", "different")])
    assert after("link", BRIEFING, "ours") == (1, [("ours", "same")])
    assert after("unlink", "ours", BRIEFING, "--forget") == (None, [])
    assert after("link", "ours", kalshi_id("Ferry")) == (1, [("ours", "same")])
    for wrong in (["nothing"], [BRIEFING, "--inverse"]):
        assert "ours is a transcript" in run_json("link", "ours", *wrong)["message"]


@pytest.mark.audio
@pytest.mark.private_data
@pytest.mark.parametrize("is_piped", [False, True], ids=["file", "pipe"])
def test_recorded_speech_goes_through_speech_to_text_to_a_receipt(tmp_path, is_piped):
    recording = PRIVATE_DATA / "mentions" / "audio" / "jfk.wav"
    listen = ("listen", "--event-id", "inaugural", "--speaker", "John F. Kennedy", "--audio")
    listen += (
        "--model",
        Path(os.environ["SPEECH_MODEL"]),
        "--rights",
        "public_domain",
        "--complete",
    )

    if is_piped:
        with running(*listen, "--watch", "country") as listener:
            listener.stdin.buffer.write(recording.read_bytes())
            assert listener.communicate()[0].count("Heard country") == 2
    else:
        assert [bool(run_json(*listen, recording)["data"]["recorded"]) for _ in "12"] == [
            True,
            False,
        ]

    found = run_json("call", "get_mentions", "event_id=inaugural", "phrase=country")["data"]
    receipt = run_json("call", "verify_receipt", f"receipt={found['mentions'][0]['receipt_id']}")
    (saved := tmp_path / "receipt.json").write_text(json.dumps(receipt["data"]["receipt"]))
    assert (found["count"], found["met"]) == (2, True)
    assert "your country" in found["mentions"][0]["excerpt"].lower()
    assert run_json("verify", saved)["data"]["recomputed_from"] == "text"
