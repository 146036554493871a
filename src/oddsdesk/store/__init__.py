"""Stores the desk's data in a database and in raw capture files."""
