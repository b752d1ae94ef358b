"""Files that are already in a cluster's bucket. Wherever a recording's path goes, bucket:KEY names one."""

from pathlib import Path

_PREFIX = "bucket:"


def in_bucket(path: Path | str) -> bool:
    return str(path).startswith(_PREFIX)


def key_of(path: Path) -> str:
    return path.as_posix().removeprefix(_PREFIX)
