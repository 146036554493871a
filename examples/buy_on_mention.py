"""Buys Yes as soon as a mention market's phrase has been said often enough."""

from oddsdesk import Strategy


class BuyOnMention(Strategy):
    def on_phrase(self, phrase):
        if phrase.met and phrase.market_id and not self.position(phrase.market_id):
            self.buy(phrase.market_id, size=10, price=0.90)
