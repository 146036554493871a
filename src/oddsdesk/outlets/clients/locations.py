"""Locates the file in which each MCP client keeps the servers that it offers in every project."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class McpClient:
    name: str
    file: Path
    # The folder that the client makes on its first start.
    folder: Path
    section: str = "mcpServers"
    names_transport: bool = False


def known_clients(platform: str, user_home: Path, environ: Mapping[str, str]) -> list[McpClient]:
    """Return every supported client's paths. `platform` is spelt as in `sys.platform`."""

    def folder(variable: str, default: Path) -> Path:
        named = environ.get(variable)
        return Path(named).expanduser().absolute() if named else default

    if platform == "win32":
        config = folder("APPDATA", user_home / "AppData/Roaming")
        # An MSIX install reads a private copy of the roaming folder, and ignores the shared one.
        packages = folder("LOCALAPPDATA", user_home / "AppData/Local") / "Packages"
        desktop = min(
            packages.glob("Claude_*/LocalCache/Roaming/Claude"), default=config / "Claude"
        )
    elif platform == "darwin":
        config = user_home / "Library/Application Support"
        desktop = config / "Claude"
    else:
        config = folder("XDG_CONFIG_HOME", user_home / ".config")
        desktop = config / "Claude"
    codex = folder("CODEX_HOME", user_home / ".codex")
    return [
        McpClient(
            "claude-code",
            folder("CLAUDE_CONFIG_DIR", user_home) / ".claude.json",
            folder("CLAUDE_CONFIG_DIR", user_home / ".claude"),
            names_transport=True,
        ),
        McpClient("claude-desktop", desktop / "claude_desktop_config.json", desktop),
        McpClient("cursor", user_home / ".cursor/mcp.json", user_home / ".cursor"),
        McpClient("codex", codex / "config.toml", codex, "mcp_servers"),
        McpClient(
            "vscode",
            config / "Code/User/mcp.json",
            config / "Code",
            "servers",
            names_transport=True,
        ),
    ]


def is_present(client: McpClient) -> bool:
    return client.folder.is_dir() or client.file.exists()
