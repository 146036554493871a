"""A tour of the desk on made-up data."""
