"""Stores the venues' catalogue, its search index, and the links to games."""
