"""Keeps the Parquet files that research reads, and tells what has changed under them."""
