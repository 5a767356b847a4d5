"""Checks of arguments that name the one at fault, as the native module's would not."""

import math
import operator
import os
from typing import SupportsIndex, TypeAlias

AnyPath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def whole(name: str, value: SupportsIndex, least: int = 0) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number < 2**64:
        raise ValueError(f"{name} must be at least {least} and below 2**64, not {number}")
    return number


def optional_whole(name: str, value: SupportsIndex | None) -> int | None:
    return None if value is None else whole(name, value)


def worker_count(workers: SupportsIndex | None) -> int:
    """Zero stands for the default."""
    return 0 if workers is None else whole("workers", workers, least=1)


def seconds(timeout: float | None) -> float:
    if timeout is None:
        return math.inf
    if math.isnan(timeout):
        raise ValueError("timeout must be a number of seconds or None, not NaN")
    return timeout


def encoded(path: AnyPath) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError(f"the path {path!r} has a null byte")
    return name
