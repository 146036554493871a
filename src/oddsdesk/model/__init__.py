"""Defines the values, ids, refusals and settings that every other layer uses."""
