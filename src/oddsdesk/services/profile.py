"""Gives a service the caller's profile. The gate may not import this module."""

from oddsdesk.model.profile import Profile
from oddsdesk.services.context import Context


def read_profile(context: Context) -> Profile:
    """Return the profile of the caller's namespace, which is empty until one is set.

    It opens a transaction, so call it before or after your own.
    """
    with context.store.read() as db:
        return db.profiles.get()
