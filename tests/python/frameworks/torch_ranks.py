"""The ranks' side of conftest.py, under a name that they can import."""

import os
import traceback
from datetime import timedelta

import torch.distributed as dist

import lockstep.torch  # noqa: F401

SIZE = 3
os.environ["GLOO_SOCKET_IFNAME"] = "lo"


def run_in_rank(group, calls, folder):
    failures = {}
    for number, (name, (test, arguments)) in enumerate(calls.items()):
        store = dist.FileStore(f"{folder}/{number}", SIZE)
        dist.init_process_group(
            "lockstep", store=store, rank=group.rank, world_size=SIZE, timeout=timedelta(seconds=60)
        )
        try:
            test(rank=group.rank, **arguments)
        except BaseException:
            failures[name] = f"rank {group.rank}: {traceback.format_exc()}"
        if dist.is_initialized():
            dist.destroy_process_group()
        group.barrier()
    return failures
