"""Does the pure arithmetic on odds: formats, de-vig, validation, consensus and settlement."""
