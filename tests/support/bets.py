"""A made-up game with closing prices and a score, and ways to bet on it."""

from tests.support.clock import at
from tests.support.payloads import game, load, market

HOME, AWAY, NFL = "Harbour Gulls", "Valley Foxes", "americanfootball_nfl"


def priced(home=HOME, away=AWAY, *, winner=(1.6, 2.4), spread=-3.5, total=43.5, **details):
    """Two books make the home side a 60% chance, and each side of a line an even one."""
    markets = [
        market("h2h", (home, winner[0]), (away, winner[1])),
        market("spreads", (home, 1.91, spread), (away, 1.91, -spread)),
        market("totals", ("Over", 1.91, total), ("Under", 1.91, total)),
    ]
    books = dict.fromkeys(("north", "south"), markets)
    return game(books, home=home, away=away, **{"sport": NFL} | details)


def scored(listed, home, away):
    names = listed["home_team"], listed["away_team"]
    scores = [{"name": name, "score": str(n)} for name, n in zip(names, (home, away), strict=True)]
    own = {name: value for name, value in listed.items() if name != "bookmakers"}
    return own | {"completed": True, "scores": scores, "last_update": None}


def played(desk, folder, score=(24, 17), minutes=0, **details):
    """Imports a game's close and its score, and returns its id."""
    listed = priced(starts=at(minutes), **details)
    return load(desk, folder, {at(minutes - 5): listed, at(minutes + 200): scored(listed, *score)})


def log(desk, **arguments):
    answer = desk.call("log_bet", **arguments)
    assert answer["ok"], answer
    return answer["data"]


def bets(desk, **arguments):
    """Returns the ledger's rows, with the earliest first."""
    answer = desk.call("get_bets", limit=100, **arguments)
    assert answer["ok"], answer
    return answer["data"][::-1]


def summary(desk, **arguments):
    return desk.call("get_bets", **arguments)["meta"]["summary"]


def some(row, *names):
    return tuple(row.get(name) for name in names)
