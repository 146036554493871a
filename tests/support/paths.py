from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PRIVATE_DATA = ROOT.parent / "shared" / "data"
SPORTSBOOKS = PRIVATE_DATA / "sportsbooks"
