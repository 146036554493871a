"""Pure rules about spoken words: what a phrase is, who said it, and how a venue counts it."""
