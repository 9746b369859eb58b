"""Arrays and a JSON description in one safetensors file, with a checksum, read back without copying."""

import hashlib
import json
import mmap
import re
from collections.abc import Mapping
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from penchant.atomic import FilePath, replacing
from penchant.data.paging import pieces
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array

_DTYPES = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8", "U64": "<u8", "U8": "u1"}
_NAMES = {np.dtype(dtype): name for name, dtype in _DTYPES.items()}
_LONGEST_HEADER = 1 << 20


def pack(path: FilePath, version: int, description: Any, arrays: Mapping[str, Array]) -> None:
    """Piece by piece, since the histories may be larger than memory. Wider types go first, to be aligned."""
    text = json.dumps({"format": version, **description}, allow_nan=False)
    entries: dict[str, Any] = {"__metadata__": {"penchant": _checksum(text, arrays) + text}}
    names, end = sorted(arrays, key=lambda name: (-arrays[name].itemsize, name)), 0
    for name in names:
        array, start, end = arrays[name], end, end + arrays[name].nbytes
        entries[name] = {"dtype": _NAMES[array.dtype], "shape": array.shape, "data_offsets": [start, end]}
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        file.writelines(piece.data for name in names for piece in pieces(arrays[name]))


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


def checksum_of(path: Path) -> str:
    """What a model file says that it holds, which tells it from any other. It is empty for other files."""
    with path.open("rb") as source:
        found = re.search(rb'"penchant":"(\w{64})', _header(source))
    return found[1].decode() if found else ""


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
        for piece in pieces(array):
            digest.update(piece.data)
    return digest.hexdigest()
