import gzip
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PRIVATE_DATA = ROOT.parent / "shared" / "data"
SPORTSBOOKS = PRIVATE_DATA / "sportsbooks"


def everything_stored(home):
    """The bytes of every file in a home, with captures unpacked."""
    files = [path for path in home.rglob("*") if path.is_file()]
    return b"".join(
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in files
    )
