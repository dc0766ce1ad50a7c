"""Connect to a Dask scheduler."""

from typing import Any

from mtcorpus.common.errors import UserError, require_extra

CONNECT_TIMEOUT_SECONDS = 10
#: Maximum time without any worker. Batch schedulers can take minutes to start one.
WORKER_TIMEOUT_SECONDS = 600


def open_client(address: str) -> Any:
    """Return a Dask client connected to the scheduler at `address`."""
    require_extra("cluster", "Running on a cluster", "distributed")
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler responds at '{address}'. Use the address that `dask scheduler` prints."
        ) from error
