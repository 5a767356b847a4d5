"""Trains on the built-in CartPole and on Gymnasium's, and scores each policy in Gymnasium's.

The score is the mean of 100 greedy episodes, played by Gymnasium's own loop.
"""

import argparse
import statistics
import time

import gymnasium
import numpy as np

import lockstep

NAME = "CartPole-v1"


def score(policy: lockstep.rl.Policy, episodes: int = 100) -> float:
    env = gymnasium.make_vec(NAME, episodes, vectorization_mode="sync")
    seen: np.ndarray = env.reset(seed=0)[0]
    returns, is_playing = np.zeros(episodes), np.ones(episodes, dtype=bool)
    while is_playing.any():
        seen, rewards, terminated, truncated, _ = env.step(policy.act(seen))
        returns += rewards * is_playing
        is_playing &= ~(terminated | truncated)
    return float(returns.mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    teachers: dict[str, str | gymnasium.Env[object, object]] = {
        "the built-in": NAME,
        "Gymnasium's": gymnasium.make(NAME),
    }
    for title, env in teachers.items():
        seconds, scores = [], []
        for seed in range(options.seeds):
            start = time.perf_counter()
            policy = lockstep.rl.train(env, seed=seed)
            seconds.append(time.perf_counter() - start)
            scores.append(score(policy))
        print(
            f"Trained on {title} in a median of {statistics.median(seconds):.3f} s, "
            f"{options.seeds} seeds score from {min(scores):.1f} to {max(scores):.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
