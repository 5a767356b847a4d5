"""For each line on standard input: trains one more epoch of Fashion-MNIST with PyTorch.

usage: torch_peer.py FOLDER THREADS
"""

import gzip
import sys
import time
from pathlib import Path

import torch
from torch import nn

BATCH = 128


def read_idx(path: Path, header: int) -> torch.Tensor:
    return torch.frombuffer(bytearray(gzip.decompress(path.read_bytes())), dtype=torch.uint8)[
        header:
    ]


def main() -> None:
    folder = Path(sys.argv[1])
    torch.set_num_threads(int(sys.argv[2]))
    torch.set_flush_denormal(True)
    images = read_idx(folder / "train-images-idx3-ubyte.gz", 16).reshape(-1, 784).float()
    images = (images - images.mean()) / images.std()
    labels = read_idx(folder / "train-labels-idx1-ubyte.gz", 8).long()

    net = nn.Sequential(
        nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10)
    )
    optimiser = torch.optim.Adam(net.parameters(), lr=1e-3, fused=True)
    print("ready", flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        total = 0.0
        for rows in torch.randperm(len(labels)).split(BATCH):
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(net(images.index_select(0, rows)), labels[rows])
            loss.backward()
            optimiser.step()
            total += loss.item() * len(rows)
        print(time.perf_counter() - start, total / len(labels), flush=True)


if __name__ == "__main__":
    main()
