"""What comes in: one folder a feed."""
