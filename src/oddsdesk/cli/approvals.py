"""Implements `oddsdesk approve`, `deny`, `withdraw` and `approver`, which only people run."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli.options import JsonFlag, Namespace
from oddsdesk.cli.output import open_context, print_done, say, stop_signal
from oddsdesk.model.refusal import Refusal

if TYPE_CHECKING:
    from oddsdesk.services.gate.approvers import Credentials
    from oddsdesk.services.gate.decisions import Decision

app = typer.Typer(help="The people who may approve boosts.", no_args_is_help=True)

ApproverName = Annotated[str, typer.Argument(help="The approver's name.")]
As = Annotated[
    str | None,
    typer.Option("--as", metavar="NAME", help="Which approver you are, if there are several."),
]
StdinFlag = Annotated[
    bool,
    typer.Option(
        "--passphrase-stdin", help="Read passphrases a line each: yours, then any new one."
    ),
]
TelegramId = Annotated[
    int | None, typer.Option(min=0, max=2**52, help="Their Telegram user id; 0 for none.")
]


def decision_command(decision: "Decision") -> Callable[..., None]:
    def command(
        proposal_id: Annotated[
            str, typer.Argument(help="As `oddsdesk call list_proposals` shows it.")
        ],
        name: As = None,
        from_stdin: StdinFlag = False,
        as_json: JsonFlag = False,
    ) -> None:
        from oddsdesk.services.gate.decisions import decide_at_terminal

        with open_context(as_json) as context:
            credentials = _credentials(name, from_stdin)
            row = decide_at_terminal(
                context,
                decision,
                proposal_id,
                credentials,
                lambda text: say(f"{text}\n", stderr=as_json),
            )
        lines = [f"{row['proposal_id']} is {row['status']}."]
        lines += (f"WARNING: {caveat['text']}" for caveat in row["caveats"])
        print_done(row, as_json, "\n".join(lines))

    return command


def gate() -> None:
    """Deliver boosts and take Telegram approvals until stopped. A running server does this too."""
    from oddsdesk.services.gate.worker import gate_jobs
    from oddsdesk.services.worker import run_jobs

    stop = stop_signal()
    with open_context(as_json=False) as context:
        say(f"Serving the gate of {context.home}. Ctrl-C stops it.", stderr=True)
        expiry, *others = gate_jobs(context)
        run_jobs(context, expiry, others, stop)


@app.command()
def add(
    name: ApproverName,
    sponsor: As = None,
    telegram_id: TelegramId = None,
    from_stdin: StdinFlag = False,
    namespace: Namespace = "local",
    as_json: JsonFlag = False,
) -> None:
    """Add an approver. After the first, this takes an existing one's passphrase."""
    from oddsdesk.services.gate.approvers import add_approver

    with open_context(as_json, namespace) as context:
        row = add_approver(
            context,
            name,
            telegram_id or None,
            _credentials(sponsor, from_stdin),
            _new(name, from_stdin),
        )
    print_done(row, as_json, f"{row['name']} can now approve boosts.")


@app.command()
def update(
    name: ApproverName,
    telegram_id: TelegramId = None,
    new_passphrase: Annotated[
        bool, typer.Option("--new-passphrase", help="Ask for a new one.")
    ] = False,
    from_stdin: StdinFlag = False,
    namespace: Namespace = "local",
    as_json: JsonFlag = False,
) -> None:
    """Change your own Telegram id or passphrase."""
    from oddsdesk.services.gate.approvers import update_approver

    if telegram_id is None and not new_passphrase:
        raise typer.BadParameter("pass --telegram-id or --new-passphrase")
    with open_context(as_json, namespace) as context:
        ask = _new(name, from_stdin) if new_passphrase else None
        row = update_approver(context, _credentials(name, from_stdin), telegram_id, ask)
    print_done(row, as_json, f"{row['name']} is updated.")


@app.command()
def remove(
    name: ApproverName,
    sponsor: As = None,
    from_stdin: StdinFlag = False,
    namespace: Namespace = "local",
    as_json: JsonFlag = False,
) -> None:
    """Remove an approver. This takes an approver's passphrase, and the last one stays."""
    from oddsdesk.services.gate.approvers import remove_approver

    with open_context(as_json, namespace) as context:
        remove_approver(context, name, _credentials(sponsor, from_stdin))
    print_done({"name": name}, as_json, f"{name} can no longer approve boosts.")


@app.command("list")
def list_all(namespace: Namespace = "local", as_json: JsonFlag = False) -> None:
    """Show the approvers."""
    from oddsdesk.services.gate.approvers import list_approvers

    with open_context(as_json, namespace) as context:
        rows = list_approvers(context)
    print_done(rows, as_json, None if rows else "There is none. Run `oddsdesk approver add NAME`.")


def _credentials(name: str | None, from_stdin: bool) -> "Credentials":
    from oddsdesk.services.gate.approvers import Credentials

    return Credentials(
        name, lambda known: _passphrase(f"Passphrase of {known}", from_stdin, twice=False)
    )


def _new(name: str, from_stdin: bool) -> Callable[[], str]:
    return lambda: _passphrase(f"New passphrase for {name}", from_stdin, twice=True)


def _passphrase(question: str, from_stdin: bool, *, twice: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        raise Refusal(
            "unauthenticated",
            "A passphrase is asked for on a terminal, or read with --passphrase-stdin.",
        )
    try:
        return str(typer.prompt(question, hide_input=True, confirmation_prompt=twice, err=True))
    except typer.Abort:
        raise Refusal("unauthenticated", "No passphrase was given, so nothing was done.") from None
