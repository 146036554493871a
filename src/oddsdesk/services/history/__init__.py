"""Reports how prices moved."""
