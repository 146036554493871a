import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oddsdesk.model.names import event_id_of
from tests.support import games
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.venues import every_page, ids, notes

QUESTIONS = {
    "parties": "Will two parties form a coalition?",
    "accents": "Will José Muñoz win in São Tomé?",
    "struck": "Will Tromsø host the games?",
    "price": "Will the U.S. index close above $100,000?",
    "rate": "Rate above 4.50% AND NOT below?",
    "other-rate": "Rate above 5.4%?",
    "chinese": "Will 北京 host?",
    "band": "Will The Who tour?",
}


@pytest.fixture
def titles(save):
    save([p.market(slug, question) for slug, question in QUESTIONS.items()])


def slugs(answer):
    return [row["url"].rpartition("/")[2] for row in answer["data"]]


@pytest.mark.parametrize(
    ("query", "slug"),
    [
        ("party coalitions", "parties"),
        ("jose munoz sao tome", "accents"),
        ("MUÑOZ", "accents"),
        ("tromso", "struck"),
        ("coalitoin", "parties"),
        ("coaliton parties", "parties"),
        ("coal", "parties"),
        ("us index 100k", "price"),
        ("4.5%", "rate"),
        ('"rate" AND NOT (below*', "rate"),
        ("北京", "chinese"),
        ("the who", "band"),
        ("Who's hosting: Tromsø?", "struck"),
        ("What's a coalition?", "parties"),
        ("What are the odds that Tromsø hosts?", "struck"),
    ],
)
def test_a_query_finds_its_market_however_it_is_typed(desk, titles, query, slug):
    assert slugs(desk.call("search_markets", query=query)) == [slug]


def test_a_changed_query_is_reported_and_a_number_is_never_corrected(desk, titles):
    typo, loose = (desk.call("search_markets", query=q) for q in ("coalitoin", "two parties zebra"))

    assert typo["meta"]["corrected"] == {"coalitoin": ["coalition"]}
    assert (slugs(loose), loose["data"][0]["lacks"]) == (["parties"], ["zebra"])
    assert "the word zebra: No market held has it." in notes(loose)
    number = desk.call("search_markets", query="100001")
    assert (number["data"], "the word 100001" in notes(number)) == ([], True)


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(
    st.text(
        st.sampled_from("\"'*^:(){}-+,.\\%_[]/@#\x00 aNEAROD0é\u0301\u200b😀")
        | st.characters(codec="utf-8"),
        max_size=20,
    )
)
def test_no_punctuation_breaks_a_query(desk, titles, text):
    assert desk.call("search_markets", query=text, category=text)["ok"]
    assert desk.call("search_markets", query=f"https://kalshi.com/{text}", sort="volume")["ok"]
    assert desk.call("get_order_book", market_id=f"kalshi.com/{text}")["error"] == "not_found"


def test_the_title_counts_most_and_activity_breaks_ties(desk, save):
    tagged = p.event("tagged", "Other", tags=["Harbour bridge"])
    markets = [
        p.market("dead", "Harbour bridge closes?", volumeNum=0),
        p.market("apart", "Bridge over the harbour?", volumeNum=40_000),
        p.market("in-a-row", "Harbour bridge opens?", volumeNum=10_000),
        p.market("busy-today", "Harbour bridge painted?", volumeNum=10_000, volume24hr=9000),
        p.market("tag-only", "Ferry runs?", volumeNum=900_000, events=[tagged]),
    ]
    save(markets)

    ranked, by_volume = (
        desk.call("search_markets", query="harbour bridge", sort=s) for s in (None, "volume")
    )
    paged = every_page(desk, "search_markets", query="harbour bridge", limit=1)

    assert slugs(ranked) == ["busy-today", "in-a-row", "apart", "dead", "tag-only"]
    assert slugs(by_volume)[:2] == ["tag-only", "apart"]
    assert [slug for page in paged for slug in slugs(page)] == slugs(ranked)


def test_an_active_but_closed_market_is_hidden_by_default_and_found_by_id(desk, save):
    save(p.market(active=True, closed=True))

    hidden = desk.call("search_markets", query="lighthouse")

    assert (hidden["data"], "status=all" in notes(hidden)) == ([], True)
    for arguments in (
        {"query": "lighthouse", "status": "closed"},
        {"query": p.market_id("lighthouse-stays")},
    ):
        assert slugs(desk.call("search_markets", **arguments)) == ["lighthouse-stays"]
    assert (
        desk.call("get_market_context", market_id="lighthouse-stays")["data"]["status"] == "closed"
    )


def test_combos_are_left_out_unless_asked_for(desk, save):
    legs = [{"market_ticker": "KXGULLS-25-GUL", "side": "yes"}]
    save([k.market(), k.market("KXMVESAIL-1-A", "Gulls, Foxes", mve_selected_legs=legs)])

    for sort in ("relevance", "volume"):
        assert ids(desk.call("search_markets", sort=sort)) == ["kalshi:KXGULLS-25-GUL"]
    assert len(desk.call("search_markets", query="gulls", combos=True)["data"]) == 2
    assert len(desk.call("list_events")["data"]) == 1


@pytest.mark.parametrize("sort", ["relevance", "volume", "closes_at"])
@pytest.mark.parametrize("query", [None, "harbour"])
def test_filters_narrow_every_kind_of_search(desk, save, sort, query):
    save(
        [
            k.event(
                markets=[k.market(close_time=at(60)), k.market("KXGULLS-25-FOX", **k.settled(-60))]
            )
        ]
    )
    save({"series": [k.series()]})
    save(p.event(title="Harbour vote", markets=[p.market()]))
    (regatta,) = desk.call("list_events", query="regatta")["data"]
    gulls, foxes, vote = (
        "kalshi:KXGULLS-25-GUL",
        "kalshi:KXGULLS-25-FOX",
        p.market_id("lighthouse-stays"),
    )

    for filters, expected in [
        ({"venue": "Polymarket"}, {vote}),
        ({"status": "settled"}, {foxes}),
        ({"category": "sports"}, {gulls}),
        ({"category": "SAILING", "status": "all"}, {gulls, foxes}),
        ({"event_id": regatta["event_id"]}, {gulls}),
        ({"closes_before": at(60)}, {gulls}),
        ({"closes_after": at(61)}, {vote}),
    ]:
        assert set(ids(desk.call("search_markets", query=query, sort=sort, **filters))) == expected


def test_an_empty_side_is_no_price_and_only_a_result_pays(desk, save):
    tie = k.settled(-60, "scalar") | {"settlement_value_dollars": "0.3000"}
    save([k.market(bid="0.0000", ask="1.0000"), k.market("KXGULLS-25-TIE", **tie)])
    save(p.market(closed=True, outcomePrices='["0", "0"]', umaResolutionStatus="resolved"))

    rows = {
        row["status"]: row["outcomes"] for row in desk.call("search_markets", status="all")["data"]
    }

    for status in ("open", "closed"):
        assert [(o["bid"], o["ask"], o["payout"]) for o in rows[status]] == [(None, None, None)] * 2
    assert [each["payout"] for each in rows["settled"]] == [0.3, 0.7]


def test_50_markets_with_long_rules_give_a_small_page_and_a_cursor(desk, save):
    save([p.market(f"long-{n}", description="Rule. " * 350) for n in range(50)])

    answer = desk.call("search_markets")

    assert len(json.dumps(answer)) < 10_000
    assert answer["page"]["next_cursor"]
    assert len({i for page in every_page(desk, "search_markets") for i in ids(page)}) == 50


def test_a_venues_events_are_listed_and_the_odds_tools_point_to_the_search(desk, save):
    milestone = {"id": "m1", "start_date": at(-40), "related_event_tickers": ["KXNFLGAME-25"]}
    game = k.event("KXNFLGAME-25", "Gulls at Foxes", markets=[k.market("KXNFLGAME-25-GUL")])
    save(
        {"events": [game, k.event(markets=[k.market(**k.settled(-60))])], "milestones": [milestone]}
    )
    save(p.event(markets=[p.market()]))

    events = desk.call("list_events")["data"]

    assert [(event["feed"], event["status"], event["starts_at"]) for event in events] == [
        ("kalshi", "live", at(-40)),
        ("polymarket", "upcoming", None),
        ("kalshi", "finished", None),
    ]
    assert desk.call("list_events", sport="NFL")["data"] == events[:1]
    assert [page["data"][0] for page in every_page(desk, "list_events", limit=1)] == events
    assert "search_markets" in desk.call("get_odds", event_id=events[0]["event_id"])["message"]


def test_a_leagues_name_finds_kalshis_games_which_never_say_it(desk, save):
    game = k.event("KXNFLGAME-25GULFOX", "Gulls vs Foxes")
    save({"event": game, "markets": [k.market("KXNFLGAME-25GULFOX-GUL")]})

    for arguments in ({"query": "nfl gulls"}, {"category": "NFL"}):
        assert ids(desk.call("search_markets", **arguments)) == ["kalshi:KXNFLGAME-25GULFOX-GUL"]


def test_a_span_that_ends_before_it_begins_is_refused(desk, titles):
    answer = desk.call("search_markets", closes_after=at(10), closes_before=at(5))

    assert answer["error"] == "invalid_argument"


def test_a_name_that_is_not_held_is_said_to_be_searched_as_words(desk, save):
    save({"event": k.event(), "markets": [k.market()]})

    answer = desk.call("search_markets", query="https://kalshi.com/markets/kxgulls")

    assert ids(answer) == ["kalshi:KXGULLS-25-GUL"]
    assert "a market or an event of this name: None is held" in notes(answer)


def test_the_venues_are_listed_as_sources_with_their_markets_and_rights(desk, save):
    game = k.event("KXNBAGAME-1", "Gulls vs Foxes")
    markets = [k.market("KXNBAGAME-1-GUL"), k.market("KXNBAGAME-1-FOX")]
    save({"event": game, "markets": markets}, captured_at=at(-50))
    save(k.book(), market_id="KXNBAGAME-1-GUL", captured_at=at(-40))
    save(p.market())

    every, nba = desk.call("list_sources"), desk.call("list_sources", sport="NBA")

    assert [(r["source"], r["kind"], r["market_count"]) for r in every["data"]] == [
        ("kalshi", "venue", 2),
        ("polymarket", "venue", 1),
    ]
    (row,) = nba["data"]
    assert (row["first_seen_at"], row["age_seconds"]) == (at(-50), 600)
    assert [rights["feed"] for rights in row["rights"]] == ["kalshi"]
    assert notes(every).startswith("sportsbook odds: No odds have been imported")


def test_an_empty_catalogue_is_not_blamed_on_the_words(desk):
    answer = desk.call("search_markets", query="coalition")

    assert "the word coalition" not in notes(answer)
    assert answer["meta"]["complete"] is False


@pytest.fixture
def game_id(save):
    """A game whose markets alternate between the venues by volume, and by closing time."""
    at_kalshi = [
        games.kalshi_market(f"{games.GAME}-{code}", label, volume_fp=volume, close_time=at(closes))
        for code, label, volume, closes in (
            ("LAL", "Los Angeles L", "10.00", 400),
            ("BOS", "Boston", "3000.00", 200),
        )
    ]
    at_polymarket = [
        games.polymarket_market(slug, volumeNum=volume, endDate=at(closes))
        for slug, volume, closes in ((games.SLUG, 90000, 100), (f"{games.SLUG}-replay", 200, 300))
    ]
    save(games.at_kalshi(games.GAME, "Boston at Los Angeles L", *at_kalshi))
    save(games.at_polymarket(games.SLUG, "Celtics vs. Lakers", *at_polymarket))
    save(games.at_books(), captured_at=at(-31))
    return event_id_of("the-odds-api", "game-1")


@pytest.mark.parametrize("sort", ["relevance", "volume", "closes_at"])
@pytest.mark.parametrize("limit", [1, 3, 10])
def test_a_games_markets_are_in_one_order_across_venues_and_pages(desk, game_id, sort, limit):
    pages = every_page(desk, "search_markets", event_id=game_id, sort=sort, limit=limit)

    assert [row["volume"] for page in pages for row in page["data"]] == [90000, 3000, 200, 10]


def test_the_one_market_with_every_word_comes_first_and_the_rest_say_what_they_lack(desk, game_id):
    found = desk.call("search_markets", event_id=game_id, query="celtics lakers replay")

    assert slugs(found)[0] == f"{games.SLUG}-replay"
    assert [row.get("lacks") for row in found["data"]] == [None, *[["replay"]] * 3]


@pytest.mark.parametrize("name", [f"kalshi:{games.GAME}-BOS", games.GAME])
@pytest.mark.parametrize(
    ("fitting", "other"),
    [
        ({"venue": "kalshi"}, {"venue": "polymarket"}),
        ({"status": "open"}, {"status": "settled"}),
        ({"category": "Sports"}, {"category": "Politics"}),
        ({"closes_after": at(150)}, {"closes_after": at(500)}),
        ({"closes_before": at(250)}, {"closes_before": at(150)}),
        (
            {"event_id": event_id_of("the-odds-api", "game-1")},
            {"event_id": event_id_of("kalshi", "KXGULLS-25")},
        ),
    ],
)
def test_every_filter_holds_in_a_search_by_id(desk, save, game_id, name, fitting, other):
    save([k.market()])

    found, left_out = (desk.call("search_markets", query=name, **its) for its in (fitting, other))

    assert f"kalshi:{games.GAME}-BOS" in ids(found)
    assert left_out["data"] == []
    assert "does not fit the other arguments" in notes(left_out)


def test_a_page_is_sorted_by_the_volumes_that_were_just_read_again(desk, save, kalshi):
    def market(code, volume):
        return k.market(f"KXGULLS-25-{code}", volume_fp=f"{volume}.00")

    save([market("A", 30), market("B", 20), market("C", 10)], captured_at=at(-600))
    kalshi.add(k.event(), market("A", 31), market("B", 50), market("C", 40))
    kalshi.fail("events")

    pages = every_page(desk, "search_markets", venue="kalshi", sort="volume", limit=2)

    assert [row["volume"] for page in pages for row in page["data"]] == [50, 40, 31]
