"""Telling clients what was said, and that a price moved, without their asking."""
