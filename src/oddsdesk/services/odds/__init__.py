"""Catalogue, prices, consensus and outliers."""
