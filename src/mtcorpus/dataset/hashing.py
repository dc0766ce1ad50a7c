"""Hash a table by its values, independently of chunking, compression and storage."""

import hashlib
import json
from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


class RowHash:
    """An incremental SHA-256 over tables of strings and integers, with the interface of `hashlib`."""

    def __init__(self) -> None:
        self._digests: defaultdict[str, Any] = defaultdict(hashlib.sha256)

    def update(self, table: pa.Table) -> None:
        for name, column in zip(table.column_names, table.columns, strict=True):
            for chunk in filter(len, column.chunks):
                if not pa.types.is_integer(chunk.type):
                    self._digests[f"text:{name}"].update(_get_string_bytes(chunk))
                    chunk = pc.binary_length(chunk)
                self._digests[f"numbers:{name}"].update(chunk.fill_null(-1).to_numpy().astype("<i8"))

    def hexdigest(self) -> str:
        return hash_json({name: digest.hexdigest() for name, digest in sorted(self._digests.items())})


def _get_string_bytes(strings: pa.Array) -> memoryview:
    strings = strings.cast(pa.large_string()).fill_null("")
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int64)
    return memoryview(data or b"")[bounds[strings.offset] : bounds[strings.offset + len(strings)]]


def hash_table(table: pa.Table) -> str:
    digest = RowHash()
    digest.update(table)
    return digest.hexdigest()


def hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
