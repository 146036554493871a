"""Compares one game across books and venues, and one question across venues."""
