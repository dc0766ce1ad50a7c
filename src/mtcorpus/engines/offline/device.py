"""Load a CTranslate2 model on the GPU or the CPU."""

import ctypes
import importlib.metadata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import ctranslate2
from joblib import cpu_count

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError

# In load order, because cuBLAS depends on cuBLASLt.
_CUBLAS_FILES = ("libcublasLt.so.12", "libcublas.so.12", "cublasLt64_12.dll", "cublas64_12.dll")
_CUDA_HINT = "A GPU needs cuBLAS 12. In a clone of this project, run: pip install '.[cuda]'"


def load_on_device(
    model_class: Any, directory: Path, device: str, run_probe: Callable[[Any], object], is_large: bool = False
) -> Any:
    """Return an instance of `model_class` for the model in `directory`.

    Args:
        model_class: `ctranslate2.Translator` or `ctranslate2.Generator`.
        directory: A converted model.
        device: `cpu`, `cuda`, or `auto`, which falls back to the CPU if the GPU fails.
        run_probe: Runs the model once. CTranslate2 loads cuBLAS only at the first matrix product.
        is_large: Whether to run one batch on all cores, to save memory, instead of one batch per core.
    """
    if device == "cuda" or (device == "auto" and ctranslate2.get_cuda_device_count() > 0):
        try:
            preload_cublas()
            model = model_class(str(directory), device="cuda", compute_type="auto")
            run_probe(model)
        except (OSError, ValueError, RuntimeError) as error:
            cause = f"Cannot use the GPU: {str(error).rstrip('.')}."
            hint = f" {_CUDA_HINT}" if "cublas" in cause.lower() else ""
            if device == "cuda":
                raise UserError(f'{cause} Set device = "auto" to fall back to the CPU.{hint}') from error
            print_note(f"{cause} Translating on the CPU.{hint}")
        else:
            return model
    # Parallel single-threaded batches are faster than one multi-threaded batch.
    batch_count, threads_per_batch = (1, cpu_count()) if is_large else (cpu_count(), 1)
    try:
        return model_class(
            str(directory), compute_type="int8", inter_threads=batch_count, intra_threads=threads_per_batch
        )
    except (OSError, ValueError, RuntimeError) as error:
        raise UserError(
            f"Cannot load the model in {directory}: {error}. Delete it if it is damaged."
        ) from error


def preload_cublas() -> None:
    """Load the libraries of the `cuda` extra, if installed. They are not on the dynamic linker's path."""
    with suppress(importlib.metadata.PackageNotFoundError):
        paths = {path.name: path for path in importlib.metadata.files("nvidia-cublas-cu12") or ()}
        for name in filter(paths.__contains__, _CUBLAS_FILES):
            ctypes.CDLL(str(paths[name].locate()))
