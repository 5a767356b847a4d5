"""Whole programs: the examples, and ranks that die, end early or are on different hosts."""

import re
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.timeout(600)

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "apps/python/examples"
TORCHRUN = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
TORCHRUN += ["--local-addr=127.0.0.1"]


def figure(name, *command):
    ended = subprocess.run([sys.executable, *command], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return float(re.search(rf"{name} (\S+)", ended.stdout)[1])


def test_ddp_learns_fashion_mnist_under_torchrun():
    assert figure("accuracy", *TORCHRUN, EXAMPLES / "ddp_fashion_mnist.py", "--epochs=1") > 0.8


def test_the_physics_informed_network_finds_the_analytic_solution():
    assert figure("error", EXAMPLES / "pinn_poisson.py") < 1e-3


@pytest.mark.parametrize("framework", ["jax", "tensorflow"])
def test_two_ranks_learn_what_one_does(framework):
    one, two = (figure("loss", EXAMPLES / f"{framework}_data_parallel.py", n) for n in "12")
    assert two < 0.01 and two == pytest.approx(one, rel=0.02)


def test_pytorch_finds_the_back_end_by_its_entry_point(tmp_path):
    group = "torch.distributed.backends"
    points = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    (installed := tmp_path / "lockstep_bsp-0.dist-info").mkdir()
    (installed / "entry_points.txt").write_text(f"[{group}]\nlockstep={points[group]['lockstep']}")
    script = "import torch.distributed as d\n"
    script += "d.init_process_group('lockstep', store=d.HashStore(), rank=0, world_size=1)\n"
    subprocess.run([sys.executable, "-c", script + "d.barrier()"], cwd=tmp_path, check=True)


def two_ranks(tmp_path, body, second_prefix=()):
    """Returns each rank's exit status and its errors."""
    script = (
        "import os, sys, torch, torch.distributed as dist, lockstep.torch\n"
        "rank = int(sys.argv[1])\n"
        f"dist.init_process_group('lockstep', 'file://{tmp_path}/store', rank=rank, world_size=2)\n"
    )
    ranks = [
        subprocess.Popen(
            [*prefix, sys.executable, "-c", script + body, str(rank)],
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank, prefix in enumerate([(), second_prefix])
    ]
    try:
        errors = [rank.communicate(timeout=100)[1] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    return [rank.returncode for rank in ranks], errors


def test_a_killed_rank_is_an_exception_in_the_other(tmp_path):
    body = "dist.barrier()\nif rank: os.kill(os.getpid(), 9)\ndist.all_reduce(torch.ones(1))"
    statuses, errors = two_ranks(tmp_path, body)
    assert statuses == [1, -signal.SIGKILL]
    assert re.search(r"lockstep.Error: process 1 \(pid \d+\) died", errors[0])


def test_a_program_may_end_with_a_call_under_way(tmp_path):
    body = "side = dist.new_group()\n"
    body += "dist.barrier(side) if rank else dist.all_reduce(torch.ones(1), async_op=True)"
    statuses, errors = two_ranks(tmp_path, body)
    assert statuses == [0, 1] and "process 0" in errors[1]


def test_ranks_that_do_not_share_memory_are_refused(tmp_path):
    """The second has the same host name, boot id and file names, but a /dev/shm of its own."""
    apart = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    apart += ['mount -t tmpfs none /dev/shm && exec "$@"', "sh"]
    if subprocess.run([*apart, "true"]).returncode != 0:
        pytest.skip("mount namespaces are not allowed here")
    statuses, errors = two_ranks(tmp_path, "", apart)
    assert statuses == [1, 1]
    for text in errors:
        assert re.search(r'rank 1 \(on .*\) does not share /dev/shm with rank 0.*use "gloo"', text)
