"""Trains a perceptron on Fashion-MNIST with DistributedDataParallel.

    torchrun --nproc-per-node 2 ddp_fashion_mnist.py

Only the import and the back end's name are Lockstep's. The data is Debian's dataset-fashion-mnist.
"""

import argparse
import gzip
from collections.abc import Iterator
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn

import lockstep.torch  # noqa: F401

FOLDER = Path("/usr/share/datasets/fashion-mnist")
BATCH = 128  # over all the ranks


def load(folder: Path, part: str) -> tuple[torch.Tensor, torch.Tensor]:
    def read(name: str, header: int) -> torch.Tensor:
        data = bytearray(gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes()))
        return torch.frombuffer(data, dtype=torch.uint8)[header:]

    return read("images-idx3", 16).view(-1, 784) / 255 - 0.286, read("labels-idx1", 8).long()


def perceptron() -> nn.Module:
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10)
    )


def train(model: nn.Module, images: torch.Tensor, labels: torch.Tensor) -> Iterator[float]:
    """Takes a step for each loss that it yields, which is of this rank's share of the batch."""
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    shuffler = torch.Generator().manual_seed(0)
    while True:
        order = torch.randperm(len(labels), generator=shuffler)
        for batch in order[: len(order) // BATCH * BATCH].split(BATCH):
            rows = batch[dist.get_rank() :: dist.get_world_size()]
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(model(images[rows]), labels[rows])
            loss.backward()
            optimiser.step()
            yield loss.item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="lockstep")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    parser.add_argument("--epochs", type=int, default=3)
    options = parser.parse_args()

    torch.set_flush_denormal(True)
    dist.init_process_group(options.backend)
    images, labels = load(options.folder, "train")
    test_images, test_labels = load(options.folder, "t10k")
    net = perceptron()
    losses = train(nn.parallel.DistributedDataParallel(net), images, labels)
    for epoch in range(1, options.epochs + 1):
        loss = torch.tensor([next(losses) for _ in range(len(labels) // BATCH)]).mean()
        dist.all_reduce(loss)
        if dist.get_rank() == 0:
            accuracy = (net(test_images).argmax(1) == test_labels).float().mean()
            print(f"epoch {epoch}: loss {loss / dist.get_world_size():.4f} accuracy {accuracy:.4f}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
