"""An append-only log of finished cells, from which an interrupted run resumes."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from mtbench.papers.nishiyama.cells import Cell
from mtbench.text.sequences import Array

#: A split, a cell, and the confusion matrix of each run.
CellResult = tuple[str, Cell, Array]


class Checkpoint:
    """A JSON Lines file of cell results. Corrupt lines and lines with another `signature` are skipped."""

    def __init__(self, path: Path, signature: str) -> None:
        self.path, self.signature = path, signature
        self.confusions: dict[tuple[str, Cell], Array] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                if entry["signature"] == signature:
                    cell = Cell(**entry["cell"] | {"ngrams": tuple(entry["cell"]["ngrams"])})
                    self.confusions[entry["split"], cell] = np.array(entry["confusions"], np.int64)

    def append_result(self, result: CellResult) -> None:
        split, cell, confusions = result
        entry = {"signature": self.signature, "split": split, "cell": cell._asdict()}
        with self.path.open("a", encoding="utf-8") as file:
            # The line feed comes first, in case an interrupted write truncated the last line.
            file.write("\n" + json.dumps(entry | {"confusions": confusions.tolist()}))
        self.confusions[split, cell] = confusions
