"""Reads the JSON and CSV files that feeds are saved in, as people and programs write them."""
