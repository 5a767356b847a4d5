"""Races the torch.distributed back end against gloo, and times how soon a killed rank is noticed.

usage: torch_backend.py [all_reduce] [arrays] [ddp] [kill]

The same two processes hold a group of each kind, and use them in turn. Each has one thread for
arithmetic, as under torchrun.
"""

import functools
import importlib
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as dist

import lockstep
import lockstep.torch

ROUNDS = 15
SIZES = {"8 B": 8, "1 KiB": 1 << 10, "64 KiB": 1 << 16, "1 MiB": 1 << 20, "16 MiB": 1 << 24}
Timed = Callable[[], float]


def race(group: lockstep.ProcessGroup, title: str, contenders: Mapping[str, Timed]) -> None:
    """Prints each one's median time, and its median ratio to the first one's in the same round."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    order = random.Random(0)
    for _ in range(1 + ROUNDS):
        for name in order.sample(list(contenders), len(contenders)):
            group.barrier()
            times[name].append(group.all_reduce(contenders[name](), "max"))
    ours = next(iter(times.values()))[1:]
    line = f"{title:<22}"
    for name, (_, *taken) in times.items():
        ratio = statistics.median(theirs / own for theirs, own in zip(taken, ours, strict=True))
        line += f"  {name} {1e6 * statistics.median(taken):9.1f} µs {ratio:5.2f}x"
    if group.rank == 0:
        print(line, flush=True)


def time_sums(rank: int, values: Any, add_up: Callable[[Any], object]) -> float:
    """The median time of a call. The input is written before each, and the output read after."""
    view = np.asarray(values)
    calls = max(3, min(50, (1 << 23) // view.nbytes))
    times = []
    for call in range(calls):
        view.fill(rank + call)
        start = time.perf_counter()
        add_up(values)
        times.append(time.perf_counter() - start)
        if not view.min() == view.max() == 2 * call + 1:
            raise AssertionError("a wrong sum")
    return statistics.median(times)


def race_all_reduce(group: lockstep.ProcessGroup, backends: Mapping[str, Any]) -> None:
    def blocking(backend: Any, tensor: torch.Tensor) -> None:
        dist.all_reduce(tensor, group=backend)

    def asynchronous(backend: Any, tensor: torch.Tensor) -> None:
        dist.all_reduce(tensor, group=backend, async_op=True).wait()

    for kind in (blocking, asynchronous):
        for label, size in SIZES.items():
            timed = functools.partial(time_sums, group.rank, torch.empty(size // 4))
            contenders = {
                name: functools.partial(timed, functools.partial(kind, backend))
                for name, backend in backends.items()
            }
            race(group, f"{kind.__name__} {label}", contenders)


def race_arrays(group: lockstep.ProcessGroup, _: Mapping[str, Any]) -> None:
    for label, size in SIZES.items():
        arrays = {"NumPy": np.empty(size // 4, np.float32), "PyTorch": torch.empty(size // 4)}
        contenders = {
            name: functools.partial(time_sums, group.rank, values, group.all_reduce)
            for name, values in arrays.items()
        }
        race(group, f"ProcessGroup {label}", contenders)


def race_ddp(group: lockstep.ProcessGroup, backends: Mapping[str, Any]) -> None:
    sys.path.append(str(Path(__file__).parents[2] / "apps/python/examples"))
    example = importlib.import_module("ddp_fashion_mnist")
    torch.set_flush_denormal(True)
    data = example.load(example.FOLDER, "train")
    curves: dict[str, list[float]] = {name: [] for name in backends}

    def stepper(name: str, steps: int = 60) -> Timed:
        wrap = torch.nn.parallel.DistributedDataParallel
        losses = example.train(wrap(example.perceptron(), process_group=backends[name]), *data)

        def timed() -> float:
            start = time.perf_counter()
            curves[name] += [next(losses) for _ in range(steps)]
            return (time.perf_counter() - start) / steps

        return timed

    race(group, "DDP step", {name: stepper(name) for name in backends})
    ours, theirs = np.array(list(curves.values()))
    gap = group.all_reduce(np.abs(ours - theirs).max(), "max")
    if group.rank == 0:
        print(f"{len(ours)} losses, from {ours[0]:.3f} to {ours[-1]:.3f}, differ by at most {gap}")


VICTIM = (
    "import sys, time, lockstep; group = lockstep.ProcessGroup(sys.argv[1], 1, 2); time.sleep(9)"
)


def time_kills(rounds: int = 10) -> None:
    """From the SIGKILL to the exception, at different moments of the wait."""
    delays = []
    for number in range(rounds):
        name = f"bench-kill-{os.getpid()}"
        with (
            subprocess.Popen([sys.executable, "-c", VICTIM, name]) as victim,
            lockstep.ProcessGroup(name, 0, 2) as group,
        ):
            killed: list[float] = []

            def kill(*_: object, pid: int = victim.pid, when: list[float] = killed) -> None:
                when.append(time.perf_counter())
                os.kill(pid, signal.SIGKILL)

            threading.Timer(0.2 + 0.013 * number, kill).start()
            try:
                group.barrier()
            except lockstep.Error:
                delays.append(time.perf_counter() - killed[0])
    print(f"a killed rank: median {statistics.median(delays):.3f} s, worst {max(delays):.3f} s")


RACES = {"all_reduce": race_all_reduce, "arrays": race_arrays, "ddp": race_ddp}


def run(group: lockstep.ProcessGroup, folder: str, chosen: list[str]) -> None:
    dist.init_process_group("lockstep", f"file://{folder}/store", rank=group.rank, world_size=2)
    backends = {"lockstep": dist.group.WORLD, "gloo": dist.new_group(backend="gloo")}
    for name in chosen:
        RACES[name](group, backends)
    dist.destroy_process_group()


def main() -> None:
    chosen = sys.argv[1:] or [*RACES, "kill"]
    if not set(chosen) <= {*RACES, "kill"}:
        sys.exit(__doc__)
    os.environ.update(OMP_NUM_THREADS="1", GLOO_SOCKET_IFNAME="lo")
    if races := [name for name in chosen if name in RACES]:
        with tempfile.TemporaryDirectory() as folder:
            lockstep.spawn(run, 2, folder, races)
    if "kill" in chosen:
        time_kills()


if __name__ == "__main__":
    main()
