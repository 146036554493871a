"""Looks after a home: diagnosis, backup and retention."""
