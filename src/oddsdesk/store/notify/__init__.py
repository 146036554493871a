"""Stores messages that wait to be delivered."""
