"""Gathers each page's data from the operations, and carries out its forms."""
