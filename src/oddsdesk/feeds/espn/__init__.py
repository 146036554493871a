"""ESPN's scoreboards: schedules, final scores and one book's lines."""
