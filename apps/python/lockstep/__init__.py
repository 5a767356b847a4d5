"""Lockstep: a bulk-synchronous runtime whose results have the same bits on any number of cores.

`lockstep.graph` has graph algorithms, and `lockstep.rl` reinforcement learning. They load on first
use, as do `ProcessGroup` and `spawn`, so importing this package imports no NumPy and starts no
thread. Importing `lockstep.torch` registers a back end for torch.distributed.
"""

import importlib
import os
from typing import TYPE_CHECKING

from lockstep import _native
from lockstep._barrier import Barrier
from lockstep._dynamic_barrier import Arrival, DynamicBarrier, Member, Phase
from lockstep._errors import BrokenBarrierError, Error, LoadError

__all__ = [
    "Arrival",
    "Barrier",
    "BrokenBarrierError",
    "DynamicBarrier",
    "Error",
    "LoadError",
    "Member",
    "Phase",
    "ProcessGroup",
    "spawn",
]

__version__: str = _native.version

# A child would inherit idle workers without their threads. Each side starts new ones if need be.
os.register_at_fork(before=_native.end_idle_workers)

if TYPE_CHECKING:
    from lockstep import graph as graph
    from lockstep import rl as rl
    from lockstep._process_group import ProcessGroup
    from lockstep._spawn import spawn
else:

    def __getattr__(name: str) -> object:
        if name in ("graph", "rl"):
            return importlib.import_module(f"lockstep.{name}")
        if home := {"ProcessGroup": "_process_group", "spawn": "_spawn"}.get(name):
            return getattr(importlib.import_module(f"lockstep.{home}"), name)
        raise AttributeError(f"module 'lockstep' has no attribute {name!r}")
