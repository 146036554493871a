"""The made-up Sunday on which the manual's commands run: what each stand-in lists."""

import csv
from collections import defaultdict

from tests.support import espn as e
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support import polymarket_us as us
from tests.support.games import kalshi_market
from tests.support.paths import ROOT
from tests.support.payloads import game, market
from tests.support.speech import kalshi_mentions

NOW = "2025-11-09T15:00:00Z"
ODDS = ROOT / "examples" / "odds.csv"
FED_CUT = "KXFEDDECISION-25DEC-C25"

_KICKOFF, _MEETING = "2025-11-09T18:00:00Z", "2025-12-10T19:00:00Z"
_CHIEFS, _BILLS = "Kansas City Chiefs", "Buffalo Bills"
_RULES = "Made up. Overtime counts. If the game is tied, postponed or canceled, it resolves 50-50."


def stock(odds_api, espn, kalshi, polymarket, polymarket_us):
    odds_api.games = list(_games_at_the_books())
    prices = e.lines("-155", "+130", -3, 47.5)
    espn.games = [e.Game("401", "football/nfl", _CHIEFS, _BILLS, _KICKOFF, prices, prices)]
    polymarket.now = NOW
    _add_the_game(kalshi, polymarket)
    _add_the_game_in_the_us(polymarket_us)
    _add_the_fed_meeting(kalshi, polymarket)
    _add_the_bitcoin_ladder(kalshi)
    _add_the_briefing(kalshi)


def _games_at_the_books():
    """The last prices in `odds.csv` of each coming game."""
    games = defaultdict(dict)
    for row in csv.DictReader(ODDS.read_text(encoding="utf-8").splitlines()):
        if row["starts_at"] > NOW:
            games[row["home"], row["away"], row["starts_at"]][row["source"].lower()] = row
    for (home, away, starts), rows in games.items():
        books = {book: _markets_of(row) for book, row in rows.items()}
        yield game(
            books, key=home, starts=starts, sport="americanfootball_nfl", home=home, away=away
        )


def _markets_of(row):
    def side(name, odds, *line):
        return name, _decimal(row[f"{odds}_odds"]), *line

    home, away = row["home"], row["away"]
    spread, total = float(row["home_spread"]), float(row["total"])
    return [
        market("h2h", side(home, "home"), side(away, "away")),
        market("spreads", side(home, "home_spread", spread), side(away, "away_spread", -spread)),
        market("totals", side("Over", "over", total), side("Under", "under", total)),
    ]


def _decimal(american):
    return 1 + (int(american) / 100 if int(american) > 0 else -100 / int(american))


def _list_at_kalshi(kalshi, ticker, label, bid, ask, **fields):
    """Return a market whose book has 300 contracts at the best price, and more two cents behind."""

    def bids(best):
        return [(f"{best:.4f}", "300.00"), (f"{best - 0.02:.4f}", "2000.00")]

    kalshi.books[ticker] = k.book(bids(bid), bids(1 - ask))
    usual = {"close_time": _MEETING, "last_price_dollars": f"{ask:.4f}"}
    return kalshi_market(ticker, label, f"{bid:.4f}", f"{ask:.4f}", 300, **usual | fields)


def _list_at_polymarket(polymarket, slug, question, bid, ask, **fields):
    polymarket.books[slug] = [(str(bid), "5000")], [(str(ask), "5000")]
    return p.market(slug, question, bestBid=bid, bestAsk=ask, endDate=_MEETING, **fields)


def _add_the_game(kalshi, polymarket):
    ticker, slug = "KXNFLGAME-25NOV09BUFKC", "nfl-buf-kc-2025-11-09"
    rules = {"rules_primary": _RULES, "volume": 310_000}
    kalshi.add(
        k.event(ticker, "Buffalo at Kansas City"),
        _list_at_kalshi(kalshi, f"{ticker}-KC", "Kansas City", 0.58, 0.59, **rules),
        _list_at_kalshi(kalshi, f"{ticker}-BUF", "Buffalo", 0.40, 0.41, **rules),
    )
    terms = {
        "outcomes": ("Bills", "Chiefs"),
        "sportsMarketType": "moneyline",
        "description": _RULES,
    }
    polymarket.add(
        p.event(slug, "Bills vs. Chiefs", ["Sports"], startTime=_KICKOFF),
        _list_at_polymarket(polymarket, slug, "Bills vs. Chiefs", 0.41, 0.42, **terms),
    )


def _add_the_game_in_the_us(polymarket_us):
    slug, times = "nfl-buf-kc-2025-11-09", {"gameStartTime": _KICKOFF, "endDate": _MEETING}
    chiefs, bills = ({"name": name, "alias": name.split()[-1]} for name in (_CHIEFS, _BILLS))
    sides = ("Chiefs", chiefs), ("Bills", bills)
    winner = us.market(
        f"aec-{slug}", "football_team_full_game_winner", *sides, description=_RULES, **times
    )
    polymarket_us.books[winner["slug"]] = [("0.59", "800")], [("0.60", "800")]
    polymarket_us.add(us.event(slug, (bills, chiefs), startTime=_KICKOFF), winner)


def _add_the_fed_meeting(kalshi, polymarket):
    question = "Will the Fed cut rates by 25 bps in December 2025?"
    rules = "Made up. It resolves to Yes if the Fed cuts rates by 25 bps in December 2025."
    day = {"previous_price_dollars": "0.5600", "volume_24h_fp": "84000.00", "volume": 920_000}
    kalshi.series["KXFEDDECISION"] = k.series(
        "KXFEDDECISION", title="Fed meeting", category="Economics", tags=[]
    )
    kalshi.add(
        k.event("KXFEDDECISION-25DEC", question),
        _list_at_kalshi(kalshi, FED_CUT, "", 0.61, 0.62, rules_primary=rules, **day),
    )
    kalshi.candles[FED_CUT, 60] = [
        k.candle(f"2025-11-09T{hour:02}:00:00Z", f"0.{ask}", f"0.{ask - 1}", f"0.{ask}", 9000)
        for hour, ask in enumerate((56, 56, 55, 59, 60, 61, 63, 62), start=7)
    ]
    terms = {
        "description": f"{rules} If the meeting is canceled, it resolves to No.",
        "volumeNum": 640_000,
        "volume24hr": 51_000,
        "oneDayPriceChange": 0.09,
        "lastTradePrice": 0.67,
    }
    polymarket.add(
        p.event("fed-december", "Fed decision in December", ["Economics"]),
        _list_at_polymarket(polymarket, "fed-cut-december", question, 0.66, 0.67, **terms),
    )


def _add_the_bitcoin_ladder(kalshi):
    ticker = "KXBTCD-25DEC10"
    kalshi.series["KXBTCD"] = k.series("KXBTCD", title="Bitcoin price", category="Crypto", tags=[])
    rungs = [
        _list_at_kalshi(
            kalshi,
            f"{ticker}-T{level}",
            f"Above ${level:,}",
            ask - 0.02,
            ask,
            rules_primary=f"Made up. It resolves to Yes if Bitcoin is above ${level:,}.",
            volume=40_000,
        )
        for level, ask in {90_000: 0.86, 100_000: 0.58, 110_000: 0.25, 120_000: 0.08}.items()
    ]
    kalshi.add(k.event(ticker, "Bitcoin price on Dec 10, 2025?", mutually_exclusive=False), *rungs)


def _add_the_briefing(kalshi):
    asks = {"Ferry": 0.64, "Tide (2+ times)": 0.31, "Lighthouse": 0.12}
    listed = kalshi_mentions(*asks, event="KXHARBOURMENTION-25NOV12")
    kalshi.series["KXHARBOURMENTION"] = k.series(
        "KXHARBOURMENTION", title="Harbour briefing", category="Mentions", tags=[]
    )
    markets = [
        _list_at_kalshi(
            kalshi,
            each["ticker"],
            word,
            ask - 0.03,
            ask,
            close_time="2025-11-13T15:00:00Z",
            **{name: each[name] for name in ("strike_type", "custom_strike", "rules_primary")},
        )
        for each, (word, ask) in zip(listed["markets"], asks.items(), strict=True)
    ]
    kalshi.add(listed["event"], *markets)
