"""A bundle gives another desk the same result, and only what may be passed on."""

import io
import shutil
from zipfile import ZipFile

import pytest

from oddsdesk import Desk
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.downloads import download
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.programs import run
from tests.support.served import bearer
from tests.support.speech import (
    BRIEFING,
    call_as,
    kalshi_id,
    kalshi_mentions,
    key_of,
    say,
)
from tests.support.stores import on_one_machine
from tests.support.streams import GULLS, LIGHTHOUSE, book, change, delta, snapshot, t, trade
from tests.support.venues import notes

LATER = (9000, delta("yes", "0.01", "1"))


@pytest.fixture
def other(tmp_path, clock, migrated_home):
    with Desk(shutil.copytree(migrated_home, tmp_path / "other"), clock=clock) as desk:
        with on_one_machine():
            desk.call("list_recordings")
        yield desk


@pytest.fixture
def bundle(desk, context, tmp_path):
    """Saves one as a file. Returns the answer and the file."""

    def bundle(**named):
        answer, path = desk.call("get_replay_bundle", **named), tmp_path / "bundle.zip"
        (key,) = context.store.objects.list("downloads")
        assert context.store.objects.address(key) == answer["data"]["link"]
        path.write_bytes(context.store.objects.get(key))
        return answer, path

    return bundle


@pytest.fixture
def carry(bundle, other):
    def carry(**named):
        answer, path = bundle(**named)
        assert other.import_file(path)["data"]["status"] == "imported"
        return answer, path

    return carry


def result(desk, **request):
    data = desk.call("run_simulation", **request)["data"]
    assert data["fills"]
    return data["fills"], data["scorecard"], data["start"], data["end"]


def test_a_bundle_replays_to_the_same_result(desk, other, carry, stream, listed):
    listed(**k.settled(-40))
    stream((0, snapshot()), (100, LATER[1]), (0, None), (500, snapshot()), (900, LATER[1]))
    stream((700, snapshot()), (2000, trade("0.39", "4")), LATER)
    order = {"market_id": GULLS, "size": 12}
    orders = [order | {"at": t(ms), "price": 0.47} for ms in (200, 600)]
    orders.append(order | {"at": t(600), "price": 0.41, "time_in_force": "gtc"})
    event_id = desk.call("list_recordings")["data"][0]["event_id"]

    _, path = carry(event_id=event_id)

    assert result(other, orders=orders) == result(desk, orders=orders)
    assert result(other, orders=orders)[1]["unsettled"] == []
    assert other.call("list_recordings", event_id=event_id)["data"][0]["result"]["payout"] == 1
    assert other.import_file(path)["data"]["status"] == "unchanged"


def test_a_bundle_names_polymarkets_outcomes(desk, other, carry, stream, save):
    stream((0, book(outcome=1)), (900, change(("BUY", "0.1", "1"))))
    save(p.event() | {"markets": [p.market(outcomes=("Gulls", "Foxes"))]})
    orders = [{"at": t(5), "market_id": LIGHTHOUSE, "outcome": "Foxes", "price": 0.6, "size": 5}]

    carry(market_id=LIGHTHOUSE)

    assert result(other, orders=orders) == result(desk, orders=orders)


@pytest.mark.parametrize("rights", ["public_domain", "restricted"])
def test_phrases_travel_and_text_only_with_its_rights(
    desk, other, carry, context, stream, save, clock, rights
):
    save(kalshi_mentions("Ferry"))
    ticker = kalshi_id("Ferry").partition(":")[2]
    stream((0, snapshot(ticker=ticker)), (9000, delta("yes", "0.01", "1", ticker)))
    clock.set(t(1000))
    say(context, "The ferry met a cormorant.", rights=rights, watch=["quayside"])
    clock.set(t(60_000))
    rule = {"market_id": ticker, "price": 0.9, "size": 1}
    request = {"rules": [rule | {"phrase": "Ferry"}], "fee_rate": 0}

    answer, path = carry(event_id=BRIEFING)

    content, is_open = path.read_bytes(), rights == "public_domain"
    assert result(other, **request) == result(desk, **request)
    assert (b"cormorant" in content, "rights" in notes(answer)) == (is_open, not is_open)
    assert b"quayside" not in content
    request["rules"] = [rule | {"phrase": "cormorant"}]
    assert other.call("run_simulation", **request)["ok"] == is_open


@pytest.fixture
def spoken(context, stream, save, clock):
    """The ticker of a recorded market whose phrase has been said."""
    save(kalshi_mentions("Ferry"))
    ticker = kalshi_id("Ferry").partition(":")[2]
    stream((0, snapshot(ticker=ticker)), (9000, delta("yes", "0.01", "1", ticker)))
    clock.set(t(1000))
    say(context, "The ferry met a cormorant.", rights="licensed")
    clock.set(t(60_000))
    return ticker


def test_a_simulation_is_no_way_to_ask_closed_text_about_any_words(context, spoken):
    def error(phrase, key):
        rule = {"market_id": spoken, "price": 0.9, "size": 1, "phrase": phrase}
        return call_as(context, key, "run_simulation", rules=[rule], fee_rate=0).get("error")

    assert error("cormorant", key_of()) is None
    say(context, rights="restricted")
    assert error("cormorant", key_of()) == "forbidden"
    assert error("Ferry", key_of()) is error("cormorant", key_of(is_own=True)) is None


def test_a_bundle_with_text_is_not_served_once_the_text_is_closed(desk, context, spoken):
    def bundled():
        return desk.call("get_replay_bundle", event_id=BRIEFING)["data"]["sha256"] + ".zip"

    earlier = bundled()
    assert b"cormorant" in download(context, earlier)
    say(context, rights="restricted")

    assert b"cormorant" not in download(context, bundled())
    with pytest.raises(Refusal, match="no such file"):
        download(context, earlier)


def test_a_bundle_leaves_out_the_hash_of_a_closed_transcripts_file(
    bundle, context, stream, save, tmp_path
):
    save(kalshi_mentions("Ferry"))
    ticker = kalshi_id("Ferry").partition(":")[2]
    stream((0, snapshot(ticker=ticker)), (9000, delta("yes", "0.01", "1", ticker)))
    (tmp_path / "said.txt").write_text("CHAIR: The ferry met a cormorant.\n")
    run("import", tmp_path / "said.txt", "--event-id", BRIEFING, "--speaker", "Chair")
    with context.store.read() as db:
        sha256 = db.transcripts.get(BRIEFING).capture

    content = bundle(event_id=BRIEFING)[1].read_bytes()

    assert (b'"rights"' in content, sha256.encode() in content) == (True, False)


def _with(content, name, changed):
    packed = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as old, ZipFile(packed, "w") as new:
        for each in old.namelist():
            new.writestr(each, changed(old.read(each)) if name in each else old.read(each))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda c: c[:-50], "cut off"),
        (lambda c: _with(c, "tape/", lambda x: x + b"0"), "not the one"),
        (lambda c: _with(c, "contents", lambda x: x + b" "), "not the one"),
        (lambda c: _with(c, "manifest", lambda x: x.replace(b"2025", b"2024")), "signature"),
    ],
)
def test_an_altered_bundle_is_refused_whole(bundle, other, stream, damage, said):
    stream((0, snapshot()), LATER)
    _, path = bundle(market_id=GULLS)
    path.write_bytes(damage(path.read_bytes()))

    assert said in other.import_file(path)["message"]
    assert other.call("list_recordings")["data"] == []


def test_a_link_serves_only_its_own_namespace_and_grants(served, stream):
    stream((0, snapshot()), LATER)
    key = served.key("local")
    data = served.ask(key, "get_replay_bundle", market_id=GULLS)["data"]
    others = served.key("other"), served.key(sources=["polymarket"]), served.key(toolsets=["odds"])

    replies = [served.http.get(data["link"], headers=bearer(each)) for each in (key, *others, None)]

    assert [reply.status_code for reply in replies] == [200, 404, 404, 403, 401]
    assert len(replies[0].content) == data["bytes"]
