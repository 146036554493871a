"""How prices moved."""
