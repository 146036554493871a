"""Implements `oddsdesk demo`."""

import json
from typing import TYPE_CHECKING, Any

from oddsdesk.cli.arbs import print_arbs
from oddsdesk.cli.board import print_board
from oddsdesk.cli.edges import print_edges
from oddsdesk.cli.moves import print_moves
from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import print_answer, print_json, print_refusal, refusals_exit, say
from oddsdesk.cli.price import print_price

if TYPE_CHECKING:
    from oddsdesk.cli.demo.tour import TourStep

_PRINTERS = {
    "find_edges": print_edges,
    "find_arbitrage": print_arbs,
    "find_moves": print_moves,
    "price_bet": print_price,
    "get_board": print_board,
}


def demo(as_json: JsonFlag = False) -> None:
    """Take a tour on made-up data, through a real MCP client. Your own home is not touched."""
    import anyio

    from oddsdesk.cli.demo.data import LABEL, demo_home
    from oddsdesk.cli.demo.tour import take_tour

    with refusals_exit(as_json), demo_home() as home:
        steps = anyio.run(take_tour, home)
    if as_json:
        print_json({"ok": True, "data": steps, "meta": {"demo": LABEL}})
        return
    say(f"{LABEL} Each `>` is a call from a real MCP client to `oddsdesk serve`.")
    for number, step in enumerate(steps, start=1):
        say(f"\n{number}. {step['question']}")
        _print_step(step)
    say("\nNext: `oddsdesk install CLIENT --demo` gives your own agent this data.")
    say("For real prices: `oddsdesk search WORDS`, `import FILE` or `config set odds_api_key`.")


def _print_step(step: "TourStep") -> None:
    from oddsdesk.services.display import Display

    if "command" in step:
        say(f"$ {step['command']}\n\n{step['output']}")
        return
    arguments = " ".join(
        f"{name}={json.dumps(value) if isinstance(value, list) else value}"
        for name, value in step["arguments"].items()
    )
    say(f"> {step['tool']} {arguments}\n")
    answer = step["answer"]
    if not answer["ok"]:
        print_refusal(answer, stderr=False)
    elif printer := _PRINTERS.get(step["tool"]):
        printer(answer, Display())
    elif step["shown"]:
        print_answer(answer | {"data": _only(step["shown"], answer["data"])})
    else:
        print_answer(answer)


def _only(names: list[str], data: Any) -> Any:
    if isinstance(data, list):
        return [_only(names, row) for row in data]
    inner: dict[str, list[str]] = {}
    for outer, _, rest in (name.partition(".") for name in names):
        inner.setdefault(outer, []).extend(filter(None, [rest]))
    return {name: _only(rest, data[name]) if rest else data[name] for name, rest in inner.items()}
