"""Connects to Kalshi through its public REST API."""
