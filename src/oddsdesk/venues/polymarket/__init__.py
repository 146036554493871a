"""Connects to Polymarket (the international venue) through its Gamma, CLOB and Data APIs."""
