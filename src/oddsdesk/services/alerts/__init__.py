"""Watches for prices, edges, moves, arbitrages and phrases, and tells of each once."""
