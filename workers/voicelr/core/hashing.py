"""The hash that names a file, alike on the client and on the server."""

import hashlib
import io
from typing import BinaryIO, cast


def sha256_of(file: BinaryIO) -> str:
    """The hash of a whole seekable stream, which is left at its start."""
    file.seek(0)
    digest = hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()
    file.seek(0)
    return digest
