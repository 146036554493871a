"""`python -m scripts.bundle [FOLDER]` builds an MCP bundle, which a host installs with one click.

It holds the source and no dependency: the host's `uv` fetches those for its own platform.
"""

import json
import sys
import tomllib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from oddsdesk.model.version import VERSION
from oddsdesk.operations.visibility import visible

ROOT = Path(__file__).resolve().parents[1]


def manifest() -> dict[str, object]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    tools = visible("local", (), read_only=False).values()
    return {
        "manifest_version": "0.4",
        "version": VERSION,
        **{name: project[name] for name in ("name", "description", "keywords", "license")},
        "author": {"name": "The oddsdesk project"},
        "server": {
            "type": "uv",
            "entry_point": "src/oddsdesk/__main__.py",
            "mcp_config": {
                "command": "uv",
                "args": ["run", "--directory", "${__dirname}", "oddsdesk", "serve"],
                "env": {"ODDSDESK_ODDS_API_KEY": "${user_config.odds_api_key}"},
            },
        },
        "user_config": {
            "odds_api_key": {
                "type": "string",
                "title": "The Odds API key",
                "description": "For live sportsbook odds. Kalshi and Polymarket need no key.",
                "sensitive": True,
                "required": False,
                "default": "",
            }
        },
        "tools": [{"name": tool.name, "description": tool.description} for tool in tools],
        "compatibility": {"runtimes": {"python": project["requires-python"]}},
    }


def build(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    source = [p for p in (ROOT / "src").rglob("*") if p.is_file() and p.suffix != ".pyc"]
    with ZipFile(path := folder / f"oddsdesk-{VERSION}.mcpb", "w", ZIP_DEFLATED) as bundle:
        bundle.writestr("manifest.json", json.dumps(manifest(), indent=2))
        for file in [
            ROOT / "pyproject.toml",
            ROOT / "README.md",
            ROOT / "LICENSE",
            *sorted(source),
        ]:
            bundle.write(file, file.relative_to(ROOT))
    return path


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
