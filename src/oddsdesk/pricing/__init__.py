"""Pure arithmetic on odds: formats, de-vig, screening, consensus and settlement."""
