"""Training, on built-in environments and on Gymnasium's, and the policies that come of it."""

import json
import pickle
import subprocess
import sys
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiDiscrete

import lockstep
from lockstep import rl


@pytest.fixture(scope="module")
def balancer():
    return rl.train("CartPole-v1")


class Signpost(gymnasium.Env):
    """One cell of a 2 by 2 picture is lit, and the action that names it is rewarded."""

    observation_space = Box(0, 255, (2, 2), np.uint8)
    action_space = Discrete(4, start=-1)
    closed = False

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.lit = self.np_random.integers(4)
        return 255 * np.eye(4, dtype=np.uint8)[self.lit].reshape(2, 2), {}

    def step(self, action):
        assert action in self.action_space
        assert threading.current_thread() is threading.main_thread()
        return np.zeros((2, 2), np.uint8), self.reward(action), True, False, {}

    def reward(self, action):
        return action == self.lit - 1

    def close(self):
        self.closed = True


class Dials(Signpost):
    action_space = Box(0, 1, (2, 2), np.float64)

    def reward(self, action):
        return 2 * action.flat[self.lit] - action.sum()


PICTURES = 255 * np.eye(4).reshape(4, 2, 2)
BRIEFLY = {"steps": 3000, "rollout": 16, "learning_rate": 0.01, "hidden": [16]}


def test_the_built_in_cart_pole_teaches_gymnasiums_own(balancer):
    env = gymnasium.make("CartPole-v1")
    total = 0
    for seed in range(10):
        seen, _ = env.reset(seed=seed)
        has_ended = False
        while not has_ended:
            seen, reward, *endings, _ = env.step(balancer.act(seen))
            total, has_ended = total + reward, any(endings)
    assert total / 10 >= 475
    assert balancer.evaluate(env, episodes=3).tolist() == [500] * 3


def test_the_command_trains_and_reads_the_same_policy(balancer, tmp_path):
    command = [sys.executable, "-m", "lockstep", "rl", "train", "CartPole-v1", "--json"]
    report = subprocess.run([*command, "--out", tmp_path / "run"], capture_output=True, text=True)
    assert balancer.hash in json.loads(report.stdout).values()
    balancer.save(tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "run/policy.safetensors").read_bytes()
    assert rl.Policy.load(tmp_path / "ours").hash == balancer.hash


def test_discrete_actions_that_do_not_start_at_zero(tmp_path):
    policy = rl.train(Signpost, **BRIEFLY)
    policy.save(tmp_path / "policy")
    copies = pickle.loads(pickle.dumps(policy)), rl.Policy.load(tmp_path / "policy", Signpost)
    for each in policy, *copies:
        assert each.act(PICTURES).tolist() == [-1, 0, 1, 2]
    assert policy.act(PICTURES[3]) in Signpost.action_space
    assert policy.act(PICTURES.reshape(2, 2, 2, 2)).shape == (2, 2)
    assert policy.act(PICTURES[:0]).shape == (0,)


def test_box_actions_keep_their_shape_type_and_bounds():
    policy = rl.train(Dials(), **BRIEFLY)
    assert policy.act(PICTURES[0]) in Dials.action_space
    assert policy.act(PICTURES).reshape(4, 4).argmax(axis=1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("shape", [(), (2, 2)])
def test_actions_keep_to_bounds_that_float32_cannot_hold(shape):
    class Narrow(Signpost):
        action_space = Box(0.7, 0.8, shape, np.float64)  # both are rounded outward

        def step(self, action):
            assert np.min(action) >= 0.7 and np.max(action) <= 0.8
            return PICTURES[0], 0.0, True, False, {}

    policy = pickle.loads(pickle.dumps(rl.train(Narrow, steps=256, rollout=16)))
    assert policy.act(PICTURES[0]).min() == policy.act(PICTURES).min() == 0.7


def test_the_bits_depend_on_the_seed_and_not_on_the_workers():
    def bits(**settings):
        return rl.train("MountainCar-v0", steps=1000, rollout=32, **settings).hash

    assert bits(workers=1) == bits(workers=3) != bits(seed=1)


def test_only_a_truncated_episodes_last_observation_counts():
    def bits(last, truncated):
        class Ending(Signpost):
            def step(self, action):
                return np.full((2, 2), last), 1.0, not truncated, truncated, {}

        return rl.train(Ending, steps=512, rollout=16).hash

    assert bits(0, truncated=False) == bits(9, truncated=False)
    assert bits(0, truncated=True) != bits(9, truncated=True)


def test_on_update_may_use_lockstep_and_end_the_training():
    heard = []

    def on_update(progress):
        heard.append(progress)
        assert progress.policy.evaluate("CartPole-v1", episodes=2).min() > 0
        return progress.updates == 3

    policy = rl.train("CartPole-v1", agents=2, envs=3, rollout=10, on_update=on_update)
    assert [(each.updates, each.env_steps) for each in heard] == [(1, 60), (2, 120), (3, 180)]
    assert heard[0].policy.hash != heard[-1].policy.hash == policy.hash


@pytest.mark.parametrize("method", [None, "reset", "step", "on_update"])
def test_an_exception_comes_out_as_itself_and_every_instance_is_closed(method):
    made, failure = [], OSError("unplugged")

    def fail(*_, **__):
        raise failure

    def make():
        made.append(Signpost())
        if method and len(made) == 7:
            setattr(made[-1], method, fail)
        return made[-1]

    try:
        rl.train(make, steps=1, rollout=4, on_update=fail if method == "on_update" else None)
    except OSError as caught:
        assert caught is failure
    else:
        assert method is None
    assert len(made) >= 7 and all(env.closed for env in made)


def changed(**parts):
    return type("Changed", (Signpost,), parts)


@pytest.mark.parametrize(
    "env, settings, kind, text",
    [
        ("CartPole-v1", {"gama": 1}, TypeError, "no setting 'gama'.* gamma"),
        ("CartPole-v1", {"agents": -1}, TypeError, "agents must be a whole number"),
        ("CartPole-v1", {"gamma": 2}, lockstep.Error, "gamma must be at least 0 and at most 1"),
        ("CartPole-v1", {"activation": "elu"}, ValueError, "one of 'tanh', 'relu'"),
        ("Nowhere-v0", {}, lockstep.Error, "none of CartPole-v1"),
        ("./nowhere.so", {}, lockstep.Error, "nowhere.so"),
        ("FrozenLake-v1", {}, TypeError, "FlattenObservation"),
        (3, {}, TypeError, "env must be"),
        (lambda one=Signpost(): one, {}, ValueError, "a new environment each time"),  # noqa: B008
        (changed(action_space=MultiDiscrete([2, 2])), {}, TypeError, "Discrete or a Box"),
        (changed(reset=lambda *_, **__: (0, {})), {}, ValueError, r"observation of shape \(\)"),
        (changed(reward=lambda *_: np.nan), {}, lockstep.Error, "Changed .*NaN"),
    ],
)
def test_bad_environments_and_settings(env, settings, kind, text):
    with pytest.raises(kind, match=text):
        rl.train(env, **settings)


def test_a_policy_refuses_what_it_was_not_trained_for(balancer, tmp_path):
    with pytest.raises(ValueError, match=r"shape \(4,\), so \(4, 2\)"):
        balancer.act(np.zeros((4, 2)))
    with pytest.raises(lockstep.Error, match="NaN"):
        balancer.act([0, 0, 0, np.nan])
    with pytest.raises(lockstep.Error, match="differ"):
        balancer.evaluate("Acrobot-v1")
    balancer.save(tmp_path / "policy")
    with pytest.raises(ValueError, match="differ"):
        rl.Policy.load(tmp_path / "policy", Signpost)
