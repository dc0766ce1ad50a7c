"""An engine that Dask workers can import. It logs the id of each process that opens it."""

import os
import signal
import time
from pathlib import Path

from mtcorpus.engines.base import BadBatch, Engine, Limits, Translation


class TracingEngine(Engine):
    directory: Path

    def limits(self):
        return Limits(items=10, is_local=True)

    def open(self, pair):
        with (self.directory / "process_ids").open("a") as log_file:
            print(os.getpid(), file=log_file)

    def translate(self, texts, pair):
        if "bad" in texts:
            raise BadBatch("invalid text")
        if "fatal" in texts and not (self.directory / "killed").exists():
            (self.directory / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.02)
        return [Translation(text[::-1]) for text in texts]
