"""What is kept: the database and the raw captures."""
