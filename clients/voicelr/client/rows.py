"""A batch's blocks of rows as Arrow tables, CSV and Parquet."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from voicelr.api.v1.batch_pb2 import BatchRows
from voicelr.core.report.cells import inert

_TEXTS = ("known", "questioned", "reason", "warnings", "conditions")


def table_of(blocks: Iterable[BatchRows]) -> pa.Table:
    return pa.concat_tables(_tables(blocks, str))


def write_rows(blocks: Iterable[BatchRows], path: Path, as_csv: bool) -> None:
    tables = _tables(blocks, inert if as_csv else str)
    first = next(tables)
    if as_csv:
        writer = csv.CSVWriter(path, first.schema, write_options=csv.WriteOptions(quoting_header="none"))
    else:
        writer = parquet.ParquetWriter(path, first.schema, use_dictionary=list(_TEXTS))
    with writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _tables(blocks: Iterable[BatchRows], spell: Callable[[str], str]) -> Iterator[pa.Table]:
    """One table for each block, except that a trial list's rows are gathered and put back in the list's order."""
    listed = []
    for block in blocks:
        if block.trial:
            listed.append(_table(block, spell))
        else:
            yield _table(block, spell)
    if listed:
        yield pa.concat_tables(listed).sort_by("trial").drop_columns("trial")


def _table(block: BatchRows, spell: Callable[[str], str]) -> pa.Table:
    texts, columns = pa.array([spell(text) for text in block.texts], pa.string()), {}
    for field, repeated in block.ListFields()[1:]:
        values = np.asarray(repeated)
        columns[field.name] = texts.take(values) if field.name in _TEXTS else pa.array(values, from_pandas=True)
    return pa.table(columns)
