"""Typed values with arrays in them, as .npz objects. Zip's checksums reveal damage on reading."""

import io
import math
import zipfile
from collections import Counter, defaultdict
from typing import Any, BinaryIO, NamedTuple

import msgspec
import numpy as np

from voicelr.core.errors import DamagedError, RefusedError

FORMAT = 1


class _Envelope(msgspec.Struct):
    format: int
    value: msgspec.Raw


class Unpacked(NamedTuple):
    value: Any
    size: int


def pack(value: object) -> bytes:
    """The value as JSON, in which each array is a slice of one flat array for its dtype. Equal values pack equally."""
    pools: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    sizes: Counter[str] = Counter()

    def place(array: np.ndarray | np.generic) -> object:
        if isinstance(array, np.generic):
            array = np.asarray(array)
        dtype = array.dtype.name
        pools[dtype].append(array.ravel())
        sizes[dtype] += array.size
        return dtype, sizes[dtype] - array.size, array.shape

    record = msgspec.json.encode({"format": FORMAT, "value": value}, enc_hook=place, order="deterministic")
    members = {dtype: np.concatenate(arrays) for dtype, arrays in pools.items()}
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, record=np.frombuffer(record, np.uint8), **members)
    return buffer.getvalue()


def unpack(file: BinaryIO, kind: Any) -> Unpacked:
    """The value that `pack` wrote, as type `kind`, and the memory that it takes."""
    try:
        with np.load(file) as archive:
            pools = dict(archive)
        envelope = msgspec.json.decode(pools["record"].data, type=_Envelope)
    except (
        zipfile.BadZipFile,
        EOFError,
        KeyError,
        NotImplementedError,
        RuntimeError,
        SyntaxError,
        ValueError,
    ) as error:
        raise DamagedError("A stored object is damaged.") from error
    if envelope.format != FORMAT:
        raise RefusedError(f"The store holds format {envelope.format}, from a later release. Upgrade voicelr.")

    def find(_: type, place: tuple[str, int, list[int]]) -> np.ndarray:
        dtype, start, shape = place
        array: np.ndarray = pools[dtype][start : start + math.prod(shape)].reshape(shape)
        return array

    value = msgspec.json.decode(envelope.value, type=kind, dec_hook=find)
    return Unpacked(value, sum(pool.nbytes for pool in pools.values()))
