"""Normalises Kalshi's tickers."""

from oddsdesk.model.references import MarketReference

KALSHI = "kalshi"


def reference(ticker: str) -> MarketReference:
    return MarketReference(KALSHI, ticker.upper())
