"""Data-parallel steps in JAX: fits y = sin 3x with a small network.

    python jax_data_parallel.py [RANKS]

The gradient and the update are compiled, and the collective runs between them.
"""

import sys

import jax
import jax.numpy as jnp

import lockstep

SAMPLES = 256
STEPS = 2000
Weights = dict[str, jax.Array]


def loss(weights: Weights, x: jax.Array) -> jax.Array:
    """A rank's part of the mean, so that shares of any size add up to it."""
    y = jnp.tanh(x[:, None] * weights["in"] + weights["bias"]) @ weights["out"]
    return jnp.square(y - jnp.sin(3 * x)).sum() / SAMPLES


def update(weights: Weights, gradient: Weights) -> Weights:
    return {name: weights[name] - 0.05 * gradient[name] for name in weights}


def train(group: lockstep.ProcessGroup) -> float:
    slopes, biases = 2 * jax.random.normal(jax.random.key(0), (2, 16))
    weights = {"in": slopes, "bias": biases, "out": jnp.zeros(16)}
    x = jnp.linspace(-1, 1, SAMPLES)[group.rank :: group.size]
    gradient_of, updated = jax.jit(jax.grad(loss)), jax.jit(update)
    for _ in range(STEPS):
        weights = updated(weights, jax.tree.map(group.all_reduce, gradient_of(weights, x)))
    return float(group.all_reduce(loss(weights, x)))


if __name__ == "__main__":
    losses = lockstep.spawn(train, int(sys.argv[1]) if sys.argv[1:] else 2)
    print(f"loss {losses[0]:.6f}")
