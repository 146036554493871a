"""Made-up events with several markets, in Kalshi's shape."""

from tests.support import kalshi as k


def listing(ticker, title, prices, *, exclusive=False, size=1000, **fields):
    """`prices` maps each market's label to its bid and ask in cents."""
    sizes = dict.fromkeys(("yes_bid_size_fp", "yes_ask_size_fp"), f"{size}.00")
    markets = [
        k.market(f"{ticker}-M{n}", label, f"{bid / 100:.4f}", f"{ask / 100:.4f}", **sizes | fields)
        for n, (label, (bid, ask)) in enumerate(prices.items())
    ]
    event = k.event(ticker, title, mutually_exclusive=exclusive) | {"markets": markets}
    return {"events": [event], "series": [k.series(event["series_ticker"], category="Weather")]}


def serve(kalshi, listed):
    """Put a listing on the stand-in, with a book of one level for each market."""
    (event,) = listed["events"]
    kalshi.add(
        {name: value for name, value in event.items() if name != "markets"}, *event["markets"]
    )
    for each in event["markets"]:
        no_bid = f"{1 - float(each['yes_ask_dollars']):.4f}"
        size = each["yes_bid_size_fp"]
        kalshi.books[each["ticker"]] = [(each["yes_bid_dollars"], size)], [(no_bid, size)]
