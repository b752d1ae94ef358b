"""Run in a mount namespace of its own: a batch on a small disk that fills up once the job has begun."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.stored import at_first_write
from voicelr.client import Client, UnavailableError

MOUNT = ["mount", "-t", "tmpfs", "-o", "size=160m", "none"]


def main(disk, store, calls, comparison):
    def fill():
        with suppress(OSError), Path(disk, "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 20))

    subprocess.run([*MOUNT, disk], check=True)
    with Client(home=shutil.copytree(store, Path(disk, "store"))) as client:
        try:
            with at_first_write("cache/", fill):
                client.batch("lab", calls, calls)
        except UnavailableError as error:
            print(error)
        client.gc()
        print(len(client.rows(client.batch("lab", calls, calls))), client.replay(comparison).agrees)


if __name__ == "__main__":
    main(*sys.argv[1:])
