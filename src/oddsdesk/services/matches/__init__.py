"""Finds the same question at another venue, for one market or for the whole catalogue."""
