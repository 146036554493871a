"""In Chromium, a second click on the approvals page never makes a second decision."""

import pytest

from oddsdesk.model.time import MINUTE
from tests.support.browser import SIZES, keep
from tests.support.clock import at
from tests.support.gate import PASSPHRASE
from tests.support.payloads import h2h

pytestmark = pytest.mark.slow

DECIDING = "button[name=decision]"


@pytest.fixture
def approval_messages(gate):
    return [gate.pending(boosted_odds=odds) for odds in (2.02, 2.04, 2.06)]


@pytest.fixture(params=[("desktop", True), ("phone", False)], ids=["desktop", "phone-no-script"])
def page(request, browser, served, approval_messages):
    size, has_script = request.param
    with browser.new_context(
        base_url=served.url, viewport=SIZES[size], java_script_enabled=has_script
    ) as context:
        page = context.new_page()
        page.goto("/approvals")
        page.get_by_label("Name", exact=True).fill("lead")
        page.get_by_label("Passphrase").fill(PASSPHRASE)
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("heading", name="Approvals").wait_for()
        page.size = size
        yield page


def button(page, proposal_id, name):
    card = page.locator("form", has=page.locator(f"[value={proposal_id}]"))
    return card.get_by_role("button", name=name)


def point_at(target):
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def click_twice(page, target, pause_ms):
    """Clicks one place on the screen twice, whatever has come there in between."""
    point = point_at(target)
    page.mouse.click(*point)
    page.wait_for_timeout(pause_ms)
    page.mouse.click(*point)


def statuses(gate, approval_messages):
    return [gate.row(proposal_id)["status"] for proposal_id in approval_messages]


@pytest.mark.parametrize("pause_ms", [0, 450])
def test_two_clicks_on_approve_approve_one_boost(page, gate, approval_messages, pause_ms):
    keep(page, f"cards-{page.size}")

    click_twice(page, button(page, approval_messages[0], "Approve"), pause_ms)

    assert "is approved. The agent can now publish it." in page.get_by_role("status").inner_text()
    assert page.locator("main button").count() == 0
    assert statuses(gate, approval_messages) == ["approved", "pending", "pending"]


@pytest.mark.parametrize(("name", "status"), [("Deny", "denied"), ("Withdraw", "withdrawn")])
def test_deny_and_withdraw_are_confirmed_in_another_place(
    page, gate, approval_messages, name, status
):
    if name == "Withdraw":
        gate.decide("approve", approval_messages[1])
        gate.publish(
            {"proposal_id": approval_messages[1], "token": gate.token(approval_messages[1])}
        )
        page.reload()
    before, asking = statuses(gate, approval_messages), button(page, approval_messages[1], name)
    asked_from_x = asking.bounding_box()["x"]

    click_twice(page, asking, 450)

    page.get_by_role("heading", name=f"{name} this boost?").wait_for()
    keep(page, f"confirm-{name.lower()}-{page.size}")
    confirming = page.locator(DECIDING)
    box = confirming.bounding_box()
    assert box["x"] + box["width"] < asked_from_x  # So no scroll position puts it under the other.
    assert statuses(gate, approval_messages) == before

    click_twice(page, confirming, 0)

    assert f"is {status}." in page.get_by_role("status").inner_text()
    assert statuses(gate, approval_messages) == ["pending", status, "pending"]


def test_the_way_back_to_the_list_is_above_every_button(page, approval_messages):
    button(page, approval_messages[0], "Approve").click()
    back = page.get_by_role("link", name="Back to approvals")
    _, y = point_at(back)

    back.click()

    page.get_by_role("heading", name="Approvals").wait_for()
    assert page.locator("main button").first.bounding_box()["y"] > y + 100


def test_a_click_is_for_the_card_that_was_read_whatever_came_and_went(
    page, gate, approval_messages, clock
):
    point = point_at(button(page, approval_messages[1], "Approve"))
    gate.decide("deny", approval_messages[0])
    clock.now += 31 * MINUTE
    gate.price(key="game-2", starts=at(600))
    newer = [gate.pending(event_id="game-2") for _ in range(2)]

    page.mouse.click(*point)
    page.get_by_text("This proposal is expired already.").wait_for()
    page.mouse.click(*point)

    assert page.locator("main button").count() == 0
    assert statuses(gate, approval_messages + newer) == [
        "denied",
        "expired",
        "expired",
        "pending",
        "pending",
    ]


def test_a_move_after_the_page_was_drawn_is_shown_with_the_result(
    page, gate, approval_messages, clock
):
    clock.now += MINUTE
    gate.price(dict.fromkeys("ab", h2h(1.6, 2.3)))

    button(page, approval_messages[0], "Approve").click()

    assert "cannot be published now" in page.get_by_role("alert").inner_text()
    assert "can now publish" not in page.get_by_role("status").inner_text()
    keep(page, f"cannot-publish-{page.size}")
