"""How an environment's arrays map to the engine's flat rows of float32."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lockstep import _native


@dataclass(frozen=True)
class Layout:
    observation_shape: tuple[int, ...]
    action_shape: tuple[int, ...]
    action_dtype: str
    first_choice: int = 0
    bounds: tuple[tuple[float, ...], tuple[float, ...]] | None = None
    """Of actions wider than float32, whose bounds the engine may have rounded outward."""

    @classmethod
    def flat(cls, spaces: _native.Spaces) -> Self:
        """That of a compiled environment."""
        if spaces.choices:
            return cls((spaces.observations,), (), "int64")
        return cls((spaces.observations,), (len(spaces.low),), "float32")

    def actions(self, rows: NDArray[np.float32], batch_shape: tuple[int, ...]) -> NDArray[Any]:
        actions = rows.astype(self.action_dtype).reshape(batch_shape + self.action_shape)
        if self.first_choice:
            actions += self.first_choice
        if self.bounds:
            actions.clip(*np.reshape(self.bounds, (2, *self.action_shape)), out=actions)
        return actions
