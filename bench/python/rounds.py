"""Races contenders in turn, since two timings taken one after the other cannot be compared."""

import random
import statistics
import time
from collections.abc import Callable, Mapping


def race(title: str, contenders: Mapping[str, Callable[[], object]], rounds: int) -> None:
    """Prints each one's median time, and its median ratio to the first one's in the same round."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    order = random.Random(0)
    for _ in range(rounds):
        for name in order.sample(list(contenders), len(contenders)):
            time.sleep(0.02)  # until the last one's threads have stopped spinning
            start = time.perf_counter()
            contenders[name]()
            times[name].append(time.perf_counter() - start)

    print(title)
    ours = next(iter(times.values()))
    for name, taken in times.items():
        ratio = statistics.median(theirs / own for theirs, own in zip(taken, ours, strict=True))
        print(f"  {name:<44}{1000 * statistics.median(taken):10.2f} ms{ratio:9.2f}x", flush=True)
