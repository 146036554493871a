"""Stores objects in an S3 bucket, with the endpoint and credentials of the `AWS_*` variables."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store

from oddsdesk.model.refusal import Refusal
from oddsdesk.store.core.objects import checked


class BucketObjects:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        with _refusing():
            self._store = S3Store.from_url(
                self._url,
                # Some calls are made under the write lock, so they must give up soon.
                client_options={
                    "connect_timeout": "5s",
                    "read_timeout": "15s",
                    "timeout": "10m",
                    "allow_http": True,  # Only where the operator's endpoint says http://.
                },
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
            )

    def put(self, key: str, content: bytes | Path) -> None:
        with _refusing():
            self._store.put(checked(key), content)

    def get(self, key: str) -> bytes | None:
        with _refusing():
            try:
                return bytes(self._store.get(checked(key)).bytes())
            except FileNotFoundError as error:
                if _code_of(error) == "NoSuchBucket":
                    raise
                return None

    def has(self, key: str) -> bool:
        with _refusing():
            try:
                self._store.head(checked(key))
            except FileNotFoundError:
                return False
        return True

    def list(self, folder: str = "") -> Iterator[str]:
        with _refusing():
            for page in self._store.list(checked(folder) if folder else None, chunk_size=1000):
                yield from (each["path"] for each in page)

    def delete(self, *keys: str) -> None:
        with _refusing():
            self._store.delete([checked(key) for key in keys])

    def address(self, key: str = "") -> str:
        return f"{self._url}/{key}"


def _code_of(error: Exception) -> str | None:
    found = re.search(r"<Code>(\w{1,60})</Code>", str(error))
    return found[1] if found else None


@contextmanager
def _refusing() -> Iterator[None]:
    """Turn a bucket's error into a refusal with only its code, as its text can quote a token."""
    try:
        yield
    except (BaseError, OSError) as error:
        is_denied = isinstance(error, PermissionDeniedError | UnauthenticatedError)
        cause = _code_of(error) or ("access denied" if is_denied else "no usable answer")
        raise Refusal(
            "upstream_unavailable",
            f"The object store failed ({cause}). Check object_store_url and the AWS_* variables.",
        ) from None
