"""Reinforcement learning by PPO, on Lockstep's environments or on Gymnasium's.

    policy = lockstep.rl.train("CartPole-v1")
    action = policy.act(observation)

Gymnasium is needed only for its own environments and for `make_vec`.
"""

from typing import TYPE_CHECKING, Any

from lockstep import _native
from lockstep.rl._policy import Policy
from lockstep.rl._training import Progress, Settings, train

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv

__all__ = ["Policy", "Progress", "Settings", "environments", "make_vec", "train"]


def environments() -> list[str]:
    """The names of the built-in environments."""
    return _native.built_in_environments()


def make_vec(name: str, num_envs: int = 1) -> "VectorEnv[Any, Any, Any]":
    """So many instances of a built-in environment, as a `gymnasium.vector.VectorEnv`.

    It has the spaces and the rules of Gymnasium's own, with other random numbers. An instance that
    has ended is reset by the next step.
    """
    from lockstep.rl._vector import BuiltInVectorEnv

    return BuiltInVectorEnv(name, num_envs)
