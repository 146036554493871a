"""Kalshi, through its public REST API."""
