"""Kalshi and Polymarket: search, context, books, history and trades."""
