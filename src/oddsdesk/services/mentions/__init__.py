"""Markets on what is said: transcripts, counts, base rates and the log of detections."""
