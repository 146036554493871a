"""Replays recorded order books for simulations, strategy files and bundles."""
