"""Joins the best bid, and offers whatever it gets two cents higher. It shows the API, no edge."""

from oddsdesk import Strategy


class RestAndExit(Strategy):
    def on_book(self, book):
        is_idle = not self.position(book.market_id) and not self.open_orders(book.market_id)
        if is_idle and book.bid is not None and book.bid < 0.95:
            sent = self.buy(book.market_id, size=10, price=book.bid, time_in_force="gtc")
            self.call_at(self.now + 60_000, lambda: self.cancel(sent))

    def on_fill(self, fill):
        if fill.side == "buy":
            self.sell(fill.market_id, size=fill.size, price=fill.price + 0.02, time_in_force="gtc")
