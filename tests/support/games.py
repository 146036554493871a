"""One made-up game between real teams, as each feed would list it. It starts at `START`."""

from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.payloads import game, market

HOME, AWAY = "Los Angeles Lakers", "Boston Celtics"
GAME = "KXNBAGAME-25MAR09BOSLAL"
SLUG = "nba-bos-lal-2025-03-09"
KALSHI_RULES = (
    "Made up. If the game is postponed for over two days, the market resolves to a fair price."
)
POLYMARKET_RULES = (
    "Made up. If the game is postponed, this market stays open. If it is canceled, it resolves "
    "50-50. The final score counts, including any overtime."
)


def at_books(*markets, home=HOME, away=AWAY, books=("north", "south"), **details):
    """Unless other markets are given, each book makes the home side a 60% chance."""
    usual = [market("h2h", (home, 1.6), (away, 2.4))]
    return game(dict.fromkeys(books, list(markets) or usual), home=home, away=away, **details)


def kalshi_market(ticker, label, bid="0.5900", ask="0.6000", size=1000, **fields):
    sizes = dict.fromkeys(("yes_bid_size_fp", "yes_ask_size_fp"), f"{size}.00")
    return k.market(ticker, label, bid, ask, **{"rules_primary": KALSHI_RULES} | sizes | fields)


def at_kalshi(ticker=GAME, title="Boston at Los Angeles L", *markets):
    usual = [
        kalshi_market(f"{ticker}-LAL", "Los Angeles L"),
        kalshi_market(f"{ticker}-BOS", "Boston", "0.3900", "0.4200"),
    ]
    event = k.event(ticker, title) | {"markets": list(markets) or usual}
    return {"events": [event], "series": [k.series(event["series_ticker"])]}


def polymarket_market(
    slug=SLUG, question="Celtics vs. Lakers", outcomes=("Celtics", "Lakers"), **fields
):
    usual = {"sportsMarketType": "moneyline", "bestBid": 0.39, "bestAsk": 0.41}
    return p.market(slug, question, outcomes, **usual | {"description": POLYMARKET_RULES} | fields)


def at_polymarket(slug=SLUG, title="Celtics vs. Lakers", *markets, starts=None):
    event = p.event(slug, title, ["Sports"], startTime=starts or at(0))
    return [event | {"markets": list(markets) or [polymarket_market(slug)]}]


def offers(board, outcome=0):
    return {offer["source"]: offer for offer in board["data"]["outcomes"][outcome]["offers"]}
