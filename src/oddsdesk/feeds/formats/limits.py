"""Sets the limits on what is imported. Sizes are after decompression."""

MIB = 1024 * 1024

MAX_CAPTURE_BYTES = 64 * MIB
"""The largest size of one response, or one line of a series or a table."""
MAX_SERIES_BYTES = 8192 * MIB
MAX_TABLE_BYTES = 2048 * MIB
MAX_EMPTY_ROWS = 1_048_576
"""A spreadsheet may save all of its rows, and has this many."""
MAX_SERIES_LINES = 1_000_000
MAX_NESTING = 32
MAX_NAME_LENGTH = 200
WITHOUT_NUL = r"^[^\0]*$"
"""A pattern for text that gets its own column, where PostgreSQL cannot store a NUL."""

TOO_LARGE = f"is over the limit of {MAX_CAPTURE_BYTES // MIB} MiB for one response"
TABLE_TOO_LARGE = f"is over the limit of {MAX_TABLE_BYTES // MIB:,} MiB for one table"
TOO_LONG = (
    f"is over the limit of {MAX_SERIES_LINES:,} lines or {MAX_SERIES_BYTES // MIB:,} MiB "
    "for a series"
)
