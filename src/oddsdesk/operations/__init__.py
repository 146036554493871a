"""Declares the operations, and the one pipeline that runs them."""
