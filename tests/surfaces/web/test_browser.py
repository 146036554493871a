"""The demo desk in Chromium. With SCREENSHOTS set to a folder, each page is saved there."""

import re

import pytest

from oddsdesk.cli.demo.briefing import EVENT
from oddsdesk.cli.demo.data import APPROVER, PASSPHRASE
from tests.support.browser import SIZES, keep, launched
from tests.support.served import bearer, serving_process

pytestmark = pytest.mark.slow

HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


@pytest.fixture(scope="module")
def demo():
    with serving_process(None, "--demo") as served:
        served.secret = served.process.stdout.readline().split()[-1]
        served.game = served.ask(served.secret, "list_events", feed="csv")["data"][0]["event_id"]
        yield served


@pytest.fixture(scope="module")
def browser():
    with launched() as chromium:
        yield chromium


@pytest.fixture
def open_desk(browser, demo):
    """Logged in. The test fails on any error in a page, or a request to another site."""
    faults, contexts = [], []

    def opened(size="desktop", scheme="light"):
        contexts.append(
            browser.new_context(base_url=demo.url, viewport=SIZES[size], color_scheme=scheme)
        )
        page = contexts[-1].new_page()
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(demo.url) or faults.append(sent.url))
        page.goto("/")
        keep(page, f"login-{size}-{scheme}")
        page.get_by_label("Name", exact=True).fill(APPROVER)
        page.get_by_label("Passphrase").fill(PASSPHRASE)
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("heading", name="Games").wait_for()
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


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

    page.get_by_role("link", name="Approvals").click()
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
    assert page.locator("path.series").count() >= 5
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
    assert page.locator("dt:text-is('holds') + dd").inner_text() == "true"
    page.go_back()
    page.get_by_label("Phrase").fill("morning")
    page.get_by_role("button", name="Count").click()
    assert page.locator("dt:text-is('count') + dd").inner_text() == "1"


def test_on_a_phone_a_fill_leads_to_its_book_and_equity_runs_to_the_end(open_desk):
    page = open_desk("phone")
    page.goto("/simulations")
    page.locator("tbody a").first.click()

    assert page.locator("path.series").get_attribute("d").endswith("H100.0")
    page.locator("tbody a:visible").first.click()
    page.get_by_role("heading", name="get_order_book").wait_for()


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


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("size", SIZES)
def test_every_page_is_reached_by_links_and_fits_its_screen(demo, open_desk, size, scheme):
    propose(demo, note="For the weekend's newsletter.")
    page = open_desk(size, scheme)
    tabs = ["Games", "Markets", "Mentions", "Simulations", "Approvals", "Audit", "Feeds"]

    def check(name):
        page.wait_for_load_state()
        keep(page, f"{name}-{size}-{scheme}")
        assert page.evaluate("document.documentElement.scrollWidth") <= SIZES[size]["width"], name
        assert page.locator(".notice:visible").count() == 0, name

    for tab in tabs:
        page.get_by_role("navigation", name="Sections").get_by_role("link", name=tab).click()
        check(tab.lower())
        if tab in tabs[:4]:
            page.locator("tbody a").first.click()
            check(f"{tab.lower()}-first")
