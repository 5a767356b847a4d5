"""The built-in environments, against Gymnasium's own."""

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics

from lockstep import rl

STATE_OF = {
    "CartPole-v1": lambda seen: seen,
    "Pendulum-v1": lambda seen: [np.arctan2(seen[1], seen[0]), seen[2]],
    "Acrobot-v1": lambda seen: [*np.arctan2(seen[[1, 3]], seen[[0, 2]]), *seen[4:]],
    "MountainCarContinuous-v0": lambda seen: seen,
}


@pytest.mark.parametrize("name", rl.environments())
def test_each_step_is_gymnasiums_from_the_same_state(name):
    ours, theirs = rl.make_vec(name, 2), gymnasium.make_vec(name, 2, vectorization_mode="sync")
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert ours.metadata["autoreset_mode"] == theirs.metadata["autoreset_mode"]
    seen, _ = ours.reset(seed=1)
    theirs.reset(seed=1)
    ours.action_space.seed(1)
    had_ended, resets = np.zeros(2, bool), 0
    while resets < 2:
        for env, row in zip(theirs.envs, seen, strict=True):
            env.unwrapped.state = np.array(STATE_OF[name](row), dtype=np.float64)
        actions = ours.action_space.sample()
        seen, rewards, *endings, _ = ours.step(actions)
        expected, expected_rewards, *expected_endings, _ = theirs.step(actions)
        assert seen in ours.observation_space
        assert np.allclose(seen[~had_ended], expected[~had_ended], atol=1e-4)
        assert np.allclose(rewards, expected_rewards, atol=1e-4)
        assert np.array_equal(endings, expected_endings)
        resets, had_ended = resets + had_ended.sum(), np.logical_or(*endings)


def test_seeds_are_each_instances_own():
    env = rl.make_vec("CartPole-v1", 600)
    first, second = env.reset(seed=5)[0], env.reset()[0]
    assert len(np.unique([first, second], axis=1)[0]) == 600 and (first != second).all()
    np.testing.assert_array_equal([env.reset(seed=5)[0], env.reset()[0]], [first, second])
    np.testing.assert_array_equal(
        rl.make_vec("CartPole-v1", 2).reset(seed=[7, 5])[0], first[[2, 0]]
    )


def test_gymnasiums_wrappers_take_it():
    env = NormalizeObservation(RecordEpisodeStatistics(rl.make_vec("Pendulum-v1", 3)))
    env.reset(seed=0)
    for _ in range(200):
        *_, info = env.step(np.full((3, 1), 100.0))
    assert info["episode"]["l"].tolist() == [200] * 3
    env.close()


@pytest.mark.parametrize(
    "name, actions",
    [
        ("CartPole-v1", [0]),
        ("CartPole-v1", [0, 2]),
        ("CartPole-v1", [0, 0.5]),
        ("Pendulum-v1", [[0], [np.nan]]),
    ],
)
def test_bad_actions(name, actions):
    env = rl.make_vec(name, 2)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(actions)
    env.reset()
    with pytest.raises(ValueError, match="actions must"):
        env.step(actions)
