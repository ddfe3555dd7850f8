"""Cached results as JSON. Unlike a pickle, it can build only arrays and our own plain records."""

import base64
import dataclasses
import json
import sys
from typing import Any

import numpy as np

RECORDS_IN = "bandit_core.analysis."


def encode(value: object) -> bytes:
    """Write a result as JSON bytes that `decode` can rebuild."""
    return json.dumps(_tagged(value), separators=(",", ":")).encode()


def decode(data: bytes) -> Any:
    """Rebuild a result that `encode` wrote.

    Raises ValueError, TypeError or LookupError for anything that `encode` would not write.
    """
    return json.loads(data, object_hook=_untagged)


def _tagged(value: Any) -> object:
    """The value in JSON's types. Any other type becomes an object whose one key names it."""
    name = f"{type(value).__module__}:{type(value).__name__}"
    if isinstance(value, np.ndarray):
        return {"array": [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list):
        return list(map(_tagged, value))
    if isinstance(value, dict):
        return {"dict": [[_tagged(key), _tagged(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {name if hasattr(value, "_fields") else "tuple": list(map(_tagged, value))}
    if dataclasses.is_dataclass(value):
        return {name: [_tagged(getattr(value, field.name)) for field in dataclasses.fields(value)]}
    return value


def _untagged(tagged: dict[str, Any]) -> object:
    """Rebuild the array, dict, tuple or record that `_tagged` turned into an object."""
    [(name, parts)] = tagged.items()
    if name == "array":
        dtype, shape, text = parts
        return np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()
    if name in ("dict", "tuple"):
        return dict(parts) if name == "dict" else tuple(parts)
    module, class_name = name.split(":")
    record = vars(sys.modules[module])[class_name]
    is_record = dataclasses.is_dataclass(record) or hasattr(record, "_fields")
    if not (is_record and record.__module__.startswith(RECORDS_IN)):
        raise TypeError(f"{name} is no record of a result")
    return record(*parts)
