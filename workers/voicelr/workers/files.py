"""Files under their SHA-256: what clients upload, and what jobs give them to download."""

import io
import re
from typing import BinaryIO

from voicelr.core.errors import DamagedError, InvalidError, NotFoundError
from voicelr.core.hashing import sha256_of
from voicelr.workers.stores.store import Store


def folder_of(sha256: str) -> str:
    """The folder of a file and of all that is derived from it alone."""
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        raise InvalidError(f"'{sha256}' is not a SHA-256: 64 hexadecimal digits in lower case.")
    return f"files/{sha256}/"


class Files:
    def __init__(self, store: Store) -> None:
        self._store = store

    def exists(self, sha256: str) -> bool:
        return self._store.exists(folder_of(sha256) + "content")

    def add(self, content: BinaryIO | bytes, expected: str = "") -> str:
        """Store a file and return its hash."""
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        sha256 = sha256_of(file)
        if expected and sha256 != expected:
            raise InvalidError(f"The file's SHA-256 is {sha256}, not {expected}. Did it change while it was sent?")
        self._store.put(folder_of(sha256) + "content", file)
        return sha256

    def open(self, sha256: str) -> BinaryIO:
        """The file, checked against its hash."""
        try:
            file = self._store.open(folder_of(sha256) + "content")
        except NotFoundError:
            raise NotFoundError(f"There is no file {sha256}. Upload it first.", "FILE_NOT_FOUND") from None
        if sha256_of(file) != sha256:
            file.close()
            raise DamagedError(f"The stored file {sha256} is damaged. Upload it again.", "ORIGINAL_DAMAGED")
        return file

    def read(self, sha256: str) -> bytes:
        with self.open(sha256) as file:
            return file.read()
