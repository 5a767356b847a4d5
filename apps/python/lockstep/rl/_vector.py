"""The built-in environments behind Gymnasium's interface."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from lockstep import _native
from lockstep._arguments import whole
from lockstep.rl._host import TERMINATED, TRUNCATED

Info = dict[str, Any]


class BuiltInVectorEnv(VectorEnv):
    """What `make_vec` returns."""

    def __init__(self, name: str, num_envs: int) -> None:
        if name not in (known := _native.built_in_environments()):
            raise ValueError(f"there is no built-in environment {name!r}; there are {known}")
        self.num_envs = whole("num_envs", num_envs, least=1)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        with gymnasium.make(name) as twin:
            self.spec = twin.spec
            self.single_observation_space = twin.observation_space
            self.single_action_space = twin.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        kind = _native.find_environment(name.encode())
        self._spaces = kind.spaces()
        self._bounds = np.array([self._spaces.low, self._spaces.high], dtype=np.float32)
        self._native = _native.VectorEnvironment(kind, self.num_envs)
        self._was_reset = False

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: Info | None = None
    ) -> tuple[NDArray[np.float32], Info]:
        """Resets every instance. The one at i gets `seed + i`, or the i-th of a list of seeds."""
        if options:
            raise ValueError(f"the built-in environments take no options, such as {[*options]}")
        if seed is None:
            seeds = self.np_random.integers(2**63, size=self.num_envs).tolist()
        elif isinstance(seed, Sequence):
            seeds = [whole("seed", each) for each in seed]
        else:
            seeds = [whole("seed", seed) + i for i in range(self.num_envs)]
        seen = self._native.reset(seeds)
        if seed is not None:
            super().reset(seed=seeds[0])
        self._was_reset = True
        return seen.reshape(self.num_envs, -1), {}

    def step(
        self, actions: ArrayLike
    ) -> tuple[
        NDArray[np.float32], NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info
    ]:
        """Steps every instance. Continuous actions are cut to their bounds."""
        if not self._was_reset:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        seen, rewards, endings = self._native.step(self._as_rows(np.asarray(actions)))
        seen = seen.reshape(self.num_envs, -1)
        return seen, rewards, endings == TERMINATED, endings == TRUNCATED, {}

    def _as_rows(self, actions: NDArray[Any]) -> NDArray[np.float32]:
        if actions.shape != self.action_space.shape:
            expected = self.action_space.shape
            raise ValueError(f"actions must have the shape {expected}, not {actions.shape}")
        if choices := self._spaces.choices:
            if actions.dtype.kind not in "biu" or actions.min() < 0 or actions.max() >= choices:
                raise ValueError(f"actions must be integers from 0 to {choices - 1}: {actions}")
        elif np.isnan(actions).any():
            raise ValueError(f"actions must not be NaN: {actions}")
        else:
            actions = actions.clip(*self._bounds)
        return np.ascontiguousarray(actions, np.float32)
