"""Keeps alerts, and the log of what they have fired."""
