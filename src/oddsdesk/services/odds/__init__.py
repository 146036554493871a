"""Serves the odds catalogue, prices, consensus and outliers."""
