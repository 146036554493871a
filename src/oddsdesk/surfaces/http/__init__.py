"""The HTTP server, and what guards every route of it."""
