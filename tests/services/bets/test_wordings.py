"""A bet's text, in each book's wording, against a game that is held."""

import pytest

from tests.support.bets import AWAY, HOME, bets, log, played, priced, some
from tests.support.clock import at
from tests.support.payloads import load

GAME = "Valley Foxes at Harbour Gulls"
WORDINGS = {
    "HAR Gulls Moneyline VAL Foxes @ HAR Gulls": ("h2h", HOME, None, "win"),
    f"Valley Foxes Money Line {GAME}": ("h2h", AWAY, None, "loss"),
    "HAR Gulls -1.5 Run Line VAL Foxes @ HAR Gulls": ("spreads", HOME, -1.5, "win"),
    f"Valley Foxes 12 Spread {GAME}": ("spreads", AWAY, 12, "win"),
    "Valley +7 Spread Valley at Harbour": ("spreads", AWAY, 7, "push"),
    "Harbour \N{MINUS SIGN}6.75 Alternate Spread Valley @ Harbour": (
        "spreads",
        HOME,
        -6.75,
        "half_win",
    ),
    "Over 7.5 Alternate Total Runs VAL Foxes @ HAR Gulls": ("totals", "Over", 7.5, "win"),
    f"Under 155.5 Total Points {GAME} (Neutral Venue)": ("totals", "Under", 155.5, "win"),
    "Under 41.25 Totals Valley at Harbour": ("totals", "Under", 41.25, "half_win"),
    "Under 40.5 Total Match Points Valley (I Marsh) @ Harbour (O Reed)": (
        "totals",
        "Under",
        40.5,
        "loss",
    ),
    "Foxes @ Gulls: o40.5": ("totals", "Over", 40.5, "win"),
    "Gulls -7": ("spreads", HOME, -7, "push"),
    "Gulls ML": ("h2h", HOME, None, "win"),
    f"Harbour Gulls Draw No Bet {GAME}": ("spreads", HOME, 0, "win"),
    # Look-alikes, which the final score must not settle as the whole game.
    f"Over 20.5 1st Half Totals {GAME}": ("totals_h1", "Over", 20.5, "open"),
    f"Valley Foxes 1.5 1st Half Spread {GAME}": ("spreads_h1", AWAY, 1.5, "open"),
    f"Harbour Gulls First Quarter Money Line {GAME}": ("h2h_q1", HOME, None, "open"),
    f"Harbour Gulls Moneyline - 2nd Half {GAME}": ("h2h_h2", HOME, None, "open"),
    f"Over 2.5 Total Runs - 1st 3 Innings {GAME}": ("totals_1st_3_innings", "Over", 2.5, "open"),
    "Under 25.5 HAR Gulls Total Runs VAL Foxes @ HAR Gulls": ("team_totals", "Under", 25.5, "win"),
    f"Over 15.5 Ivo Marsh Total Points {GAME}": ("player_points", "Over", 15.5, "open"),
    f"Ivo Marsh Over 15.5 Points {GAME}": ("player_points", "Over", 15.5, "open"),
}
UNKNOWN = [
    f"Ivo Marsh Anytime TD Scorer {GAME}",
    f"Over 9.5 Total Corners {GAME}",
    f"Over 3.5 Total Field Goals {GAME}",
    f"Harbour Gulls To Win Either Half {GAME}",
    f"Harbour Gulls -1.5 Corners Handicap {GAME}",
    f"Harbour Gulls Moneyline (Regulation Time) {GAME}",
    f"Harbour Gulls Race To 10 Points Winner {GAME}",
    f"Over 40.5 Total Points Odd Innings {GAME}",
]


def sheet(desk, folder, texts, placed=None, **more):
    path = folder / "bets.csv"
    rows = (
        f'{n},{placed or at(-120 + n)},"{text}",2.0,10,{",".join(more.values())}'
        for n, text in enumerate(texts)
    )
    path.write_text("\n".join([f"id,date,bet,odds,stake,{','.join(more)}", *rows]))
    assert desk.import_file(path)["data"]["refused_rows"] == []
    return bets(desk)


@pytest.fixture(autouse=True)
def _later(clock):
    clock.set(at(20_000))


def test_each_wording_gives_its_market_side_line_and_result(desk, tmp_path):
    event_id = played(desk, tmp_path)

    rows = sheet(desk, tmp_path, WORDINGS)

    read = [some(row, "market_type", "outcome", "line", "status") for row in rows]
    assert dict(zip(WORDINGS, read, strict=True)) == WORDINGS
    assert {row["event_id"] for row in rows} == {event_id}


def test_a_word_that_is_not_understood_keeps_a_bet_from_the_whole_games_market(desk, tmp_path):
    event_id = played(desk, tmp_path)

    rows = sheet(desk, tmp_path, UNKNOWN)

    read = [some(row, "event_id", "status", "clv_pct") for row in rows]
    assert dict(zip(UNKNOWN, read, strict=True)) == dict.fromkeys(UNKNOWN, (event_id, "open", None))


def test_real_teams_are_known_by_code_city_and_nickname(desk, tmp_path):
    played(desk, tmp_path, home="New York Jets", away="San Francisco 49ers")
    played(desk, tmp_path, home="New York Giants", away="Los Angeles Rams", key="other")
    texts = [
        "SF 49ers +3.5 Spread SF 49ers @ NY Jets",
        "San Francisco 49ers 3.5 Spread San Francisco 49ers at New York Jets",
        "New York -3.5 Spread San Francisco at New York",
        "NYG ML LAR @ NYG",
        "New York ML",
    ]

    assert [
        some(row, "outcome", "line", "clv_missing") for row in sheet(desk, tmp_path, texts)
    ] == [
        ("San Francisco 49ers", 3.5, None),
        ("San Francisco 49ers", 3.5, None),
        ("New York Jets", -3.5, None),
        ("New York Giants", None, None),
        ("New York", None, "no_game"),
    ]


@pytest.mark.parametrize(
    ("ending", "placed", "settled", "expected"),
    [
        ("", -1500, None, 0),
        ("", -1400, None, "several_games"),  # In play, or early for the next day's?
        ("", -1400, -1250, 0),
        ("", -100, None, "several_games"),
        ("", -100, 500, 2),
        (" - Game 1", -100, None, 1),
        (" - Game 2", -100, None, 2),
        ("", -9000, None, "no_game"),
    ],
)
def test_a_series_is_told_apart_by_time_or_the_bet_stays_untied(
    desk, tmp_path, ending, placed, settled, expected
):
    starts = (-1440, 0, 300)
    ids = [played(desk, tmp_path, minutes=m, sport="baseball_mlb", key=f"g{m}") for m in starts]
    more = {"result": "won", "settled": at(settled)} if settled else {}

    (row,) = sheet(desk, tmp_path, [f"Gulls ML {GAME}{ending}"], at(placed), **more)

    assert (row["event_id"] or row["clv_missing"]) == dict(enumerate(ids)).get(expected, expected)


def test_a_bet_that_cannot_be_tied_counts_and_is_tied_when_its_odds_arrive(desk, tmp_path):
    log(desk, game=GAME, outcome="Gulls", odds=1.8, stake=50, placed_at=at(-60), status="win")
    before = desk.call("get_bets")

    load(desk, tmp_path, {at(-5): priced(starts=at(0))})

    assert before["meta"]["summary"]["profit"] == 40
    assert [some(it, "reason", "count") for it in before["missing"]] == [("no_game", 1)]
    assert bets(desk)[0]["clv_pct"] > 0
