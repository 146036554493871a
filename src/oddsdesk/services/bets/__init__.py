"""Keeps a user's bets and trades, grades them, and values what is open."""
