"""torch.distributed's calls on the back end, in three processes; see conftest.py."""

import os
import signal
import threading
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist
from torch.distributed import ReduceOp

import lockstep


def values(rank, dtype=torch.int64):
    return (torch.arange(12).view(6, 2) % 5 + rank).to(dtype)


def every_collective(rank, group, is_async):
    """Returns all the outputs."""
    outputs, handles = [], []

    def call(collective, output, *arguments, **options):
        outputs.append(output)
        handles.append(collective(output, *arguments, **options, group=group, async_op=is_async))

    def blanks(*shape):
        return [torch.zeros(shape, dtype=torch.int64) for _ in range(3)]

    for dtype in (torch.bfloat16, torch.float16, torch.float64, torch.uint8, torch.bool):
        for op in (ReduceOp.SUM, ReduceOp.PRODUCT, ReduceOp.MIN, ReduceOp.MAX):
            call(dist.all_reduce, values(rank, dtype), op)
    for op in (ReduceOp.BAND, ReduceOp.BOR, ReduceOp.BXOR):
        call(dist.all_reduce, values(rank), op)
    call(dist.all_reduce, values(rank, torch.complex64) * 1j)
    call(dist.all_reduce, torch.empty(0))
    call(dist.broadcast, values(rank), 2)
    call(dist.all_gather, blanks(6, 2), values(rank))
    call(dist.all_gather_single, torch.cat(blanks(6, 2)), values(rank))
    call(dist.scatter, blanks(2, 2)[0], list(values(1).split(2)) if rank == 1 else None, 1)
    call(dist.reduce_scatter, blanks(2, 2)[0], list(values(rank).split(2)))
    call(dist.reduce_scatter_single, blanks(2, 2)[0], values(rank))
    call(dist.all_to_all_single, blanks(6, 2)[0], values(rank))
    call(
        dist.all_to_all_single,
        torch.cat(blanks(rank + 1, 2)),
        values(rank),
        [rank + 1] * 3,
        [1, 2, 3],
    )
    call(dist.all_to_all, blanks(2, 2), list(values(rank).split(2)))
    gathered = blanks(6, 2) if rank == 1 else None
    call(dist.gather, values(rank), gathered, 1)
    reduced = values(rank)
    handles.append(dist.reduce(reduced, 1, group=group, async_op=is_async))
    handles.append(dist.barrier(group, async_op=is_async))
    for handle in filter(None, handles):
        assert handle.wait() and handle.is_completed()
    return outputs + ([gathered, reduced] if rank == 1 else [])


@pytest.mark.parametrize("is_async", [False, True])
def test_every_collective_agrees_with_gloo(rank, is_async):
    assert dist.get_backend() == "lockstep"
    expected = every_collective(rank, dist.new_group(backend="gloo"), False)
    torch.testing.assert_close(every_collective(rank, None, is_async), expected, rtol=0, atol=0)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_rarer_forms(rank):
    mean = values(rank, torch.float32).T
    dist.all_reduce(mean, ReduceOp.AVG)
    assert torch.equal(mean, values(1).T)
    uneven = [torch.zeros(size) for size in range(3)]
    dist.all_gather(uneven, torch.full([rank], float(rank)))
    assert [each.tolist() for each in uneven] == [[], [1], [2, 2]]
    several = [torch.tensor(rank), values(rank)]
    dist.all_reduce_coalesced(several)
    assert several[0] == 3 and torch.equal(several[1], 3 * values(1))
    by_rank = [[torch.zeros(1), torch.zeros(2)] for _ in range(3)]
    dist.all_gather_coalesced(by_rank, [torch.ones(1) * rank, torch.ones(2) * -rank])
    assert [torch.cat(each).tolist() for each in by_rank] == [[0, 0, 0], [1, -1, -1], [2, -2, -2]]
    whole = torch.zeros(3) if rank == 2 else None
    dist.gather_single(torch.ones(1) * rank, whole, 2)
    assert whole is None or whole.tolist() == [0, 1, 2]
    parameter = torch.nn.Parameter(values(rank, torch.float32).T)
    dist.broadcast(parameter, 1)
    assert torch.equal(parameter, values(1).T)


def test_objects(rank):
    everyone = [None] * 3
    dist.all_gather_object(everyone, "x" * rank)
    assert everyone == ["", "x", "xx"]
    news = [{"from": rank}]
    dist.broadcast_object_list(news, 1)
    assert news == [{"from": 1}]
    collected = [None] * 3 if rank == 2 else None
    dist.gather_object([rank] * rank, collected, 2)
    assert collected in (None, [[], [1], [2, 2]])
    dist.scatter_object_list(news, ["a", "bb", None], 0)
    assert news == [["a"], ["bb"], [None]][rank]


def test_subgroups(rank):
    outer, alone = dist.new_group([0, 2]), dist.new_group([1])
    own = torch.tensor(rank + 1)
    dist.all_reduce(own, group=alone if rank == 1 else outer)
    assert own == [4, 2, 4][rank]
    if rank != 1:
        own = torch.tensor(rank)
        dist.broadcast(own, src=2, group=outer)
        assert own == 2
        dist.destroy_process_group(outer)
    dist.barrier()


def test_an_asynchronous_call_returns_before_the_others_come(rank):
    side = dist.new_group()
    tensor = torch.ones(4, 2).T
    if rank > 0:
        dist.barrier(side)
    first = dist.all_reduce(tensor, async_op=True)
    second = dist.all_reduce(tensor, async_op=True)
    doubled = second.get_future().then(lambda done: 2 * done.value()[0].sum())
    if rank == 0:
        assert not first.is_completed()
        with pytest.raises(lockstep.Error, match="still running"):
            first.wait(timedelta(milliseconds=1))
        dist.barrier(side)
    assert doubled.wait() == 2 * 8 * 9
    for _ in range(20):
        dist.all_reduce(tensor, ReduceOp.MAX, async_op=True)
    dist.all_reduce(tensor, async_op=True)
    dist.all_reduce(tensor)
    assert (tensor == 81).all() and second.result()[0].data_ptr() == tensor.data_ptr()


def test_a_callback_may_call_and_wait(rank):
    def again(done):
        return dist.all_reduce(done.value()[0], async_op=True).get_future().wait()[0]

    futures = [
        dist.all_reduce(torch.ones(size), async_op=True).get_future().then(again)
        for size in range(1, 30)
    ]
    assert [future.wait().sum() for future in futures] == [9 * size for size in range(1, 30)]


def test_a_callback_cannot_wait_for_a_later_call(rank):
    side = dist.new_group()
    if rank > 0:
        dist.barrier(side)
    first, second = dist.barrier(async_op=True), dist.barrier(async_op=True)
    if rank == 0:
        waiter = first.get_future().then(lambda _: second.wait())
        dist.barrier(side)
        with pytest.raises(RuntimeError, match="queued behind"):
            waiter.wait()
    second.wait()


def test_a_late_callback_cannot_overtake_a_call(rank):
    side = dist.new_group()
    if rank > 0:
        dist.barrier(side)
    first, second = dist.barrier(async_op=True), dist.barrier(async_op=True)
    if rank == 0:
        first.get_future().then(lambda _: dist.barrier())
        dist.barrier(side)
    with pytest.raises(lockstep.Error, match="attached before the group's next call"):
        second.wait()
        dist.barrier()


def test_a_mismatch_names_both_calls_and_reaches_the_future(rank):
    work = dist.all_reduce(torch.ones(2, dtype=torch.int32 if rank else None), async_op=True)
    for wait in (work.wait, work.get_future().wait):
        with pytest.raises(RuntimeError, match=r"(?=.*2 float32)(?=.*2 int32).*test_backend.py:"):
            wait()


def test_a_timeout_names_who_is_missing(rank):
    side = dist.new_group()
    if rank == 0:
        dist.set_timeout(timedelta(milliseconds=50))
        with pytest.raises(lockstep.Error, match="0.05 s.*waiting for process 1 .*process 2"):
            dist.all_reduce(torch.ones(1))
    dist.barrier(side)
    if rank == 1:
        with pytest.raises(lockstep.Error, match="waiting for process 0 .*process 2"):
            dist.monitored_barrier(side, timedelta(milliseconds=50))
    dist.barrier(dist.new_group())


@pytest.mark.parametrize("is_async", [False, True])
def test_ctrl_c_ends_a_wait(rank, is_async):
    side = dist.new_group()
    if rank == 0:
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            dist.barrier(async_op=is_async).wait()
        signal.signal(signal.SIGINT, before)
        dist.group.WORLD.abort()
    dist.barrier(side)


def test_what_is_unsupported_is_named(rank):
    tensor, other = torch.ones(3), (rank + 1) % 3
    with pytest.raises(NotImplementedError, match="support send"):
        dist.send(tensor, other)
    with pytest.raises(NotImplementedError, match="support recv"):
        dist.recv(tensor)
    with pytest.raises(NotImplementedError, match="PREMUL_SUM"):
        dist.all_reduce(tensor, ReduceOp.PREMUL_SUM(2.0))
    with pytest.raises(TypeError, match="no mean of int64"):
        dist.all_reduce(tensor.long(), ReduceOp.AVG)
    with pytest.raises(TypeError, match="one type"):
        dist.all_gather_single(torch.ones(9, dtype=torch.int32), tensor)
    with pytest.raises(lockstep.Error, match="add up to 9"):
        dist.all_gather_single(torch.ones(8), tensor)
    dist.barrier()


def test_starting_again_on_one_store_leaves_nothing_behind(rank):
    store = dist.PrefixStore("again", dist.group.WORLD.get_group_store())
    dist.destroy_process_group()
    descriptors = len(os.listdir("/proc/self/fd"))
    for backend in ["lockstep", "cpu:lockstep"] * 3:
        dist.init_process_group(backend, store=store, rank=rank, world_size=3)
        tensor = torch.ones(1)
        dist.all_reduce(tensor, async_op=True)
        dist.destroy_process_group()
        assert tensor == 3
    assert len(os.listdir("/proc/self/fd")) <= descriptors
    assert "lockstep" not in [thread.name for thread in threading.enumerate()]


def test_a_rank_that_never_joins_is_named(rank):
    store = dist.PrefixStore("late", dist.group.WORLD.get_group_store())
    dist.destroy_process_group()
    if rank == 0:
        with pytest.raises(lockstep.Error, match="ranks 1, 2 did not join"):
            brief = timedelta(milliseconds=20)
            dist.init_process_group("lockstep", store=store, rank=0, world_size=3, timeout=brief)
