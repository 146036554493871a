"""Shows what an answer rests on: receipts, signed packs and provenance."""
