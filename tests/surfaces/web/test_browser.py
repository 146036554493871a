"""The demo desk in Chromium. With SCREENSHOTS set to a folder, each page is saved there."""

import json
import re

import pytest

from oddsdesk.cli.demo.briefing import EVENT
from oddsdesk.cli.demo.data import APPROVER, PASSPHRASE
from oddsdesk.surfaces.web.pages.table import PAGES
from tests.support.browser import SIZES, faults_of, keep
from tests.support.served import bearer, serving_process

pytestmark = pytest.mark.slow

HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


@pytest.fixture(scope="module")
def demo():
    with serving_process(None, "--demo") as served:
        served.secret = served.process.stdout.readline().split()[-1]
        served.game = served.ask(served.secret, "list_events", feed="csv")["data"][0]["event_id"]
        yield served


@pytest.fixture
def open_desk(browser, demo):
    """Logged in. The test fails on any error in a page, or a request to another site."""
    faults, contexts = [], []

    def opened(size="desktop", scheme="light"):
        contexts.append(
            browser.new_context(base_url=demo.url, viewport=SIZES[size], color_scheme=scheme)
        )
        page = contexts[-1].new_page()
        page.on("console", lambda said: is_fault(said) and faults.append(said.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(demo.url) or faults.append(sent.url))
        page.goto("/")
        keep(page, f"login-{size}-{scheme}")
        page.get_by_label("Name", exact=True).fill(APPROVER)
        page.get_by_label("Passphrase").fill(PASSPHRASE)
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("heading", name="Odds").wait_for()
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


def is_fault(said):
    """A mistyped form is answered with a 400, which the browser also logs."""
    return said.type == "error" and "status of 400" not in said.text


def propose(demo, **more):
    boost = {"market_type": "h2h", "outcome": "home", "boosted_odds": 1.7, "max_stake": 25}
    return demo.ask(demo.secret, "propose_boost", event_id=demo.game, **boost | more)["data"]


def say(demo, text):
    batch = {"event_id": "talk", "speaker": "Chair", "rights": "public_domain", "watch": ["pier"]}
    batch["segments"] = [{"id": text, "speaker": "Chair", "text": text}]
    demo.http.post("/v1/take_segments", json=batch, headers=bearer(demo.secret)).raise_for_status()


def test_a_person_approves_on_a_phone_and_the_agents_note_stays_text(demo, open_desk):
    named = {"proposal_id": propose(demo, note=HOSTILE)["proposal_id"]}
    page = open_desk("phone")

    page.get_by_role("link", name="Boosts").click()
    card = page.locator("form", has_text="onerror")
    assert card.locator("blockquote").inner_text() == HOSTILE
    assert "Fair odds now" in card.inner_text()
    assert "x (1.7 - 1)" in card.inner_text()
    assert demo.ask(demo.secret, "approve_proposal", **named)["error"] == "approval_pending"
    card.get_by_role("button", name="Approve").click()

    assert "is approved" in page.get_by_role("status").inner_text()
    assert demo.ask(demo.secret, "approve_proposal", **named)["data"]["token"]


def test_the_demo_begins_with_a_boost_to_decide_and_a_receipt_to_check(open_desk):
    page = open_desk()

    page.goto("/approvals")
    assert page.locator("form", has_text="Herons").get_by_role("button", name="Approve").count()
    page.goto(f"/live?event_id={EVENT}")
    assert page.get_by_role("link", name="Receipt").count() == 1


def test_the_board_marks_what_the_tools_say_and_leads_to_its_evidence(demo, open_desk):
    outcomes = demo.ask(demo.secret, "get_board", event_id=demo.game)["data"]["outcomes"]
    outliers = demo.ask(demo.secret, "find_outliers", event_id=demo.game)["data"]
    page = open_desk()

    page.goto(f"/game?event_id={demo.game}")

    best = [f"{max(offer['odds'] for offer in each['offers']):.3f}" for each in outcomes]
    assert page.locator("tr.best .strong").all_inner_texts() == best
    assert page.locator(".tag.outlier").count() == len(outliers) > 0
    assert page.locator("figure .key").count() >= 5
    page.locator(".evidence summary").first.click()
    page.get_by_role("link", name="sha256:").first.click()
    assert "stored at" in page.locator("main").inner_text()


def test_a_live_page_shows_what_is_said_without_a_reload(demo, open_desk):
    say(demo, "Good morning.")
    page = open_desk()
    page.goto("/live?event_id=talk")
    page.evaluate("window.stayed = true")

    say(demo, f"The pier {HOSTILE}")

    page.get_by_text(f"The pier {HOSTILE}", exact=True).wait_for()
    assert page.locator("tr", has_text="pier").locator(".strong").inner_text() == "1"
    assert page.evaluate("window.stayed")
    page.get_by_role("link", name="Receipt").click()
    assert "The signature holds" in page.get_by_role("status").inner_text()
    page.go_back()
    page.get_by_label("Count any phrase").fill("morning")
    page.get_by_role("button", name="Count").click()
    assert page.locator("dt:text-is('Said') + dd").inner_text() == "1"
    page.locator(".panel", has_text="“morning”").get_by_role("link", name="Receipt").click()
    assert "Good morning." in page.locator("blockquote").inner_text()


def test_on_a_phone_a_fill_leads_to_its_book_and_equity_is_drawn(open_desk):
    page = open_desk("phone")
    page.goto("/simulations")
    page.locator("tbody a").first.click()
    page.wait_for_load_state()

    assert page.locator("figure canvas").is_visible()
    page.locator("tbody a:visible").first.click()
    page.get_by_role("heading", name="The whole answer").wait_for()


def test_on_a_phone_no_number_of_a_whole_answer_is_broken_across_lines(demo, open_desk):
    page = open_desk("phone")

    page.goto(f"/answer?tool=get_board&event_id={demo.game}")

    numbers = page.locator("dd", has_text=re.compile(r"^\s*-?[\d.]+\s*$"))
    lines = numbers.evaluate_all(
        """cells => cells.map(cell => {
            const text = document.createRange();
            text.selectNodeContents(cell);
            return new Set([...text.getClientRects()].map(box => box.top)).size;
        })"""
    )
    assert set(lines) == {1}


def test_a_bet_is_logged_from_the_screen_by_keyboard_without_leaving_it(demo, open_desk):
    page = open_desk()
    price = page.locator("td.best a.price").first
    odds = float(price.inner_text())

    price.focus()
    page.keyboard.press("Enter")
    page.get_by_role("dialog").get_by_label("Stake").fill("lots")
    page.keyboard.press("Enter")
    assert page.locator("dialog .error").inner_text() == "It must be a number."
    keep(page, "slip")
    page.get_by_role("dialog").get_by_label("Stake").fill("$1,250")
    page.keyboard.press("Enter")
    page.get_by_text("$1,250.00 at").wait_for()
    page.keyboard.press("Escape")

    bet = demo.ask(demo.secret, "get_bets")["data"][0]
    assert (bet["stake"], bet["odds"]) == (1250, pytest.approx(odds, abs=0.01))
    assert price.evaluate("link => link === document.activeElement")


def test_an_update_keeps_the_place_the_focus_and_what_is_being_typed(demo, open_desk):
    say(demo, "Order, please.")
    page = open_desk("phone")
    page.goto("/live?event_id=talk")
    page.get_by_label("Count any phrase").fill("half a wo")

    say(demo, "A later line.")
    page.get_by_text("A later line.", exact=True).wait_for()

    assert page.evaluate("document.activeElement.value") == "half a wo"
    page.goto(f"/game?event_id={demo.game}")
    day = page.get_by_role("link", name="24h")
    day.scroll_into_view_if_needed()
    before = day.bounding_box()["y"]
    day.click()
    page.locator("a[aria-current]", has_text="24h").wait_for()
    assert day.bounding_box()["y"] == pytest.approx(before, abs=2)
    assert page.evaluate("scrollY") > 0


def test_a_chart_gives_values_on_hover_and_by_keyboard_and_zooms(demo, open_desk):
    page = open_desk()
    page.goto(f"/game?event_id={demo.game}")
    chart = page.locator("figure").first
    fair = json.loads(chart.get_attribute("data-chart"))["series"][0]["values"]

    def shown():
        return float(chart.locator(".key.fair b").inner_text())

    assert shown() == pytest.approx(fair[-1], abs=0.001)
    chart.locator(".plot").press("ArrowLeft")
    assert shown() == pytest.approx(fair[-2], abs=0.001)
    chart.locator(".u-over").hover(position={"x": 1, "y": 50})
    assert shown() == pytest.approx(fair[0], abs=0.001)
    earliest = chart.locator(".chart-tools span").inner_text()
    chart.get_by_role("button", name="Zoom in").click()
    chart.locator(".u-over").hover(position={"x": 1, "y": 50})
    assert chart.locator(".chart-tools span").inner_text() != earliest


@pytest.mark.parametrize(("size", "scheme"), [("desktop", "light"), ("phone", "dark")])
def test_every_page_fits_its_screen_and_is_accessible(demo, open_desk, size, scheme):
    propose(demo, note="For the weekend's newsletter.")
    bet = {"market_type": "h2h", "outcome": "home", "odds": 1.7, "stake": 20, "source": "north"}
    assert demo.ask(demo.secret, "log_bet", event_id=demo.game, **bet)["ok"]
    assert demo.ask(demo.secret, "set_alert", kind="edge")["ok"]
    page, faults = open_desk(size, scheme), {}

    def check(name):
        if found := faults_of(page, f"{name}-{size}-{scheme}"):
            faults[name] = found

    for path in (path for path, each in PAGES.items() if each.title):
        page.goto(path)
        check(path[1:] or "screen")
        if path in ("/games", "/markets", "/calendar", "/simulations"):
            with page.expect_navigation():
                page.locator("tbody a").first.click()
            check(f"{path[1:]}-first")

    assert faults == {}
