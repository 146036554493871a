"""Reads what people type into forms, and puts each fault beside its field."""

import re
from collections.abc import Mapping
from email.parser import BytesParser
from email.policy import HTTP
from typing import NamedTuple
from urllib.parse import parse_qsl

AMOUNTS = ("stake", "size", "min_volume")

_AMOUNT = re.compile(r"\$?\s*((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)")
_FAULTS = re.compile(r"Bad arguments \((.*)\)\. The arguments are: .*", re.DOTALL)
_MOST_PARTS = 20


class Form(NamedTuple):
    fields: Mapping[str, str]
    file: bytes = b""

    def given(self, *names: str) -> dict[str, str]:
        return {name: self.fields[name] for name in names if self.fields.get(name)}


def read_form(content_type: str, body: bytes) -> Form:
    if not content_type.startswith("multipart/form-data"):
        return Form(dict(parse_qsl(body.decode(errors="replace"))))
    if body.lower().count(b"content-type:") + body.count(b"form-data") > _MOST_PARTS:
        return Form({})
    head = f"content-type: {content_type}\r\n\r\n".encode(errors="replace")
    fields, file = {}, b""
    for part in BytesParser(policy=HTTP).parsebytes(head + body).iter_parts():
        content = part.get_payload(decode=True)
        if isinstance(content, bytes) and part.get_filename() is not None:
            file = content
        elif isinstance(content, bytes):
            name = part.get_param("name", header="content-disposition")
            fields[str(name)] = content.decode(errors="replace")
    return Form(fields, file)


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
