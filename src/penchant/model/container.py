"""Arrays and a JSON description in one safetensors file, with a checksum, read back without copying."""

import hashlib
import json
import mmap
from collections.abc import Mapping
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from penchant.atomic import FilePath, replacing
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array

_DTYPES = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8", "U64": "<u8", "U8": "u1"}
_LONGEST_HEADER = 1 << 20


def pack(path: FilePath, version: int, description: Any, arrays: Mapping[str, Array]) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    text = json.dumps({"format": version, **description}, allow_nan=False)
    # One entry, because safetensors writes several in an order that changes from run to run.
    metadata = {"penchant": _checksum(text, contiguous) + text}
    with replacing(path) as draft:
        try:
            save_file(contiguous, draft, metadata)
        except SafetensorError as error:
            raise OSError(str(error)) from error


def unpack(path: FilePath, newest_version: int) -> tuple[dict[str, Any], dict[str, Array]]:
    """The description and the mapped arrays. Damage raises one of Python's own errors."""
    with Path(path).expanduser().open("rb") as source:
        if not (header := _header(source)):
            raise PenchantError(
                f"{path} is not a Penchant model. Make one with `penchant train` or model.save."
            )
        body = memoryview(mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ))[8 + len(header) :]

    entries = json.loads(header)
    stamped = entries.pop("__metadata__")["penchant"]
    checksum, text = stamped[:64], stamped[64:]
    description = json.loads(text)
    if description["format"] > newest_version:
        raise PenchantError(
            f"{path} has format {description['format']}, and this Penchant reads up to {newest_version}. "
            "Upgrade Penchant to open it."
        )
    arrays = {name: _mapped(body, entry) for name, entry in entries.items()}
    if len(body) != sum(array.nbytes for array in arrays.values()) or checksum != _checksum(text, arrays):
        raise ValueError("its checksum does not match")
    return description, arrays


def is_model(path: Path) -> bool:
    with path.open("rb") as source:
        return bool(_header(source))


def _header(source: BinaryIO) -> bytes:
    """Empty unless it is one of ours."""
    header = source.read(min(int.from_bytes(source.read(8), "little"), _LONGEST_HEADER))
    return header if header.startswith(b"{") and b'"penchant":' in header else b""


def _mapped(body: memoryview, entry: dict[str, Any]) -> Array:
    start, stop = entry["data_offsets"]
    array = np.frombuffer(body[start:stop], _DTYPES[entry["dtype"]], prod(entry["shape"]))
    if array.nbytes != stop - start or not array.flags.aligned:
        raise ValueError("an array is out of place")
    return array.reshape(entry["shape"])


def _checksum(text: str, arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {list(array.shape)}".encode())
        digest.update(array.reshape(-1).data)
    return digest.hexdigest()
