"""Gathers the profile's page, and carries out its form."""

from oddsdesk.surfaces.web.forms import Form
from oddsdesk.surfaces.web.links import link
from oddsdesk.surfaces.web.page_request import PageRequest, Values

_PROFILE = ("my_sources", "reference", "commissions", "odds_format", "timezone", "stake")


def profile(page_request: PageRequest) -> Values:
    return {"found": page_request.ask("set_profile")}


def change_profile(page_request: PageRequest, form: Form) -> str:
    """Save the whole profile or, from a newcomer's first screen, only what that asks."""
    is_first = form.fields.get("do") == "begin"
    page_request.write("set_profile", **form.given(*_PROFILE), clear=None if is_first else _PROFILE)
    return "/" if is_first else link("/profile", done="saved")
