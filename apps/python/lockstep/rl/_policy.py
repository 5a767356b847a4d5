"""What training has learnt."""

import tempfile
import threading
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lockstep import _native
from lockstep._arguments import AnyPath, encoded, whole, worker_count
from lockstep.rl._host import AnyEnvironment, opened
from lockstep.rl._layout import Layout


class Policy:
    """A trained policy, from `train` or `Policy.load`. Any thread may use it."""

    def __init__(self, native: _native.Policy, layout: Layout) -> None:
        self._native = native
        self._layout = layout
        self._per_thread = threading.local()

    def act(self, observation: ArrayLike, allowed: ArrayLike | None = None) -> Any:
        """The greedy action for an observation, or an array of them for any batch of observations.

        That is the likeliest choice, or the means cut to their bounds. In an environment with
        masks, `allowed` has a truth value for each choice.
        """
        seen = np.require(observation, np.float32, ["C_CONTIGUOUS", "ALIGNED"])
        shape = self._layout.observation_shape
        batch_axes = seen.ndim - len(shape)
        if batch_axes < 0 or seen.shape[batch_axes:] != shape:
            raise ValueError(
                f"an observation has the shape {shape}, so {seen.shape} is neither one nor a batch"
            )
        masks = None if allowed is None else np.ascontiguousarray(allowed, bool).view(np.uint8)
        if not hasattr(self._per_thread, "actor"):
            self._per_thread.actor = _native.Actor(self._native)
        rows = self._per_thread.actor.act(seen, masks)
        actions = self._layout.actions(rows, seen.shape[:batch_axes])
        return actions[()] if actions.ndim == 0 else actions

    def evaluate(
        self,
        env: AnyEnvironment,
        *,
        episodes: int = 100,
        seed: int = 0,
        workers: int | None = None,
    ) -> NDArray[np.float64]:
        """Plays fresh episodes greedily, and gives the return of each. `env` is as for `train`."""
        options = whole("episodes", episodes), whole("seed", seed), worker_count(workers)
        with opened(env) as (world, _):
            return self._native.evaluate(world, *options)

    def save(self, path: AnyPath) -> None:
        """Writes a safetensors file, as the command does. A failure keeps any old file."""
        self._native.save(encoded(path))

    @classmethod
    def load(cls, path: AnyPath, env: "AnyEnvironment | None" = None) -> Self:
        """Reads what `save` or the `lockstep` command wrote. Raises `lockstep.Error`.

        The file knows observations and actions as flat rows, and choices as numbers from 0. For an
        environment whose spaces are shaped otherwise, pass it as `env`.
        """
        native = _native.load_policy(encoded(path))
        if env is None:
            return cls(native, Layout.flat(native.spaces))
        with opened(env) as (world, layout):
            if not native.fits(world):
                raise ValueError(
                    f"the policy was trained on {native.environment}, "
                    f"whose observations or actions differ from those of {env}"
                )
            return cls(native, layout)

    @property
    def environment(self) -> str:
        """The name of the environment that it was trained on."""
        return self._native.environment

    @property
    def hash(self) -> str:
        """Sixteen hexadecimal digits that depend on every bit that it has learnt."""
        return self._native.hash()

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "policy")
            self.save(file)
            return _from_bytes, (file.read_bytes(), self._layout)

    def __repr__(self) -> str:
        return f"<Policy for {self.environment}: {self.hash}>"


def _from_bytes(saved: bytes, layout: Layout) -> Policy:
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        Path(file.name).write_bytes(saved)
        return Policy(_native.load_policy(encoded(file.name)), layout)
