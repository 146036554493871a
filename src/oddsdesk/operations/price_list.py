"""Implements `get_pricing`. It is not among the services because it reads the table."""

from oddsdesk.operations.table import LOCAL_TOOLSETS, OPERATIONS
from oddsdesk.services.account.reports import NoArguments, Pricing, price_list
from oddsdesk.services.answers import Answer
from oddsdesk.services.context import Context


def get_pricing(context: Context, _: NoArguments) -> Answer[Pricing]:
    settings = context.settings
    sold = (each for each in OPERATIONS.values() if each.toolset not in LOCAL_TOOLSETS)
    return Answer(price_list(settings, (each.tariff(settings) for each in sold)), context.clock())
