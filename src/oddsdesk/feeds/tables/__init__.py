"""Reads a table of prices in any usual shape."""
