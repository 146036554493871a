"""Replays strategy files and runs them forward, from commands or the opt-in tools."""
