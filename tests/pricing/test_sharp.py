from oddsdesk.model.quotes import Quote
from oddsdesk.model.sources import is_listed
from oddsdesk.pricing.sharp import SharpTier, sharp_quotes, sharp_tiers

TIERS = [SharpTier("pinnacle"), SharpTier("betfair_ex", max_margin_pct=5)]


def quote(source, odds=1.98, fault=None):
    return Quote(source, 0, ("home", "away"), (odds, odds), fault=fault)


def test_every_shipped_tier_is_a_listed_source():
    assert {is_listed(tier.source) for tier in sharp_tiers()} == {True}


def test_the_first_tier_with_a_quote_is_the_reference():
    quotes = [quote("fanduel"), quote("betfair_ex_uk"), quote("pinnacle")]

    assert sharp_quotes(quotes) == [quote("pinnacle")]
    assert sharp_quotes(quotes[:2], tiers=TIERS) == [quote("betfair_ex_uk")]


def test_a_faulty_quote_and_a_thin_exchange_leave_it_to_the_consensus():
    quotes = [quote("pinnacle", fault="stale_feed"), quote("betfair_ex_eu", 1.9), quote("fanduel")]

    assert sharp_quotes(quotes, tiers=TIERS) == []


def test_a_source_is_never_judged_against_a_sister_brand():
    quotes = [quote("betfair_ex_uk"), quote("betfair_ex_eu")]

    assert sharp_quotes(quotes, leaving_out=["betfair_ex_uk"], tiers=TIERS) == []
