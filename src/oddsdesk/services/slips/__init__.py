"""Prices a bet slip: one bet or a parlay, at any lines."""
