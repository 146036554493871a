"""One event for one game."""

import json
import shutil
from itertools import permutations

import pytest

from oddsdesk import Desk
from oddsdesk.model.names import event_id_of
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.matches.overrides import override
from oddsdesk.services.upkeep.backup import back_up
from tests.support.clock import at
from tests.support.games import (
    AWAY,
    GAME,
    HOME,
    SLUG,
    at_books,
    at_kalshi,
    at_polymarket,
    kalshi_market,
    offers,
    polymarket_market,
)
from tests.support.gate import Gate
from tests.support.payloads import load, market
from tests.support.venues import every_page, ids, notes

BOOKS, KALSHI = event_id_of("the-odds-api", "game-1"), event_id_of("kalshi", GAME)
HEADER = "sport,home,away,starts_at,source,market_type,outcome,line,odds,observed_at"


def games(desk, **filters):
    """Each as the set of its ids."""
    pages = every_page(desk, "list_events", **filters)
    return [{row["event_id"], *row["linked_ids"]} for page in pages for row in page["data"]]


@pytest.fixture
def table(desk, tmp_path):
    """A user's CSV in which two books make `home` a 40% chance. Returns its event's id."""

    def table(home="Celtics", away="Lakers", starts=None, sport="NBA"):
        prices = ["h2h,home,,2.4", "h2h,away,,1.6", "spreads,home,3.5,1.9", "spreads,away,-3.5,1.9"]
        head = f"{sport},{home},{away},{starts or at(0)}"
        rows = [f"{head},{book},{price},{at(-31)}" for book in ("east", "west") for price in prices]
        (tmp_path / "mine.csv").write_text("\n".join([HEADER, *rows]))
        assert desk.import_file(tmp_path / "mine.csv")["ok"]
        return desk.call("list_events", feed="csv", query=f"{home} {away}")["data"][-1]["event_id"]

    return table


def test_four_feeds_make_one_event_and_every_id_gives_the_same_answer(desk, hold, table):
    table()
    hold(at_kalshi(), at_polymarket(), at_books())

    (its_ids,) = games(desk)
    first, *others = (desk.call("get_odds", event_id=each) for each in its_ids)

    assert (len(its_ids), others) == (4, [first] * 3)
    assert first["meta"]["event"]["event_id"] == BOOKS
    home_prices = {row["source"]: row["outcomes"][0] for row in first["data"]}
    assert home_prices.keys() == {"north", "south", "east", "west", "kalshi", "polymarket"}
    assert {(each["name"], round(each["odds"])) for each in home_prices.values()} == {(HOME, 2)}
    assert home_prices["east"]["odds"] == 1.6
    assert (
        desk.call("get_fair_price", event_id=BOOKS, market_type="spreads")["data"]["line"] == -3.5
    )
    assert len(ids(desk.call("search_markets", event_id=BOOKS))) == 3
    assert games(desk, query="celtics") == games(desk, feed="kalshi") == [its_ids]


def test_the_order_of_imports_changes_nothing(desk, home, clock, tmp_path):
    answers = []
    for number, order in enumerate(permutations([at_books(), at_kalshi(), at_polymarket()])):
        with Desk(shutil.copytree(home, tmp_path / str(number)), clock=clock) as own:
            for response in order:
                (tmp_path / "saved.json").write_text(json.dumps(response))
                own.import_file(tmp_path / "saved.json", captured_at=at(-30))
            answers.append([own.call("list_events"), own.call("get_board", event_id=KALSHI)])

    assert offers(answers[0][1]).keys() == {"north", "south", "kalshi", "polymarket"}
    assert answers == [answers[0]] * 6


def test_a_game_that_only_kalshi_lists_is_found_by_its_league_and_its_teams_whole_names(desk, hold):
    ticker = "KXWCGAME-25MAR09FRAMAR"
    hold(at_kalshi(), at_kalshi(ticker, "France vs Morocco", kalshi_market(f"{ticker}-TIE", "Tie")))

    assert games(desk, query="lakers") == [{KALSHI}]
    assert games(desk, sport="World Cup") == [{event_id_of("kalshi", ticker)}]


def test_prices_in_play_do_not_pass_for_pre_game_beside_a_table_with_only_a_date(
    desk, hold, table, clock
):
    mine = table(starts="2025-03-09")
    clock.set(at(60))
    hold(at_polymarket())

    assert len(games(desk)) == 1
    assert offers(desk.call("get_board", event_id=mine)).keys() == {"east", "west"}
    assert len(desk.call("get_odds", event_id=mine)["data"]) == 2


def test_pages_of_events_neither_repeat_nor_skip_a_game(desk, hold):
    days = range(10, 17)
    hold([at_books(key=f"day-{day}", starts=f"2025-03-{day}T23:00:00Z") for day in days[:4]])
    hold(*(at_kalshi(f"KXNBAGAME-25MAR{day}BOSLAL") for day in days))

    assert [len(game) for game in games(desk, limit=2)] == [2, 2, 2, 2, 1, 1, 1]


def baseball(clock_time, day="09"):
    ticker = f"KXMLBGAME-25MAR{day}{clock_time}MILPIT"
    return at_kalshi(
        ticker, "Milwaukee vs Pittsburgh", kalshi_market(f"{ticker}-PIT", "Pittsburgh")
    )


def pirates(key, starts):
    teams = {"home": "Pittsburgh Pirates", "away": "Milwaukee Brewers"}
    return at_books(key=key, starts=starts, sport="baseball_mlb", **teams)


def linked_tickers(desk, key):
    return [
        each["market_id"][17:-4]
        for each in desk.call("get_board", event_id=key)["data"]["contracts"]
    ]


def test_a_doubleheader_is_linked_by_the_time_in_the_ticker(desk, hold):
    hold([pirates("early", at(1)), pirates("late", at(200))], baseball("1400"), baseball("1720"))

    assert linked_tickers(desk, "early") == ["25MAR091400MILPIT"]
    assert linked_tickers(desk, "late") == ["25MAR091720MILPIT"]


@pytest.mark.parametrize(
    ("starts", "clock_times"),
    [([0, 200], [""]), ([0, 30], ["1400"]), ([0], ["1400", "1405"]), ([180], ["1400"])],
    ids=["a date alone", "two at the books", "two at the venue", "three hours off"],
)
def test_a_game_that_could_be_either_of_two_stays_unlinked(desk, hold, starts, clock_times):
    hold([pirates(f"game-{n}", at(n)) for n in starts], *map(baseball, clock_times))

    assert list(map(len, games(desk))) == [1] * (len(starts) + len(clock_times))


def test_a_delay_on_the_day_keeps_the_link_and_a_move_to_another_day_ends_it(desk, hold, tmp_path):
    hold(baseball("1400"))
    load(desk, tmp_path, {at(-60): pirates("game-1", at(0)), at(-50): pirates("game-1", at(150))})
    assert linked_tickers(desk, "game-1") == ["25MAR091400MILPIT"]

    load(desk, tmp_path, {at(-40): pirates("game-1", at(3000))})
    assert linked_tickers(desk, "game-1") == []


def test_a_late_game_in_the_west_is_matched_by_instant_and_not_by_date(desk, hold):
    hold(at_books(starts="2025-03-10T05:30:00Z"), at_kalshi("KXNBAGAME-25MAR10BOSLAL"))
    assert list(map(len, games(desk))) == [1, 1]

    hold(at_polymarket(starts="2025-03-10T05:30:00Z"))
    assert sorted(map(len, games(desk))) == [1, 2]


@pytest.mark.parametrize(
    ("team", "sport"),
    [("Clippers", "NBA"), ("Los Angeles", "NBA"), ("Los Angeles Lakers", "WNBA")],
)
def test_another_team_of_the_city_or_another_league_is_not_linked(desk, hold, table, team, sport):
    hold(at_books())
    table(team, AWAY, sport=sport)

    assert list(map(len, games(desk))) == [1, 1]


def test_one_feeds_later_capture_withdraws_nothing_of_anothers(desk, hold, table):
    table()
    hold(at_books(books=["north", "east"]))

    rows = {
        row["source"]: row["age_seconds"] for row in desk.call("get_odds", event_id=BOOKS)["data"]
    }
    ticks = desk.call("get_ticks", event_id=BOOKS, limit=100)["data"]

    assert rows == {"north": 0, "east": 0, "west": 60}
    assert {tick["source"] for tick in ticks if tick["odds"]} == rows.keys()
    assert all(tick["odds"] for tick in ticks)


def test_a_date_only_result_and_close_join_the_timed_event(desk, hold, clock, tmp_path):
    teams = {"home": "Manchester United", "away": "Wolverhampton Wanderers"}
    prices = market("h2h", (teams["home"], 2), ("Draw", 3.5), (teams["away"], 4))
    hold(at_books(prices, sport="soccer_epl", **teams))
    clock.set(at(3000))
    (tmp_path / "E0.csv").write_text(
        "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,PSCH,PSCD,PSCA,B365CH,B365CD,B365CA\n"
        "E0,09/03/2025,Man United,Wolves,2,1,1.5,4.4,7,1.5,4.3,6.5\n"
    )
    assert desk.import_file(tmp_path / "E0.csv")["ok"]

    (row,) = desk.call("list_events")["data"]
    close = desk.call("get_fair_price", event_id=row["linked_ids"][0])["data"]
    before = desk.call("get_fair_price", event_id=BOOKS, as_of=at(-1))["data"]

    assert (row["starts_at"], row["home_score"], row["away_score"]) == (at(0), 2, 1)
    assert (close["phase"], close["reference"]) == ("closing", ["bet365", "pinnacle"])
    assert before["reference"] == ["north", "south"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_users_own_names_and_leagues_take_effect_at_once(desk, hold, table, home, encoding):
    ticker = "KXHARBOURGAME-25MAR09RIDHAR"
    table("Möwen", "Füchse", sport="Harbour League")
    hold(at_kalshi(ticker, "Ridgeway vs Harbour", kalshi_market(f"{ticker}-HAR", "Harbour")))
    assert len(games(desk)) == 2

    (home / "teams.toml").write_text(
        '[leagues.harbour_league]\r\nkalshi = ["harbour"]\r\n'
        '[teams.harbour_league]\r\nHarbour = ["Möwen"]\r\nRidgeway = ["Füchse"]\r\n',
        encoding=encoding,
        newline="",
    )

    assert list(map(len, games(desk))) == [2]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"[teams.nba", "Expected ']'"),
        (b'[teams.nba]\nLakers = "LA"', "Expected `array`"),
        (b"[teams.nab]\nLakers = []", "no league uses [teams.nab]"),
        (b"[team.nba]", "unknown field `team`"),
        ('[teams.nba]\n"Möwen" = []'.encode("cp1252"), "not saved as UTF-8"),
        ("[teams.nba]".encode("utf-16"), "not saved as UTF-8"),
    ],
)
def test_a_broken_teams_file_is_named_with_its_fault(desk, home, saved, cause):
    (home / "teams.toml").write_bytes(saved)

    answer = desk.call("list_events")

    assert answer["error"] == "not_configured"
    assert "teams.toml" in answer["message"]
    assert cause in answer["message"]


def test_unlink_parts_a_game_until_it_is_forgotten(desk, hold, context):
    hold(at_books(), at_kalshi(), at_polymarket())

    override(context, f"{GAME}-LAL", "game-1", "different")
    assert offers(desk.call("get_board", event_id=BOOKS)).keys() == {"north", "south", "polymarket"}
    assert {KALSHI} in games(desk)

    override(context, BOOKS, GAME, "forget")
    assert len(games(desk)) == 1


def test_link_joins_what_the_desk_doubts_and_never_guesses_the_side(desk, hold, context, table):
    hold(at_books())
    mine = table("Greens", "Golds", starts=at(20_000))

    with pytest.raises(Refusal, match="which side is which"):
        override(context, BOOKS, mine, "link")
    override(context, BOOKS, mine, "inverse")

    fair = desk.call("get_fair_price", event_id=mine, reference="east,west")["data"]
    assert (fair["outcomes"][0]["name"], round(fair["outcomes"][0]["probability"], 1)) == (
        HOME,
        0.6,
    )


def test_link_settles_which_game_of_two_a_contract_is_on(desk, hold, context):
    hold([pirates("early", at(0)), pirates("late", at(200))], baseball(""))

    assert override(context, "late", "KXMLBGAME-25MAR09MILPIT", "link")["verdict"] == "same"

    assert (linked_tickers(desk, "early"), linked_tickers(desk, "late")) == ([], ["25MAR09MILPIT"])


def test_the_liability_cap_holds_across_a_games_ids(desk, hold, table, context, tmp_path):
    gate, mine = Gate(desk, context, tmp_path), table()
    hold(at_books(), at_kalshi())
    cap = float(context.settings.gate_max_event_liability)
    bet = {"outcome": "Celtics", "boosted_odds": 2.5, "max_total_stake": cap / 2}

    assert gate.propose(event_id=mine, **bet)["ok"]

    for other in (BOOKS, KALSHI):
        refused = gate.propose(event_id=other, **bet)
        assert refused["error"] == "outside_envelope"
        assert refused["meta"]["arithmetic"]["event_liability"] == 1.5 * cap


def test_the_cap_holds_across_an_id_that_the_key_cannot_see(
    desk, hold, table, context, tmp_path, served
):
    gate, mine = Gate(desk, context, tmp_path), table()
    hold(at_books())
    stake = float(context.settings.gate_max_event_liability) / 2
    bet = {"market_type": "h2h", "outcome": "Celtics", "boosted_odds": 2.5, "max_stake": 50}
    key = served.key(sources=["north", "south"])
    assert gate.propose(event_id=mine, max_total_stake=stake, **bet)["ok"]

    refused = served.ask(key, "propose_boost", event_id=BOOKS, max_total_stake=stake, **bet)

    assert served.ask(key, "get_odds", event_id=mine)["error"] == "not_found"
    assert refused["error"] == "outside_envelope"


def test_no_contract_votes_in_the_gates_reference(desk, hold, context, tmp_path):
    gate = Gate(desk, context, tmp_path)
    hold(at_books(books=["north"]), at_kalshi(), at_polymarket())

    assert len(desk.call("get_fair_price", event_id=BOOKS)["data"]["reference"]) == 3
    assert gate.propose(boosted_odds=1.65)["error"] == "insufficient_reference"


def test_a_key_gets_the_answers_of_a_desk_that_holds_only_what_it_may_see(
    hold, table, served, context
):
    key = served.key("customer", sources=["polymarket", "east", "west"])
    mine = table()
    hold(at_polymarket())
    asked = [
        ("list_events", {}),
        ("compare_venues", {"market_id": SLUG}),
        ("compare_venues", {"market_id": SLUG, "other_id": f"{GAME}-LAL"}),
        ("get_market_context", {"market_id": SLUG}),
        *(
            (tool, {"event_id": event_id})
            for tool in (
                "get_board",
                "get_odds",
                "get_fair_price",
                "list_markets",
                "search_markets",
            )
            for event_id in (mine, BOOKS, KALSHI)
        ),
    ]
    before = [served.ask(key, tool, **arguments) for tool, arguments in asked]

    hold(at_books(), at_kalshi())
    override(context, BOOKS, mine, "link")
    override(context, SLUG, f"{GAME}-LAL", "link")

    assert [served.ask(key, tool, **arguments) for tool, arguments in asked] == before
    assert offers(before[4]).keys() == {"polymarket", "east", "west"}
    assert "kalshi" not in notes(before[4])


def test_an_event_of_props_does_not_make_its_game_doubtful(desk, hold):
    slug, title = f"{SLUG}-player-props", "Celtics vs. Lakers - Player Props"
    prop = polymarket_market(slug, "Ada Quill: Points O/U 24.5", sportsMarketType="points")
    hold(at_books(), at_polymarket(), at_polymarket(slug, title, prop))

    assert "polymarket" in offers(desk.call("get_board", event_id=BOOKS))


@pytest.mark.parametrize(
    "entry",
    [
        '"Los Angeles Lakers" = ["Golds"]',
        '"los angeles lakers" = ["Golds"]',
        'Lakers = ["Golds"]',
        'Golds = ["Los Angeles Lakers"]',
    ],
)
def test_a_users_name_joins_the_shipped_team_however_that_is_written(
    desk, hold, table, home, entry
):
    table("Golds", AWAY)
    hold(at_books(), at_polymarket())

    (home / "teams.toml").write_text(f"[teams.basketball_nba]\n{entry}\n")

    assert list(map(len, games(desk))) == [3]


def test_a_backup_links_by_the_users_names(hold, table, home, context, clock, tmp_path):
    table("Golds", AWAY)
    hold(at_books())
    (home / "teams.toml").write_text('[teams.basketball_nba]\nLakers = ["Golds"]\n')

    back_up(context, tmp_path / "copy")

    with Desk(tmp_path / "copy", clock=clock) as copy:
        assert list(map(len, games(copy))) == [2]
