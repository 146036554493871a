"""Gives a tour of the desk on made-up data."""
