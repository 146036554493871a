"""Reads what people type into forms, and puts each fault beside its field."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request

UPLOAD_ROUTE = "/bets"
MAX_UPLOAD_MIB = 16
UPLOAD_TOO_LARGE = (
    f"An upload may have {MAX_UPLOAD_MIB} MiB at most. `oddsdesk import FILE` takes a larger file."
)

AMOUNTS = ("stake", "size", "min_volume")

_AMOUNT = re.compile(r"\$?\s*((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)")
_FAULTS = re.compile(r"Bad arguments \((.*)\)\. The arguments are: .*", re.DOTALL)
_MOST_FIELDS = 50


class Form(NamedTuple):
    fields: Mapping[str, str]
    file: bytes = b""

    def given(self, *names: str) -> dict[str, str]:
        return {name: self.fields[name] for name in names if self.fields.get(name)}

    def text(self, name: str) -> str:
        """Return a field as it may go to the store, which takes no null character."""
        return self.fields.get(name, "").replace("\0", "")


async def read_form(request: Request) -> Form:
    """Return what was posted. A malformed form is empty, and so is refused for lack of a token."""
    try:
        async with request.form(max_files=1, max_fields=_MOST_FIELDS) as posted:
            file = posted.get("file")
            return Form(
                {name: text for name, text in posted.items() if isinstance(text, str)},
                await file.read() if isinstance(file, UploadFile) else b"",
            )
    except HTTPException:
        return Form({})


def plain_amount(typed: object) -> object:
    """Drop a dollar sign and thousands separators. `5,00` is left as it is, to be refused."""
    found = _AMOUNT.fullmatch(typed.strip()) if isinstance(typed, str) else None
    return found[1].replace(",", "") if found else typed


def faults_in(message: str) -> dict[str, str]:
    """Return a sentence for each argument that a refusal names. One about no field is under ""."""
    found, faults = _FAULTS.fullmatch(message), {}
    for fault in found[1].split("; ") if found else ():
        named = re.fullmatch(r"(\w+)[ \d]*: (.*)", fault, re.DOTALL)
        name, why = named.groups() if named else ("", fault)
        why = re.sub(", unable to parse.*", "", why).replace("Input should", "It must")
        why = why.replace("Field required", "It is needed").replace("valid number", "number")
        faults[name] = f"{why[:1].upper()}{why[1:].rstrip('.')}."
    return faults
