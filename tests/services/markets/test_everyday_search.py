"""`search_markets` in everyday words, and as a screener."""

import pytest

from tests.support import games, search_queries
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.events import listing
from tests.support.payloads import game, load, market
from tests.support.programs import run, run_json
from tests.support.venues import every_page, ids, notes

QUESTIONS = {
    "rates": "Will the Federal Reserve decrease interest rates in March?",
    "court": "Will the Supreme Court rule on the harbour toll?",
    "bank": "Will the Royal Bank of Velmora default?",
    "dame": "Will Dame Orla Venn sail again?",
    "show": "Who sings at the halftime show?",
    "ferry": "Will the ferry run in March?",
    "said": 'Will Venn say "ferry" in March?',
}


@pytest.fixture
def titles(save):
    save([p.market(slug, question) for slug, question in QUESTIONS.items()])


def found(desk, query=None, **arguments):
    answer = desk.call("search_markets", query=query, **arguments)
    return [row["url"].rpartition("/")[2] for row in answer["data"]]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("do you think the fed is going to cut rates in march?", "rates"),
        ("scotus toll", "court"),
        ("rbv default", "bank"),
        ("half time singer", "show"),
        ("supremecourt", "court"),
        ("harbour toll verdict march", "court"),
        ("ferry", "ferry"),
        ("will venn mention the ferry", "said"),
    ],
)
def test_everyday_words_find_the_market_first(desk, titles, query, first):
    assert found(desk, query)[0] == first


def test_the_answer_says_how_the_query_was_read(desk, titles):
    whole, partial = (
        desk.call("search_markets", query=query) for query in ("will the fed cut", "scotus ferry")
    )

    assert whole["meta"]["read_as"] == {"fed": ["federal reserve"], "cut": ["decrease"]}
    assert "lacks" not in whole["data"][0]
    assert partial["data"][0]["lacks"] == ["ferry"]
    assert "The best lacks: ferry." in notes(partial)


@pytest.mark.parametrize("query", ["date", "toll dane", "sixers"])
def test_a_word_is_not_corrected_to_one_that_does_not_help(desk, save, titles, query):
    save(p.market("rugby", "Who wins the Velmora Sixes?"))

    answer = desk.call("search_markets", query=query)

    assert "corrected" not in answer["meta"]
    assert not {"dame", "rugby"} & {*found(desk, query)}


def test_a_market_with_only_a_common_word_of_the_query_is_no_answer(desk, save):
    save([p.market(f"m{n}", f"Will boat {n} win?") for n in range(40)])

    assert found(desk, "will zebras win") == []


@pytest.mark.parametrize("query", ["chiefs game", "KC", "kansas city chiefs", "bucs at chiefs"])
def test_a_team_is_found_where_kalshi_names_only_its_city(desk, save, query):
    ticker = "KXNFLGAME-25MAR09TBKC"
    save(k.event(ticker, "Tampa Bay at Kansas City", markets=[k.market(f"{ticker}-KC", "Yes")]))
    save(p.market("staff", "Will the chief of staff leave Kansas?", volumeNum=1000))

    assert ids(desk.call("search_markets", query=query))[0] == f"kalshi:{ticker}-KC"
    assert [row["feed"] for row in desk.call("list_events", query=query)["data"]] == ["kalshi"]


def test_a_future_is_found_by_the_nickname_of_the_city_on_its_label(desk, save):
    sides = [k.market("KXNBA-26-PHI", "Philadelphia"), k.market("KXNBA-26-BOS", "Boston")]
    save(k.event("KXNBA-26", "Pro Basketball Champion?", markets=sides))

    assert ids(desk.call("search_markets", query="sixers title")) == ["kalshi:KXNBA-26-PHI"]


def test_a_bet_takes_a_nickname_or_a_code(desk, tmp_path):
    sides = {"home": "Tampa Bay Buccaneers", "away": "Kansas City Chiefs"}
    prices = {"pinnacle": market("h2h", *zip(sides.values(), (2.5, 1.6), strict=True))}
    load(desk, tmp_path, {at(-31): [game(prices, sport="americanfootball_nfl", **sides)]})

    legs = [desk.call("price_bet", outcome=name)["data"]["legs"][0] for name in ("Bucs", "KC")]

    assert [leg["outcome"] for leg in legs] == list(sides.values())


def test_a_users_own_synonyms_count_at_once_and_a_bad_file_is_named(desk, home, titles):
    (home / "synonyms.toml").write_text('[same]\nferry = ["the old tub"]\n')
    assert found(desk, "the old tub")[0] == "ferry"

    (home / "synonyms.toml").write_text("[sane]\n")
    assert "synonyms.toml in the home folder" in desk.call("search_markets", query="x")["message"]


@pytest.mark.parametrize("sort", ["relevance", "volume_24h", "ends_at"])
def test_one_ladder_does_not_fill_the_page_and_loses_no_rung(desk, save, sort):
    rungs = {f"Above {n}": (10, 12) for n in range(70)}
    busy = {"volume_fp": "9000.00", "volume_24h_fp": "900.00", "close_time": at(60)}
    save(listing("KXTIDE-25", "How high is the tide?", rungs, **busy))
    save(p.market("quiet", "Will the tide reach the road?", volume24hr=1))

    pages = list(every_page(desk, "search_markets", query="tide", sort=sort))

    every = [market_id for page in pages for market_id in ids(page)]
    assert every.index(p.market_id("quiet")) == 3
    assert len(every) == len(set(every)) == 71


@pytest.fixture
def screened(save):
    def listed(code, **fields):
        return k.market(f"KX{code}-25-A", code.title(), **fields)

    save(
        [
            listed("GAME", close_time=at(20_000), expected_expiration_time=at(180), volume=50),
            listed("FELL", previous_price_dollars="0.7200", volume_24h_fp="5.00"),
            listed("NEW", open_time=at(-40), volume=1),
            listed("OVERDUE", expected_expiration_time=at(-5000)),
        ]
    )
    save(p.market("rose", oneDayPriceChange=0.1, volume24hr=70, volumeNum=5000))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"sort": "change_24h", "limit": 2}, ["Fell", None]),
        ({"sort": "volume_24h", "limit": 2}, [None, "Fell"]),
        ({"sort": "newest", "limit": 1}, ["New"]),
        ({"sort": "ends_at", "limit": 1}, ["Game"]),
        ({"ends_before": "today"}, ["Game"]),
        ({"closes_before": "today"}, []),
        ({"sort": "change_24h", "min_volume": 1000}, [None]),
        ({"min_volume": 1000}, [None]),
    ],
)
def test_the_screener(desk, screened, arguments, expected):
    assert [row["label"] for row in desk.call("search_markets", **arguments)["data"]] == expected


def test_a_row_has_its_change_and_its_expected_end(screened):
    fell, rose = run_json("search", "--sort", "change_24h", "--limit", 2)["data"]

    assert (fell["change_24h"], rose["change_24h"], rose["volume_24h"]) == (-0.3, 0.1, 70)
    assert fell["ends_at"] == fell["closes_at"]
    assert run("search", "--min-volume", "-1").returncode == 1


def test_tonight_puts_the_game_before_a_busier_future(desk, save):
    week = games.polymarket_market(endDate=at(10_000), gameStartTime=at(0), volumeNum=5)
    save(games.at_polymarket(games.SLUG, "Celtics vs. Lakers", week))
    save(p.market("title", "Will the Lakers win it all?", volumeNum=10**7))

    tonight = desk.call("search_markets", query="lakers tonight")

    assert [row["ends_at"] for row in tonight["data"]] == [at(180)]
    assert (tonight["meta"]["only_ending_soon"], found(desk, "lakers")[0]) == (True, "title")


@pytest.mark.slow
@pytest.mark.private_data
def test_the_queries_that_are_not_held_out_find_their_real_markets(home):
    asked = search_queries.private_queries() + search_queries.own_queries(held_out=False)
    with search_queries.open_desk(home) as desk:
        search_queries.import_catalogue(desk)

        assert len(search_queries.misses(desk, asked)) <= 0.15 * len(asked)
