"""The scans, which answer one question across a whole slate of games."""
