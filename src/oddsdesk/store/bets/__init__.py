"""Keeps each namespace's own bets."""
