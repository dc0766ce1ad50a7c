"""The record of a shelf's outstanding batch, which lets a later run collect it instead of paying again."""

import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import get_data_directory, write_atomically
from mtcorpus.engines.base import compute_digest


class BatchRecord(BaseModel):
    """Written before a batch is submitted, and deleted after its results are stored. A stored format."""

    format_version: Literal[1] = 1
    token: str
    #: The request for `texts[index]` has the `custom_id` "TOKEN-INDEX".
    texts: list[str]
    #: The account's newest batch before the submission, which bounds the search for an unconfirmed batch.
    previous_batch_id: str
    #: Unix time at which the submission started.
    submitted_at: float
    #: Empty until the service confirms the submission.
    batch_id: str = ""


def get_record_path(key: str) -> Path:
    return get_data_directory() / "batches" / f"{compute_digest(key)}.json"


def read_batch_record(key: str) -> BatchRecord | None:
    """Return the record of the shelf `key`, or None if it has no outstanding batch."""
    path = get_record_path(key)
    try:
        return BatchRecord.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise UserError(
            f"The batch record {path} is damaged or has a newer format version. Upgrade mtcorpus, "
            "or delete the file to pay for its texts again."
        ) from None


def write_batch_record(key: str, record: BatchRecord) -> None:
    with write_atomically(get_record_path(key)) as temporary_path, temporary_path.open("wb") as file:
        file.write(record.model_dump_json().encode())
        file.flush()
        os.fsync(file.fileno())


def delete_batch_record(key: str) -> None:
    get_record_path(key).unlink(missing_ok=True)
