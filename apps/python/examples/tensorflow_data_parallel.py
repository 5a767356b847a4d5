"""Data-parallel steps in TensorFlow: fits y = sin 3x with a small Keras model.

    python tensorflow_data_parallel.py [RANKS]

The gradient and the update are graphs, and the collective runs between them.
"""

import sys

import tensorflow as tf

import lockstep

SAMPLES = 256
STEPS = 300


def train(group: lockstep.ProcessGroup) -> float:
    tf.keras.utils.set_random_seed(group.rank)
    dense = tf.keras.layers.Dense
    model = tf.keras.Sequential([tf.keras.Input([1]), dense(16, activation="tanh"), dense(1)])
    for weights in model.weights:
        weights.assign(group.broadcast(weights.value))
    optimiser = tf.keras.optimizers.Adam(0.03)
    x = tf.linspace(-1.0, 1.0, SAMPLES)[group.rank :: group.size, None]

    def loss_and_gradients() -> tuple[tf.Tensor, list[tf.Tensor]]:
        with tf.GradientTape() as tape:
            # A rank's part of the mean, so that shares of any size add up to it.
            loss = tf.reduce_sum(tf.square(model(x) - tf.sin(3 * x))) / SAMPLES
        return loss, tape.gradient(loss, model.trainable_weights)

    optimiser.build(model.trainable_weights)
    differentiate, update = tf.function(loss_and_gradients), tf.function(optimiser.apply)
    for _ in range(STEPS):
        loss, gradients = tf.nest.map_structure(group.all_reduce, differentiate())
        update(gradients)
    return float(loss)


if __name__ == "__main__":
    losses = lockstep.spawn(train, int(sys.argv[1]) if sys.argv[1:] else 2)
    print(f"loss {losses[0]:.6f}")
