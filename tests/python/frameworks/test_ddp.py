"""PyTorch's own kinds of parallelism give on the back end what they give on gloo."""

import contextlib

import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks import default_hooks, powerSGD_hook
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.nn.parallel import DistributedDataParallel


class Net(nn.Module):
    def __init__(self, sparse=False):
        super().__init__()
        self.words = nn.Embedding(20, 8, sparse=sparse)
        self.body = nn.Sequential(nn.Linear(8, 16), nn.BatchNorm1d(16), nn.Tanh(), nn.Linear(16, 8))
        self.extra = nn.Linear(8, 8)

    def forward(self, words, skip=False):
        hidden = self.body(self.words(words))
        return (hidden if skip else self.extra(hidden)).square().mean()


def train(rank, group, variant):
    torch.manual_seed(rank)
    net = Net(sparse=variant == "sparse").double()
    model = DistributedDataParallel(
        net,
        process_group=group,
        bucket_cap_mb=0.0005,
        find_unused_parameters=variant == "unused",
        static_graph=variant == "static",
        gradient_as_bucket_view=variant == "static",
    )
    if variant == "float16":
        model.register_comm_hook(group, default_hooks.fp16_compress_hook)
    if variant == "power_sgd":
        state = powerSGD_hook.PowerSGDState(group, start_powerSGD_iter=2, min_compression_rate=0.5)
        model.register_comm_hook(state, powerSGD_hook.powerSGD_hook)
    if variant == "zero":
        optimiser = ZeroRedundancyOptimizer(net.parameters(), torch.optim.SGD, group, lr=0.1)
    else:
        optimiser = torch.optim.SGD(net.parameters(), lr=0.1)

    with model.join(enable=variant == "join"):
        for step in range(5 + rank * (variant == "join")):
            optimiser.zero_grad()
            with model.no_sync() if variant == "no_sync" else contextlib.nullcontext():
                model(torch.randint(20, [9]), variant == "unused" and rank <= step).backward()
            model(torch.randint(20, [9])).backward()
            optimiser.step()
    return net.state_dict()


@pytest.mark.parametrize(
    "variant", ["plain", "unused", "no_sync", "static", "sparse", "join", "zero", "float16"]
)
def test_ddp_agrees_with_gloo(rank, variant):
    expected = train(rank, dist.new_group(backend="gloo"), variant)
    rounding = 2e-3 if variant == "float16" else 1e-12
    torch.testing.assert_close(train(rank, None, variant), expected, rtol=0, atol=rounding)


def test_power_sgd_keeps_the_ranks_equal(rank):
    """Its callbacks' calls are not in one order on gloo's two threads, so gloo is no reference."""
    weights = train(rank, dist.group.WORLD, "power_sgd")["extra.weight"]
    everyone = [None] * 3
    dist.all_gather_object(everyone, weights)
    assert all(torch.equal(weights, other) for other in everyone)


def test_fully_shard_agrees_with_gloo(rank):
    def run(group):
        torch.manual_seed(0)
        net = fully_shard(Net().double(), mesh=DeviceMesh.from_group(group, "cpu"))
        optimiser = torch.optim.SGD(net.parameters(), lr=0.1)
        for step in range(3):
            optimiser.zero_grad()
            net(torch.arange(9) + rank + step).backward()
            optimiser.step()
        return [weights.full_tensor() for weights in net.parameters()]

    torch.testing.assert_close(run(dist.group.WORLD), run(dist.new_group(backend="gloo")))


def test_a_failure_comes_out_of_backward(rank):
    model = DistributedDataParallel(nn.Linear(2, 2))
    if rank == 1:
        dist.destroy_process_group()
        return
    with pytest.raises(RuntimeError, match="process 1"):
        model(torch.ones(2)).sum().backward()
