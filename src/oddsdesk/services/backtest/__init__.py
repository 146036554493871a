"""Replaying recorded order books: simulations, strategy files and bundles."""
