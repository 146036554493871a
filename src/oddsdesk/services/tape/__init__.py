"""Recorded order books: writing tape files, and reading them back."""
