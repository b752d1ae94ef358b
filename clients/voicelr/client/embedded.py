"""The one place where the client reaches the server's code."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from platformdirs import user_data_path

from voicelr.core.errors import InvalidError


def start(home: str | os.PathLike[str] | None) -> AbstractContextManager[str]:
    """A server in this process, and its address. Its store is `home`, VOICELR_HOME or the user's data folder."""
    from voicelr.services.embedded import embedded_server

    threads = os.environ.get("VOICELR_THREADS") or "0"
    if not threads.isdecimal():
        raise InvalidError(f"VOICELR_THREADS must be a whole number, not '{threads}'.")
    folder = home or os.environ.get("VOICELR_HOME") or user_data_path("voicelr", appauthor=False)
    return embedded_server(Path(folder).expanduser().absolute(), int(threads))
