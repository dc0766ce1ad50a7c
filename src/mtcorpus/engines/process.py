"""Subprocess execution for local engines."""

import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import BadBatch


def run_process(command: Sequence[str], stdin: str, timeout: float, directory: Path | None = None) -> str:
    """Run `command` in `directory` and return its stdout. I/O is UTF-8; `timeout` is in seconds."""
    # A Python script would otherwise read and write in the encoding of the locale.
    env = os.environ | {"PYTHONIOENCODING": "utf-8"}
    try:
        process = subprocess.run(
            command, input=stdin.encode(), capture_output=True, timeout=timeout, cwd=directory, env=env
        )
    except OSError as error:
        raise UserError(f"'{command[0]}' failed to start: {error.strerror}. Check the command.") from error
    except subprocess.TimeoutExpired as error:
        raise BadBatch(f"'{command[0]}' timed out after {timeout:g} s") from error
    if process.returncode in (-signal.SIGINT, 128 + signal.SIGINT):
        # Ctrl-C also signals the child process, and must not mark the batch as rejected.
        raise UserError(f"'{command[0]}' was interrupted. Run the build again to resume.")
    if process.returncode:
        stderr_tail = " ".join(process.stderr.decode(errors="replace").split())[-300:]
        raise BadBatch(f"'{command[0]}' exited with status {process.returncode}: {stderr_tail}")
    try:
        return process.stdout.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadBatch(f"'{command[0]}' wrote invalid UTF-8 to stdout") from error
