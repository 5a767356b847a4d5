"""For each seed on standard input: how long Stable-Baselines3 trains until it solves CartPole."""

import sys
import time

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env

TARGET = 475
EPISODES = 100
TIME_LIMIT = 500


def reaches_target(model: PPO, seed: int) -> bool:
    """Whether the greedy policy's mean return does. It gives up once that is out of reach."""
    envs = gymnasium.make_vec("CartPole-v1", EPISODES, vectorization_mode="vector_entry_point")
    observations, _ = envs.reset(seed=seed)
    has_fallen = np.zeros(EPISODES, dtype=bool)
    best_total = EPISODES * TIME_LIMIT
    for _ in range(TIME_LIMIT):
        best_total -= int(has_fallen.sum())
        if best_total < EPISODES * TARGET:
            return False
        actions, _ = model.predict(observations, deterministic=True)
        observations, _, terminated, _, _ = envs.step(actions)
        has_fallen |= terminated
    return True


class StopWhenSolved(BaseCallback):
    """Scores the policy after every update, with the clock stopped."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.seed = seed
        self.is_solved = False
        self.scoring_seconds = 0.0

    def _on_rollout_start(self) -> None:
        start = time.perf_counter()
        self.is_solved = reaches_target(self.model, self.seed + self.num_timesteps)
        self.scoring_seconds += time.perf_counter() - start

    def _on_step(self) -> bool:
        return not self.is_solved


def solve(seed: int) -> None:
    # The settings that RL Baselines3 Zoo tuned for CartPole-v1.
    model = PPO(
        "MlpPolicy",
        make_vec_env("CartPole-v1", n_envs=8, seed=seed),
        n_steps=32,
        batch_size=256,
        n_epochs=20,
        gamma=0.98,
        gae_lambda=0.8,
        ent_coef=0.0,
        learning_rate=lambda left: 1e-3 * left,
        clip_range=lambda left: 0.2 * left,
        seed=seed,
        device="cpu",
    )
    stop = StopWhenSolved(seed)
    start = time.perf_counter()
    model.learn(100_000, callback=stop)
    seconds = time.perf_counter() - start - stop.scoring_seconds
    if not stop.is_solved:
        sys.exit(f"Stable-Baselines3 did not solve CartPole with seed {seed}")
    print(f"steps {model.num_timesteps}\nseconds {seconds}", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)  # networks this small run slower on more
    print("ready", flush=True)
    for line in sys.stdin:
        solve(int(line))
