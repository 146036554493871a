"""What one key derives and keeps is filtered by the grants of the key that reads it."""

import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.caller import Caller
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.account.keys import create_key
from oddsdesk.services.downloads import PACK, download, offer
from tests.support.gate import Gate


def key_with(context, *sources, namespace="local"):
    return create_key(context, namespace, ["gate"], sources)[1]


def ask(context, key, tool):
    return Pipeline(context, place="hosted").call(tool, {}, Caller(key))["data"]


@pytest.fixture
def proposed(desk, context, tmp_path):
    """Propose a boost whose prices rest on the books `a` and `b`."""
    gate = Gate(desk, context, tmp_path)
    gate.price()
    return gate.pending()


def test_a_proposal_shows_its_prices_only_to_a_key_with_all_their_sources(context, proposed):
    (whole,) = ask(context, key_with(context, "a", "b"), "list_proposals")
    (partial,) = ask(context, key_with(context, "a"), "list_proposals")

    assert (whole["fair_odds"], whole["publishable"]) == (2, True)
    assert None not in (whole["odds_before"], whole["expected_cost"])
    withheld = ("fair_odds", "odds_before", "expected_cost", "publishable")
    assert partial == whole | dict.fromkeys(withheld)


def test_an_audit_entry_keeps_its_hash_and_loses_details_of_a_hidden_source(context, proposed):
    (whole,) = ask(context, key_with(context, "a", "b"), "get_audit_trail")
    (partial,) = ask(context, key_with(context, "a"), "get_audit_trail")

    assert whole["details"]["reference"] == ["a", "b"]
    assert partial["reason"].startswith("Withheld")
    assert partial == whole | {"details": {}, "reason": partial["reason"]}


def test_a_download_is_served_only_under_the_grants_that_made_it(context):
    maker = context.acting_for(key_with(context, "a", "b"))
    name = offer(maker, PACK, b"{}", [])["link"].rpartition("/")[2]

    assert download(context.acting_for(key_with(context, "b", "a")), name) == b"{}"
    for key in (key_with(context, "a"), key_with(context, "a", "b", namespace="team")):
        with pytest.raises(Refusal, match="no such file"):
            download(context.acting_for(key), name)
