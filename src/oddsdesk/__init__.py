"""A self-hosted odds desk for AI agents."""

from typing import TYPE_CHECKING

from oddsdesk.model.version import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from oddsdesk.pricing.devig import devig
    from oddsdesk.replay.strategy import Strategy
    from oddsdesk.surfaces.python import Desk

__all__ = ["Desk", "Strategy", "__version__", "devig"]


def __getattr__(name: str) -> object:
    # Every command imports this package, and MCP hosts time a server's start.
    if name == "Desk":
        from oddsdesk.surfaces.python import Desk

        return Desk
    if name == "Strategy":
        from oddsdesk.replay.strategy import Strategy

        return Strategy
    if name == "devig":
        from oddsdesk.pricing.devig import devig

        return devig
    raise AttributeError(f"module 'oddsdesk' has no attribute {name!r}")
