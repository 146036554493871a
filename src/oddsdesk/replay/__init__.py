"""Builds tapes, replays them to a strategy and scores its orders, with no I/O."""
