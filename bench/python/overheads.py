"""What small calls cost: a barrier's crossing, a step of a vector environment, a tiny graph."""

import threading
from functools import partial
from typing import Any

import gymnasium
import networkx
import numpy as np
from rounds import race

import lockstep

ROUNDS = 9
CALLS = 1000


def cross(kind: type[lockstep.Barrier | threading.Barrier], threads: int) -> None:
    gate = kind(threads)

    def take_part() -> None:
        for _ in range(CALLS):
            gate.wait()

    others = [threading.Thread(target=take_part) for _ in range(threads - 1)]
    for thread in others:
        thread.start()
    take_part()
    for thread in others:
        thread.join()


def play(env: Any, actions: np.ndarray) -> None:
    env.reset(seed=0)
    for each in actions:
        env.step(each)


def main() -> None:
    for threads in 2, 8:
        barriers = {
            "lockstep.Barrier": partial(cross, lockstep.Barrier, threads),
            "threading.Barrier": partial(cross, threading.Barrier, threads),
        }
        race(f"{CALLS} crossings by {threads} threads", barriers, ROUNDS)

    for count in 16, 1024:
        actions = np.random.default_rng(0).integers(2, size=(CALLS, count))
        vectorised = gymnasium.make_vec("CartPole-v1", count, "vector_entry_point")
        envs = {
            "lockstep.rl.make_vec": partial(
                play, lockstep.rl.make_vec("CartPole-v1", count), actions
            ),
            "Gymnasium's CartPole in NumPy": partial(play, vectorised, actions),
        }
        race(f"{CALLS} steps of {count} CartPoles", envs, ROUNDS)

    theirs = networkx.karate_club_graph()
    ours = lockstep.graph.from_networkx(theirs)
    searches = {
        "Lockstep": lambda: [lockstep.graph.bfs(ours, 0) for _ in range(CALLS)],
        "NetworkX": lambda: [networkx.shortest_path_length(theirs, 0) for _ in range(CALLS)],
    }
    race(f"{CALLS} searches of a graph with {ours.vertex_count} vertices", searches, ROUNDS)


if __name__ == "__main__":
    main()
