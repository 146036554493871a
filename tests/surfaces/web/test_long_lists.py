"""Pages whose lists are longer than one page."""

import re

from tests.support.clock import at
from tests.support.pages import address, links, words
from tests.support.speech import BRIEFING, kalshi_mentions, say


def receipts(markup):
    return [target for text, target in links(markup) if text == "Receipt"]


def test_every_receipt_opens_and_so_do_those_of_a_typed_phrase(page, save, context):
    save(kalshi_mentions("Ferry"), captured_at=at(-31))
    say(context, *(f"The ferry leaves pier {n}." for n in range(30)), rights="public_domain")

    first = page(f"/live?event_id={BRIEFING}")
    older = page(address(first, "Next page →"))
    typed = page(f"/live?event_id={BRIEFING}&phrase=pier")

    assert len({*receipts(first), *receipts(older)}) == 30
    assert re.search("still stands.* pier 0", words(page(receipts(older)[-1])))
    assert "“pier” Said 30" in words(typed)
    assert "The signature holds" in page(receipts(typed)[0])
