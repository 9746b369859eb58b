"""What a model file holds (docs/model-file.md), and the checks it passes before a kernel reads it."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple, TypeVar, get_args, get_type_hints

import numpy as np

from penchant.atomic import FilePath
from penchant.data.ids import Ids, as_array
from penchant.data.interactions import Feedback, Interactions
from penchant.data.paging import extent
from penchant.data.rows import Rows
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array
from penchant.model import container
from penchant.model.learned import shapes_of
from penchant.model.parts import Parts
from penchant.model.rules import PLAIN_FEATURES
from penchant.model.tables import Table

FORMAT = 1

Record = TypeVar("Record")


class Contents(NamedTuple):
    data: Interactions
    parts: Parts
    settings: Mapping[str, Any]
    history: Table


def write(path: FilePath, contents: Contents) -> None:
    data, parts, settings, history = contents
    arrays = {
        "users": _encoded(data.users.labels),
        "items": _encoded(data.items.labels),
        "seen.offsets": data.by_user.offsets,
        "seen.items": data.by_user.index,
        "seen.values": data.by_user.values,
        "seen.weights": data.by_user.weights,
        **({} if data.titles is None else {"titles": _encoded(data.titles)}),
        **{f"history.{name}": column for name, column in history.columns.items()},
    }
    description = {
        "settings": dict(settings),
        "feedback": data.feedback,
        "has_values": data.has_values,
        "history": list(history.columns),
        "parts": _described(parts, "", arrays),
    }
    container.pack(path, FORMAT, description, arrays)


def read(path: FilePath) -> Contents:
    try:
        description, arrays = container.unpack(path, FORMAT)
        data = _interactions(description, arrays)
        sizes = {"users": len(data.users), "items": len(data.items)}
        parts = _rebuilt(Parts, description["parts"], "", arrays, sizes)
        _check_parts(parts, sizes)
        history = {name: arrays[f"history.{name}"] for name in description["history"]}
        _require({column.shape for column in history.values()} == {(history["epoch"].size,)}, "history")
        _require(isinstance(description["settings"]["solver"], str), "settings")
        return Contents(data, parts, description["settings"], Table(history))
    except PenchantError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise PenchantError(
            f"{path} is damaged: cut short or altered. Copy it again, or train again."
        ) from error


def _described(record: Any, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """A dataclass's numbers as nested dicts. Its arrays are added to `arrays`, under dotted names."""
    description = {}
    for each in fields(record):
        value = getattr(record, each.name)
        if each.name in shapes_of(type(record)):
            arrays[prefix + each.name] = value
        elif value is not None:
            nested = is_dataclass(value)
            description[each.name] = (
                _described(value, f"{prefix}{each.name}.", arrays) if nested else float(value)
            )
    return description


def _rebuilt(
    kind: type[Record], description: Any, prefix: str, arrays: Mapping[str, Array], sizes: dict[str, int]
) -> Record:
    """The reverse of `_described`. Dimensions that share a name must share a size."""
    values: dict[str, Any] = {}
    hints = get_type_hints(kind)
    for each in fields(kind):  # type: ignore[arg-type]
        name, hint = prefix + each.name, hints[each.name]
        if each.name in shapes_of(kind):
            dtype, dimensions = shapes_of(kind)[each.name]
            array = values[each.name] = arrays[name]
            _require(array.ndim == len(dimensions), name)
            _require(array.shape == tuple(map(sizes.setdefault, dimensions, array.shape)), name)
            _require(array.dtype == dtype and _finite(array), name)
        elif hint in (float, bool):
            values[each.name] = hint(description[each.name])
            _require(math.isfinite(values[each.name]), name)
        elif each.name in description:
            record = (*get_args(hint), hint)[0]
            values[each.name] = _rebuilt(record, description[each.name], f"{name}.", arrays, sizes)
    return kind(**values)


def _check_parts(parts: Parts, sizes: Mapping[str, int]) -> None:
    _require(bool(parts.ratings or parts.preferences) and parts.rating_weight > 0, "parts")
    attributes = sizes.get("attributes", 0)
    if parts.ratings:
        _require(sizes["columns"] == sizes["factors"] + 1 and parts.ratings.rule.unit > 0, "ratings")
        _require(
            sizes["features"] in (0, attributes, PLAIN_FEATURES + sizes.get("tastes", 0) + attributes),
            "ratings.rule",
        )
        _require(sizes.get("item_features", 0) in (0, PLAIN_FEATURES + sizes.get("tastes", 0)), "item_prior")
        if moods := parts.ratings.moods:
            _require(
                moods.widths.min() > 0 and moods.counts.min() > 0 and len(moods.keys) > 0, "ratings.moods"
            )
    if preferences := parts.preferences:
        pairs = preferences.pair_rule
        _require(bool(preferences.rule) != bool(pairs) and sizes["tastes"] > 0, "preferences")
        _require(
            not pairs or min(pairs.first_rate, pairs.last_rate, pairs.epochs) > 0, "preferences.pair_rule"
        )
    _require(sizes.get("pulled", 0) in (0, attributes), "preferences.rule")


def _interactions(description: Mapping[str, Any], arrays: Mapping[str, Array]) -> Interactions:
    users, items = Ids(_decoded(arrays["users"])), Ids(_decoded(arrays["items"]))
    titles = _decoded(arrays["titles"]) if "titles" in arrays else None
    _require(titles is None or (titles.dtype == object and len(titles) == len(items)), "titles")
    _require(description["feedback"] in get_args(Feedback), "feedback")

    offsets, index, values = (arrays[f"seen.{name}"] for name in ("offsets", "items", "values"))
    _require(offsets.dtype == np.int64 and index.dtype == np.int32 and values.dtype == np.float32, "seen")
    _require(offsets.shape == (len(users) + 1,) and index.shape == values.shape == (offsets[-1],), "seen")
    _require(offsets[0] == 0 and bool((offsets[1:] >= offsets[:-1]).all()), "seen.offsets")
    _require(len(index) > 0 and _within(index, len(items)) and _finite(values), "seen.items")
    weights = arrays["seen.weights"]
    _require(
        weights.shape in (values.shape, (0,)) and _finite(weights) and extent(weights)[0] >= 0,
        "seen.weights",
    )
    seen = Rows(offsets, index, values, len(items), weights)
    return Interactions(
        users, items, seen, description["feedback"], bool(description["has_values"]), titles=titles
    )


def _encoded(labels: Array) -> Array:
    """Integers as they are, and text as the bytes of a JSON list."""
    return np.frombuffer(json.dumps(labels.tolist()).encode(), np.uint8) if labels.dtype == object else labels


def _decoded(array: Array) -> Array:
    _require(array.ndim == 1 and array.dtype in (np.uint8, np.int64, np.uint64), "ids")
    if array.dtype != np.uint8:
        return array
    texts = json.loads(array.tobytes())
    _require(isinstance(texts, list) and set(map(type, texts)) <= {str}, "ids")
    return as_array(texts)


def _finite(array: Array) -> bool:
    return bool(np.isfinite(extent(array)).all())


def _within(positions: Array, size: int) -> bool:
    least, greatest = extent(positions)
    return bool(least >= 0 and greatest < size)


def _require(condition: bool, what: str) -> None:
    if not condition:
        raise ValueError(f"{what}: not as the format requires")
