"""The Odds API, version 4: saved responses and the live service."""
