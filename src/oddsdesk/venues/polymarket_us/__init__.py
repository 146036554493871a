"""Polymarket US, an exchange apart from the international Polymarket, with its own books."""
