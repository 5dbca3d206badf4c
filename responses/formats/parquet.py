"""Parquet, a batch at a time."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
from pyarrow import parquet

from ...errors import InputError
from ..table import Table
from .limits import refuse_too_wide

BATCH_CELLS = 1 << 21


def read_parquet(stream: IO[bytes], name: str) -> Iterator[Table]:
    try:
        file = parquet.ParquetFile(stream, pre_buffer=False)
        refuse_too_wide(name, file.metadata.num_columns)
        if not file.metadata.num_rows:
            yield Table.of_arrow(name, file.schema_arrow.empty_table(), "")
        for batch in file.iter_batches(max(1000, BATCH_CELLS // max(1, file.metadata.num_columns))):
            yield Table.of_arrow(name, batch, "")
    except (pa.ArrowException, OSError) as error:
        cause = str(error).splitlines()[0]
        cause = "it is cut short" if "magic bytes" in cause or "file size is" in cause else cause
        raise InputError(f"{name} cannot be read as Parquet: {cause}") from None
