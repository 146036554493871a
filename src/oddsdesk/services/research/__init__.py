"""Answers questions about history: SQL over flat tables, and backtests of the edge rule."""
