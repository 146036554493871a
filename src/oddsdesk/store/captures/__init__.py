"""Stores raw captures and the imports that brought them."""
