"""Pure hashing and signing: what lets someone else check that a record is unaltered."""
