"""Imports files and responses into the store."""
