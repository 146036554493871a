import pytest

from tests.support import kalshi
from tests.support.speech import say
from tests.support.venues import notes

EVENT = "KXEARNINGSMENTIONHRBR-25APR30"
FERRY = f"{EVENT}-FERRY"
HEADING = """Harbour Lines, Inc. (NASDAQ:HRBR) Q3 Earnings Call
Company Participants
Mara Quill - Chief Executive Officer
Ivo Marsh - Chief Financial Officer
Conference Call Participants
Tam Reed - Vice President, Valley Bank
"""
TURNS = [
    ("Operator", "Good day."),
    ("Mara Quill", "We grew."),
    ("Ivo Marsh", "Costs fell."),
    ("Operator", "Our first question comes from Tam Reed."),
    ("Tam Reed", "Why?"),
    ("Mara Quill", "Fog."),
]


def call(said_by, heading=HEADING):
    turns = (f"{who}\n{'The ferry. ' * (who == said_by)}{text}\n" for who, text in TURNS)
    return heading + "".join(turns)


def listing(operator=" (including the operator of the call)"):
    rules = (
        f"If Ferry is said by any Harbour Lines, Inc. representative{operator} during the next "
        "Harbour Lines, Inc. earnings call, then the market resolves to Yes."
    )
    market = kalshi.market(FERRY, "Ferry", custom_strike={"Word": "Ferry"}, rules_primary=rules)
    return {"event": kalshi.event(EVENT), "markets": [market]}


def verdict(desk):
    return desk.call("get_mentions", market_id=FERRY)["data"]["met"]


@pytest.mark.parametrize("filed_under", ["Mara Quill", "Harbour Lines", "HRBR"])
def test_a_companys_rate_counts_its_people_and_no_analyst(desk, save, imported, filed_under):
    save(listing())
    for month, who in enumerate(("Mara Quill", "Ivo Marsh", "Tam Reed"), 1):
        imported(call(who), f"q{month}", speaker=filed_under, date=f"2024-0{month}-01")

    rates = [desk.call("get_mentions", event_id=EVENT)["data"]["markets"][0]["base_rate"]]
    for name in ("hrbr", "Harbour Lines Inc", "Harbour"):
        rates.append(desk.call("get_base_rate", speaker=name, phrase="Ferry")["data"])

    assert {(each["events"], each["hits"], each["undecided"]) for each in rates} == {(3, 2, 0)}


def test_an_executives_own_rate_says_that_it_is_not_the_companys(desk, imported):
    imported(call("Ivo Marsh"), speaker="Mara Quill")

    answer = desk.call("get_base_rate", speaker="Mara Quill", phrase="Ferry")

    assert (answer["data"]["hits"], "Name the company" in notes(answer)) == (0, True)


@pytest.mark.parametrize(
    ("rule", "met"),
    [
        (" (including the operator of the call)", True),
        (" (excluding the operator)", False),
        ("", None),
    ],
)
def test_the_operator_counts_as_the_rules_say(desk, save, imported, rule, met):
    save(listing(rule))
    imported(call("Operator"), EVENT, speaker="Mara Quill")

    assert verdict(desk) is met
    assert desk.call("get_evidence_pack", market_id=FERRY)["data"]["answer"][0]["met"] is met


@pytest.mark.parametrize(("who", "met"), [("Ivo Marsh", True), ("Tam Reed", False)])
def test_without_a_list_the_calls_order_shows_the_sides(desk, save, imported, who, met):
    save(listing())
    imported(call(who, heading=""), EVENT, speaker=None, company="HRBR")

    assert verdict(desk) is met


def test_a_voice_of_no_known_side_decides_nothing(desk, save, imported):
    save(listing())
    imported(call(None, heading="") + "Una Tern\nThe ferry.", EVENT, speaker="Mara Quill")

    assert verdict(desk) is None
    assert "Una Tern" in notes(desk.call("get_mentions", market_id=FERRY))


def test_a_call_with_no_labels_is_not_assumed_to_be_the_companys(desk, save, imported):
    save(listing())
    imported("We grew. And the ferry?", EVENT, speaker=None, company="HRBR")

    assert verdict(desk) is None


def test_a_live_call_knows_the_companys_people_from_earlier_ones(desk, context, save, imported):
    save(listing())
    imported(call(None), "q1", speaker="HRBR", date="2024-01-01")
    live = {"event_id": EVENT, "speaker": None, "company": "HRBR"}

    assert say(context, "The ferry?", by="Tam Reed", **live)["detections"] == []
    assert say(context, "The ferry.", by="Ivo Marsh", **live)["detections"][0]["met"]


def test_the_next_call_is_no_part_of_its_own_rate_and_is_suggested(desk, save, imported):
    save(listing())
    imported(call("Mara Quill"), "before", speaker="HRBR", date="2024-11-01")
    imported(call(None), "itself", speaker="HRBR", date="2025-03-05")

    answer = desk.call("get_mentions", event_id=EVENT)

    assert answer["data"]["markets"][0]["base_rate"]["events"] == 1
    assert ("link itself" in notes(answer), "link before" in notes(answer)) == (True, False)


@pytest.mark.parametrize(
    ("who", "met"),
    [("Moderator", None), ("Una Tern", None), ("Mara Quill", True), ("Tam Reed", False)],
)
def test_a_moderator_and_a_brokers_host_are_not_the_company(desk, save, imported, who, met):
    save(listing())
    turns = [
        ("Moderator", "Welcome to this call, hosted by Valley Bank."),
        ("Una Tern", "Over to you."),
        ("Mara Quill", "We grew."),
        ("Moderator", "The first question is from the line of Tam Reed."),
        ("Tam Reed", "Tell us more."),
    ]
    text = "\n".join(f"{name}: {'The ferry. ' * (name == who)}{said}" for name, said in turns)
    imported(text, EVENT, speaker=None, company="HRBR")

    assert verdict(desk) is met


def test_a_voice_that_is_marked_as_of_the_executives_is_the_companys(desk, save, imported):
    save(listing())
    turns = "".join(f"{who}: {text}\n" for who, text in TURNS)
    imported(f"{turns}Una Tern (Executives): The ferry.", EVENT, speaker=None, company="HRBR")

    assert verdict(desk) is True
