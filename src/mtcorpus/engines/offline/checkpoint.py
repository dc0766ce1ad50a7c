"""Read safetensors and PyTorch checkpoints into numpy arrays, without torch."""

import math
import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import IO, Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

Weights = dict[str, NDArray[Any]]

#: File name patterns of each checkpoint format, in order of preference.
CHECKPOINT_PATTERNS = (
    ["model.safetensors", "model-*-of-*.safetensors"],
    ["pytorch_model.bin", "pytorch_model-*-of-*.bin"],
)
_STORAGE_DTYPES: dict[str, Any] = {
    "FloatStorage": np.float32,
    "HalfStorage": np.float16,
    # The import of ml_dtypes also registers this type with numpy, which safetensors requires.
    "BFloat16Storage": ml_dtypes.bfloat16,
    "DoubleStorage": np.float64,
    "LongStorage": np.int64,
    "ByteStorage": np.uint8,
    "BoolStorage": np.bool_,
}


def find_checkpoint_files(directory: Path) -> list[Path]:
    """Return the shards of the preferred checkpoint in `directory`, or an empty list."""
    matches = (sorted(directory.glob(pattern)) for patterns in CHECKPOINT_PATTERNS for pattern in patterns)
    return next(filter(None, matches), [])


def read_checkpoint(path: Path) -> Weights:
    """Return the tensors in the file at `path` by name. Raise ValueError if the file is invalid."""
    try:
        return load_file(path) if path.suffix == ".safetensors" else _read_pytorch_checkpoint(path)
    except Exception as error:  # A damaged pickle raises nearly any exception type.
        raise ValueError(f"{path.name} is not a valid checkpoint: {error}") from error


def _rebuild_tensor(
    storage: NDArray[Any], offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: Any
) -> NDArray[Any]:
    if math.prod(shape) > storage.size:
        raise pickle.UnpicklingError(f"a tensor of shape {shape} exceeds its storage")
    # Unlike as_strided, the constructor checks that the view lies within the buffer.
    byte_strides = [stride * storage.itemsize for stride in strides]
    return np.ndarray(shape, storage.dtype, storage.view(np.uint8), offset * storage.itemsize, byte_strides)


class _TensorUnpickler(pickle.Unpickler):
    """Resolves only the globals that a state dict needs, so a checkpoint cannot run code."""

    def __init__(self, file: IO[bytes], max_bytes: int) -> None:
        super().__init__(file)
        self._remaining_bytes = max_bytes
        #: Buffers by storage key. The tensors are views of them, and the caller fills them.
        self.storages: Weights = {}

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor_v2":
                return _rebuild_tensor
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch", _ if name in _STORAGE_DTYPES:
                return name
        raise pickle.UnpicklingError(f"it refers to {module}.{name}, and only tensors are loaded")

    def persistent_load(self, pid: Any) -> NDArray[Any]:
        _, storage_type, key, _, item_count, *_ = pid
        if key not in self.storages:
            dtype = np.dtype(_STORAGE_DTYPES[storage_type])
            self._remaining_bytes -= item_count * dtype.itemsize
            if self._remaining_bytes < 0:
                raise pickle.UnpicklingError("its tensors are larger than the file")
            self.storages[key] = np.zeros(item_count, dtype)
        return self.storages[key]


def _read_pytorch_checkpoint(path: Path) -> Weights:
    with path.open("rb") as file:

        def unpickle(stream: IO[bytes]) -> tuple[Any, Weights]:
            unpickler = _TensorUnpickler(stream, path.stat().st_size)
            return unpickler.load(), unpickler.storages

        if file.peek(2).startswith(b"PK"):
            archive = zipfile.ZipFile(file)
            root = archive.namelist()[0].split("/")[0]
            state_dict, storages = unpickle(archive.open(f"{root}/data.pkl"))
            for key, storage in storages.items():
                _fill_storage(storage, archive.open(f"{root}/data/{key}"))
        else:
            # Before torch 1.6: three header pickles, the state dict, the storage keys, then the data.
            *_, (state_dict, storages), (keys, _) = (unpickle(file) for _ in range(5))
            for key in keys:
                file.read(8)  # The item count, which the state dict repeats.
                _fill_storage(storages[key], file)
    return {name: tensor for name, tensor in state_dict.items() if isinstance(tensor, np.ndarray)}


def _fill_storage(storage: NDArray[Any], stream: Any) -> None:
    if stream.readinto(storage.view(np.uint8)) != storage.nbytes:
        raise EOFError("the file is truncated")
