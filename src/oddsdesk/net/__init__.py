"""Makes outgoing HTTP and WebSocket connections, with limits, retries and redaction."""
