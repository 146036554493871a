"""Reads a table of the user's own prices."""
