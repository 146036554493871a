"""Values, ids, refusals and settings: the words that every other layer uses."""
