"""For each line "INSTANCES STEPS THREADS" on standard input: times EnvPool's synchronous mode."""

import sys
import time
import warnings

import envpool
import numpy as np


def step_cart_poles(instances: int, steps: int, threads: int) -> None:
    envs = envpool.make_gymnasium("CartPole-v1", num_envs=instances, num_threads=threads, seed=1)
    actions = np.random.default_rng(1).integers(2, size=(steps, instances), dtype=np.int32)
    envs.reset()

    episodes = 0
    start = time.perf_counter()
    for pushes in actions:
        _, _, terminated, _, _ = envs.step(pushes)
        episodes += int(np.count_nonzero(terminated))
    seconds = time.perf_counter() - start
    envs.close()
    print(f"episodes {episodes}\nseconds {seconds}", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message=".*precision lowered")  # of EnvPool's own bounds
    print("ready", flush=True)
    for line in sys.stdin:
        step_cart_poles(*map(int, line.split()))
