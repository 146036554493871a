"""Simulations on recorded order books, and bundles that carry them to another desk."""
