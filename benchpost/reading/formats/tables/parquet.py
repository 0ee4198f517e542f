"""Parquet files."""

import pyarrow as pa

from benchpost.basics.errors import InputError
from benchpost.reading.formats.files import MAX_FILE_BYTES, File, too_large
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.tables.frames import read_frame
from benchpost.reading.formats.tables.grid import check_size


def read_parquet(file: File, request: Request) -> Table | None:
    if not file.head.startswith(b"PAR1") or file.head[4:5].isalnum():
        return None
    from pyarrow import parquet

    try:
        with file.arrow() as data:
            facts = parquet.read_metadata(data)
            groups = [facts.row_group(at) for at in range(facts.num_row_groups)]
            rows = max(facts.num_rows, sum(group.num_rows for group in groups))
            check_size(file.name, rows, facts.num_columns)
            columns = [group.column(at) for group in groups for at in range(group.num_columns)]
            # A list column can hold any number of values in few rows and few bytes.
            check_size(file.name, sum(one.num_values for one in columns) // 100, 100)
            if sum(group.total_byte_size for group in groups) > MAX_FILE_BYTES:
                raise too_large(file.name, MAX_FILE_BYTES)
            # Repeated text stays packed, so that it cannot swell to many times the file's size.
            texts = [one.path_in_schema for one in columns if one.physical_type == "BYTE_ARRAY"]
            opened = parquet.ParquetFile(data, metadata=facts, read_dictionary=set(texts))
            table = opened.read(use_threads=False)
            table.validate(full=True)
            frame = table.to_pandas()
    except MemoryError:
        raise  # Arrow's is also an ArrowException
    except (pa.ArrowException, OSError):
        raise InputError(
            f"{file.name} is a damaged or cut-off Parquet file. Write it again."
        ) from None
    return read_frame(frame, file.name, request, first=1)
