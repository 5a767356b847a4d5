"""Importing this registers the torch.distributed back end "lockstep".

    import lockstep.torch
    torch.distributed.init_process_group("lockstep")

It joins the processes of one machine through shared memory, and takes CPU tensors.
"""

import torch
import torch.distributed as dist


def _can_subclass_backend() -> bool:
    class Trial(torch._C._distributed_c10d.Backend):
        pass

    try:
        Trial(0, 1)
    except TypeError:  # it has no constructor
        return False
    return True


if not dist.is_available() or not _can_subclass_backend():
    raise ImportError(
        "lockstep.torch needs a PyTorch whose distributed back ends can be written in Python, such "
        f"as 2.16, and this is {torch.__version__}; lockstep.ProcessGroup does without that"
    )

from lockstep.torch._backend import Backend  # noqa: E402

__all__ = ["register"]


def register() -> None:
    """Registers the back end. The import does this, and so does PyTorch through an entry point."""
    dist.Backend.register_backend("lockstep", Backend, devices=["cpu"])


register()
