#!/usr/bin/env python3
"""Modelled times of the bridge's calls, for the tables in docs/mpi.md.

It follows the choices in runtime/cluster/mpi (routes.hpp and channel.cpp) and runtime/transport,
for floats and a power of two of ranks on each node. Nothing overlaps, and no link is shared.
"""

import argparse
import math
from dataclasses import dataclass

KIB = 1024
MIB = KIB * KIB
LONGEST_LETTER = 512 * KIB
WORTH_A_LETTER = 16 * KIB
MOST_WITHOUT_RELAYS = 8
ROUNDS_PER_BARRIER = 8


@dataclass(frozen=True)
class Network:
    flight: float  # seconds for a small message, one way
    letter: float  # seconds of CPU to send one more and receive one more
    wire: float  # bytes a second, each way
    copy: float = 20e9  # bytes a second, for staging and adding
    eager: int = 64 * KIB  # a longer message waits for a handshake

    def send(self, peers: int, size: float) -> float:
        """A node sends so many bytes to each of its peers, and receives as much."""
        flights = 1 if size < self.eager else 3
        return flights * self.flight + (peers - 1) * self.letter + peers * size / self.wire

    def tell_all(self, nodes: int, size: float) -> float:
        """Every node sends so many bytes to everyone."""
        if nodes <= MOST_WITHOUT_RELAYS or size > WORTH_A_LETTER:
            return self.send(nodes - 1, size)
        gaps = (1 << step for step in range(math.ceil(math.log2(nodes))))
        steps = sum(self.send(1, min(gap, nodes - gap) * size) for gap in gaps)
        return steps + 2 * nodes * size / self.copy

    def barrier(self, nodes: int) -> float:
        return self.tell_all(nodes, 0)

    def sync(self, nodes: int) -> float:
        """With a mailbox, each node tells each how much mail it has."""
        return max(self.send(nodes - 1, 128), self.barrier(nodes))

    def all_reduce(self, nodes: int, size: int) -> float:
        worth_a_round = 47 * KIB + (nodes - 1) * WORTH_A_LETTER
        if (nodes - 1) * size <= worth_a_round or (nodes == 2 and size > 2 * worth_a_round):
            rounds = math.ceil(size / LONGEST_LETTER)
            return rounds * self.tell_all(nodes, size / rounds) + nodes * size / self.copy
        share = 1 << int(math.log2(32 * MIB / nodes))
        rounds = math.ceil(size / nodes / min(max(share, WORTH_A_LETTER), LONGEST_LETTER))
        window = size / nodes / rounds
        both_ways = self.send(nodes - 1, window) + self.tell_all(nodes, window)
        barriers = 1 + rounds // ROUNDS_PER_BARRIER if nodes > MOST_WITHOUT_RELAYS else 0
        return rounds * both_ways + barriers * self.barrier(nodes) + 3 * size / self.copy


def duration(seconds: float) -> str:
    return f"{seconds * 1e6:.3g} µs" if seconds < 999e-6 else f"{seconds * 1e3:.3g} ms"


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--flight", type=float, required=True, help="µs, as `lockstep probe` gives")
    flags.add_argument("--letter", type=float, required=True, help="µs of CPU for each message")
    flags.add_argument("--wire", type=float, required=True, help="GB/s")
    flags.add_argument("--eager", type=int, default=64 * KIB, help="MPI's eager limit in bytes")
    flags.add_argument("--nodes", type=int, nargs="+", default=[2, 8, 64, 256, 1000])
    flags.add_argument("--bytes", type=int, nargs="+", default=[8, MIB, 100 * MIB])
    flags.add_argument("--compute", type=float, default=500, help="ms of a step's own work")
    asked = flags.parse_args()
    if min(asked.nodes) < 2 or min(asked.bytes) < 1 or asked.wire <= 0:
        flags.error("it takes at least 2 nodes, 1 byte and some bandwidth")
    net = Network(asked.flight / 1e6, asked.letter / 1e6, asked.wire * 1e9, eager=asked.eager)

    def row(name: str, cells: list[str]) -> None:
        print(f"| {name} | {' | '.join(cells)} |")

    row("Nodes", [f"{nodes:,}" for nodes in asked.nodes])
    row("---", ["---"] * len(asked.nodes))
    row("Barrier", [duration(net.barrier(nodes)) for nodes in asked.nodes])
    row("`sync` with a mailbox", [duration(net.sync(nodes)) for nodes in asked.nodes])
    for size in asked.bytes:
        times = [net.all_reduce(nodes, size) for nodes in asked.nodes]
        name = f"{size // MIB} MiB" if size % MIB == 0 else f"{size:,} B"
        row(f"All-reduce of {name}", [duration(each) for each in times])
    row(
        f"Step: {asked.compute:g} ms of work, then {name}",
        [duration(asked.compute / 1e3 + each) for each in times],
    )


if __name__ == "__main__":
    main()
