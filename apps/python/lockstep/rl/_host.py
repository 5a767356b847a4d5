"""Gymnasium's environments, stepped for the engine on the thread that called it."""

import copy
import itertools
import math
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lockstep import _native
from lockstep._arguments import encoded
from lockstep._errors import Error
from lockstep.rl._layout import Layout

if TYPE_CHECKING:
    import gymnasium

Env: TypeAlias = "gymnasium.Env[Any, Any]"
AnyEnvironment: TypeAlias = "str | os.PathLike[str] | Env | Callable[[], Env]"

# The values of the engine's `rl::ending`.
TERMINATED, TRUNCATED = 1, 2


@contextmanager
def opened(env: AnyEnvironment) -> Iterator[tuple[_native.Environment, Layout]]:
    """Gives the engine's view of an environment, and afterwards closes all that it made."""
    if isinstance(env, os.PathLike):
        env = os.path.abspath(env)
    if isinstance(env, str) and (env in _native.built_in_environments() or _is_library(env)):
        compiled = _native.find_environment(encoded(env))
        yield compiled, Layout.flat(compiled.spaces())
        return
    host = Host(_maker_of(env))
    try:
        yield host.describe()
    finally:
        host.close_all()


def _is_library(name: str) -> bool:
    # Gymnasium's ids may have a slash too, as in "ALE/Pong-v5".
    return name.endswith(".so") or ("/" in name and os.path.isfile(name))


def _maker_of(env: AnyEnvironment) -> Callable[[], Env]:
    built_in = ", ".join(_native.built_in_environments())
    try:
        import gymnasium
    except ImportError as missing:
        raise Error(f"{env!r} is none of {built_in}, and Gymnasium is not installed") from missing

    def make_registered(name: str) -> Env:
        try:
            return gymnasium.make(name)
        except gymnasium.error.UnregisteredEnv as unknown:
            message = f"{name!r} is none of {built_in}, and Gymnasium says: {unknown}"
            raise Error(message) from unknown

    def make_copy(original: Env) -> Env:
        try:
            return copy.deepcopy(original)
        except Exception as cause:
            raise TypeError(f"cannot copy {original}; pass a function that makes one") from cause

    if isinstance(env, str):
        return lambda: make_registered(env)
    if isinstance(env, gymnasium.Env):
        return lambda: make_copy(env)
    if callable(env):
        return env
    raise TypeError(
        "env must be a name, a single gymnasium.Env or a function that makes one, "
        f"not {type(env).__name__}"
    )


class Batch:
    """Instances that step together. Each is reset as soon as its episode ends."""

    def __init__(self, envs: list[Env], layout: Layout) -> None:
        self.envs = envs
        self._layout = layout
        self._seen = np.zeros((len(envs), *layout.observation_shape), dtype=np.float32)
        self._last_seen = np.zeros_like(self._seen)
        self._rewards = np.zeros(len(envs), dtype=np.float32)
        self._endings = np.zeros(len(envs), dtype=np.uint8)

    def reset(self, seed: int) -> NDArray[np.float32]:
        # Many environments take no more than 32 bits.
        seeds = np.random.SeedSequence(seed).generate_state(len(self.envs)).tolist()
        for i, env in enumerate(self.envs):
            self._seen[i] = self._checked(env.reset(seed=seeds[i])[0])
        return self._seen

    def step(self, rows: bytes) -> tuple[NDArray[Any], ...]:
        actions = self._layout.actions(np.frombuffer(rows, np.float32), (len(self.envs),))
        self._endings.fill(0)
        for i, env in enumerate(self.envs):
            seen, self._rewards[i], terminated, truncated, _ = env.step(actions[i])
            if terminated or truncated:
                self._endings[i] = TERMINATED if terminated else TRUNCATED
                if not terminated:
                    self._last_seen[i] = self._checked(seen)
                seen, _ = env.reset()
            self._seen[i] = self._checked(seen)
        return self._seen, self._rewards, self._endings, self._last_seen

    def _checked(self, seen: Any) -> Any:
        """NumPy would broadcast an observation that is too small."""
        if np.shape(seen) != self._layout.observation_shape:
            raise ValueError(
                f"{self.envs[0]} gave an observation of shape {np.shape(seen)}, "
                f"but its space's is {self._layout.observation_shape}"
            )
        return seen


class Host:
    """Keeps the batches that the engine opens, each under a number."""

    def __init__(self, make: Callable[[], Env]) -> None:
        self._make = make
        self._open: dict[int, Env] = {}  # by the `id` of what each wraps
        self._batches: dict[int, Batch] = {}
        self._numbers = itertools.count()

    def describe(self) -> tuple[_native.Environment, Layout]:
        from gymnasium.spaces import Box, Discrete

        env = self._new_instance()
        seen, acted = env.observation_space, env.action_space
        if not isinstance(seen, Box):
            raise TypeError(
                f"observations must be a Box, not {seen}; try gymnasium.wrappers.FlattenObservation"
            )
        actions: tuple[int, list[float], list[float]]  # the choices, or the bounds
        if isinstance(acted, Discrete):
            self._layout = Layout(seen.shape, (), str(acted.dtype), int(acted.start))
            actions = int(acted.n), [], []
        elif isinstance(acted, Box) and np.issubdtype(acted.dtype, np.floating):
            low, high = acted.low.ravel().tolist(), acted.high.ravel().tolist()
            bounds = (tuple(low), tuple(high)) if acted.low.itemsize > 4 else None
            self._layout = Layout(seen.shape, acted.shape, str(acted.dtype), bounds=bounds)
            actions = 0, low, high
        else:
            raise TypeError(f"actions must be Discrete or a Box of floats, not {acted}")
        name = env.spec.id if env.spec else type(env.unwrapped).__name__
        return _native.host_environment(self, name, math.prod(seen.shape), *actions), self._layout

    def open(self, instances: int) -> int:
        number = next(self._numbers)
        envs = [self._new_instance() for _ in range(instances)]
        self._batches[number] = Batch(envs, self._layout)
        return number

    def reset(self, number: int, seed: int) -> NDArray[np.float32]:
        return self._batches[number].reset(seed)

    def step(self, number: int, rows: bytes) -> tuple[NDArray[Any], ...]:
        return self._batches[number].step(rows)

    def close(self, number: int) -> None:
        for env in self._batches.pop(number).envs:
            self._open.pop(id(env.unwrapped)).close()

    def close_all(self) -> None:
        with ExitStack() as closing:
            while self._open:
                closing.callback(self._open.popitem()[1].close)

    def _new_instance(self) -> Env:
        import gymnasium

        env = self._make()
        if not isinstance(env, gymnasium.Env):
            raise TypeError(f"env() must return a single gymnasium.Env, not {type(env).__name__}")
        if id(env.unwrapped) in self._open:
            raise ValueError("env() must make a new environment each time, and returned an old one")
        self._open[id(env.unwrapped)] = env
        return env
