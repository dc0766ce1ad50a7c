"""An advisory lock on a dataset's `data` directory, which keeps replaced files on disk for open readers.

Without `flock` (on Windows and some network file systems), no reader is detected.
"""

import os
import sys
import weakref
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


def register_reader(reader: object, directory: Path) -> None:
    """Hold a shared lock on the dataset in `directory` until `reader` is garbage-collected."""
    if sys.platform != "win32":
        with suppress(OSError):
            descriptor = os.open(directory / "data", os.O_RDONLY)
            weakref.finalize(reader, os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_SH)


def has_readers(directory: Path) -> bool:
    """Return True if any process has a registered reader of the dataset in `directory`."""
    if sys.platform == "win32":
        return False
    descriptor = os.open(directory / "data", os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False
