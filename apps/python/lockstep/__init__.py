"""Lockstep: a bulk-synchronous runtime whose results have the same bits on any number of cores."""

from lockstep import _native
from lockstep._errors import BrokenBarrierError, Error, LoadError

__all__ = [
    "BrokenBarrierError",
    "Error",
    "LoadError",
]

__version__: str = _native.version
