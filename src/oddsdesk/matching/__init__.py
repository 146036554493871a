"""Decides which games are one game, and which contracts ask one question, by pure rules."""
