"""Serves the prediction venues' markets: search, context, books, history and trades."""
