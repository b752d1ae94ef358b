"""A store in a folder."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from voicelr.core.errors import NotFoundError, UnavailableError


class FolderStore:
    """Each object is a file, private to its user. Any number of processes can share the folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._unfinished = root / "unfinished"
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._unfinished.mkdir(mode=0o700, exist_ok=True)

    def put(self, key: str, content: BinaryIO) -> None:
        path = self._root / key
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            handle, name = tempfile.mkstemp(dir=self._unfinished)
            try:
                with os.fdopen(handle, "wb") as file:
                    shutil.copyfileobj(content, file, 1 << 20)
                    file.flush()
                    # A cached object that a power cut tears fails its checksum and is recomputed. Nothing else can be.
                    if "cache/" not in key:
                        os.fsync(handle)
                Path(name).replace(path)
            finally:
                Path(name).unlink(missing_ok=True)
        except OSError as error:
            raise UnavailableError(f"The store at {self._root} cannot be written to: {error.strerror}.") from error

    def open(self, key: str) -> BinaryIO:
        try:
            return (self._root / key).open("rb")
        except FileNotFoundError:
            raise NotFoundError(f"The store has no {key}.") from None

    def exists(self, key: str) -> bool:
        return (self._root / key).is_file()

    def keys(self, folder: str, after: str = "") -> Iterator[str]:
        try:
            names = sorted(entry.name + "/" * entry.is_dir() for entry in os.scandir(self._root / folder))
        except FileNotFoundError:
            return
        for name in names:
            if name.endswith("/"):
                yield from self.keys(folder + name, after)
            elif folder + name > after:
                yield folder + name

    def delete(self, key: str) -> None:
        (self._root / key).unlink(missing_ok=True)
