"""Stores sportsbook events, odds snapshots and calls to odds feeds."""
