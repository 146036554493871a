"""Recorded order books: journals, tape files, their index, and simulations run on them."""
