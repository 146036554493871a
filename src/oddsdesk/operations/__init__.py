"""The table of operations, and the one pipeline that runs them."""
