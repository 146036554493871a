"""Stores recorded order books: journals, tape files, their index, and simulations on them."""
