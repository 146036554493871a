"""Implements `oddsdesk audit` and `verify`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli.options import JsonFlag, Namespace
from oddsdesk.cli.output import open_context, print_done, refusals_exit
from oddsdesk.cli.render import render

if TYPE_CHECKING:
    from oddsdesk.services.evidence.files import VerifiedEvidence
    from oddsdesk.services.gate.verification import Verified

app = typer.Typer(help="Check or export the gate's audit log.", no_args_is_help=True)

ExpectHead = Annotated[
    str | None,
    typer.Option(metavar="HASH", help="A head noted earlier, which the log must contain."),
]


@app.command("verify")
def verify_in_place(
    expect_head: ExpectHead = None, namespace: Namespace = "local", as_json: JsonFlag = False
) -> None:
    """Check every entry and the signed head, and name the first bad entry."""
    from oddsdesk.services.gate.verification import verify_log

    with open_context(as_json, namespace) as context:
        _print_verified(verify_log(context, expect_head), as_json)


@app.command()
def export(
    out: Annotated[Path | None, typer.Option(help="Default: standard output.")] = None,
    namespace: Namespace = "local",
    as_json: JsonFlag = False,
) -> None:
    """Write the log as JSON Lines, ending in its signed head."""
    from oddsdesk.disk import refusing_unwritable, replacing
    from oddsdesk.services.gate.verification import export_log

    with open_context(as_json, namespace) as context:
        if out is None:
            with open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as stream:
                export_log(context, stream)
            return
        context.require_output_path(out)
        with (
            refusing_unwritable(out),
            replacing(out) as partial,
            partial.open("w", encoding="utf-8") as file,
        ):
            count, head = export_log(context, file)
    data = {"file": str(out), "entries": count, "head": head}
    print_done(data, as_json, f"Wrote {count:,} entries to {out}.\nHead: {head}")


def verify(
    file: Annotated[Path, typer.Argument(help="A receipt, a pack or an exported audit log.")],
    public_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="The desk's, as `audit verify` prints it.")
    ] = None,
    expect_head: ExpectHead = None,
    as_json: JsonFlag = False,
) -> None:
    """Check a receipt, an evidence pack or an exported log offline."""
    from oddsdesk.services.evidence.files import verify_evidence
    from oddsdesk.services.gate.verification import verify_file

    with refusals_exit(as_json):
        if evidence := verify_evidence(file, public_key, expect_head):
            _print_evidence(evidence, as_json)
        else:
            _print_verified(verify_file(file, public_key, expect_head), as_json)


def _print_evidence(found: "VerifiedEvidence", as_json: bool) -> None:
    basis = {
        "text": "It was recomputed from the text in it.",
        "phrase_facts": "The text is closed, so that the words were said rests on the signature.",
        "quotes": "It was recomputed from the quotes in it.",
    }[found["recomputed_from"]]
    heading = f"The {found['kind'].replace('_', ' ')} for {found['event_id']} holds. {basis}"
    key = _key_lines(found["public_key"], found["public_key_checked"])
    print_done(found, as_json, "\n".join([heading, *render(found["answer"]), *key]))


def _key_lines(key: str, is_checked: bool) -> list[str]:
    advice = "Anyone can sign with a key of their own: pass --public-key to check whose it is."
    return [f"Public key: {key}", *([] if is_checked else [advice])]


def _print_verified(found: "Verified", as_json: bool) -> None:
    if found["kind"] == "receipt":
        lines = [
            f"The receipt holds. It is audit entry {found['entries']}, with hash {found['head']}."
        ]
    else:
        lines = [f"The log holds: {found['entries']:,} entries.", f"Head: {found['head']}"]
    if at := found["expected_head_at"]:
        lines.append(f"The expected head is entry {at}.")
    if key := found["public_key"]:
        lines += _key_lines(key, found["public_key_checked"])
    print_done(found, as_json, "\n".join(lines))
