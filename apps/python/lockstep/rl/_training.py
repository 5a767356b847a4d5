"""Training by proximal policy optimisation."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypedDict, Unpack

import numpy as np

from lockstep import _native
from lockstep._arguments import worker_count
from lockstep.rl._host import AnyEnvironment, opened
from lockstep.rl._policy import Policy


class Settings(TypedDict, total=False):
    """The keywords of `train`. An environment with a built-in one's name has tuned defaults."""

    seed: int
    steps: int
    """Training ends with the update that reaches so many steps of the environment: 500,000."""
    target_return: float | None
    """Or once the greedy policy's mean over 100 episodes is two standard errors above this."""
    agents: int
    """Agents that collect experience side by side: 4."""
    envs: int
    """Instances that each agent owns: 4."""
    rollout: int
    """Steps of each instance in an update: 128."""
    quorum: float
    """Once this share of the agents have their rollouts, the rest stop where they are: 1."""
    churn: float
    """The chance, at each update, that an agent leaves or joins again: 0."""
    epochs: int
    batch: int
    hidden: Sequence[int]
    activation: Literal["tanh", "relu"]
    learning_rate: float
    anneal: bool
    """Whether the learning rate falls to zero over `steps`: True."""
    gamma: float
    gae_lambda: float
    clip: float
    value_weight: float
    entropy_weight: float
    max_gradient_norm: float
    normalise_observations: bool
    normalise_rewards: bool
    initial_deviation: float
    """Of continuous actions' noise: 1."""
    noise_correlation: float
    """Of that noise from one step to the next, which makes exploration persistent: 0."""


class Progress(NamedTuple):
    """How training stands after an update. `episodes` and what follows are of this update alone."""

    policy: Policy
    updates: int
    env_steps: int
    seconds: float
    episodes: int
    episode_return: float | None
    policy_loss: float
    value_loss: float
    entropy: float
    kl_divergence: float
    learning_rate: float
    has_reached_target: bool


def train(
    env: AnyEnvironment,
    *,
    on_update: Callable[[Progress], object] | None = None,
    workers: int | None = None,
    **settings: Unpack[Settings],
) -> Policy:
    """Trains a policy by PPO. Unless `quorum` is set, its bits do not depend on `workers`.

    `env` is the name of a built-in environment, the path of a compiled one, or any Gymnasium
    environment with Box observations and Discrete or Box actions: its id, a function that makes
    one, or one to be copied. Python's environments are stepped on the calling thread, and their
    exceptions come out here.

    `on_update` is called on this thread after each update. It ends training by returning True, and
    can keep `progress.policy`, which would otherwise be lost to Ctrl-C. `Settings` has the rest.
    """
    if on_update is not None and not callable(on_update):
        raise TypeError(f"on_update must be callable, not {on_update!r}")
    with opened(env) as (world, layout):

        def tell(fields: tuple[Any, ...], learnt: _native.Policy) -> bool:
            assert on_update is not None
            answer = on_update(Progress(Policy(learnt, layout), *fields))
            # Not any true value: a callback may well end with `file.write`, which returns a count.
            return answer is True or answer is np.True_

        listener = None if on_update is None else tell
        return Policy(_native.train(world, dict(settings), listener, worker_count(workers)), layout)
