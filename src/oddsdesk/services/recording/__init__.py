"""Records the order books of the followed markets."""
