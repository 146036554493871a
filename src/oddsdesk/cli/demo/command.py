"""`oddsdesk demo`."""

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import print_answer, print_json, print_refusal, refusals_exit, say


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
    say(f"{LABEL} Each step is a tool call from an MCP client to `oddsdesk serve`.")
    for number, step in enumerate(steps, start=1):
        arguments = " ".join(f"{name}={value}" for name, value in step["arguments"].items())
        say(f"\n{number}. {step['question']}\n> {step['tool']} {arguments}\n")
        answer = step["answer"]
        print_answer(answer) if answer["ok"] else print_refusal(answer, stderr=False)
    say("\nNext: `oddsdesk install CLIENT --demo` gives your own agent this data.")
    say("For real prices: `oddsdesk import FILE`, or `oddsdesk config set odds_api_key`.")
