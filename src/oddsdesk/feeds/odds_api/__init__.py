"""Reads version 4 of The Odds API, from saved responses and from the live service."""
