"""Looking after a home: diagnosis, backup and retention."""
