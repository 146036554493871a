"""HTTP with limits, retries and redaction."""
