"""Collectives on NumPy arrays and buffers. The ranks are threads, which start faster."""

import array
import mmap
import os
import pickle
import secrets
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lockstep


def join(size, **options):
    name = secrets.token_hex(8)
    with ThreadPoolExecutor(size) as pool:
        return list(
            pool.map(lambda r: lockstep.ProcessGroup(name, r, size, **options), range(size))
        )


def on_ranks(size, body):
    def run(group):
        with group:
            return body(group)

    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(run, join(size, timeout=60)))


@pytest.fixture
def alone():
    with join(1)[0] as group:
        yield group


class OnlyDLPack:
    def __init__(self, values, device=1):
        self.__dict__.update(values=values, device=device)

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device, 0


UFUNCS = {
    "sum": np.add,
    "product": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "bit_and": np.bitwise_and,
    "bit_or": np.bitwise_or,
    "bit_xor": np.bitwise_xor,
}
INTEGERS = ["bool"] + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def test_every_type_and_operation_agrees_with_numpy():
    cases = [(dtype, op) for dtype in INTEGERS for op in UFUNCS]
    cases += [(f"float{bits}", op) for bits in (16, 32, 64) for op in list(UFUNCS)[:4]]
    cases += [("complex64", "sum"), ("complex128", "sum")]
    values = np.random.default_rng(1).integers(-4, 5, (3, 70))

    def body(group):
        for dtype, op in cases:
            inputs = (values * (1 + 2j) if "complex" in dtype else values).astype(dtype)
            own = inputs[group.rank].copy()
            assert group.all_reduce(own, op) is own
            assert_array_equal(own, UFUNCS[op].reduce(inputs, dtype=dtype), f"{op} of {dtype}")

    on_ranks(3, body)


def test_sums_follow_the_fixed_tree_and_exact_sums_round_once():
    x = np.random.default_rng(2).normal(size=(5, 50_000)).astype(np.float32)

    def body(group):
        total = ((x[0] + x[1]) + (x[2] + x[3])) + x[4]
        assert_array_equal(group.all_reduce(x[group.rank].copy()), total)
        assert group.all_reduce([1e300, 1.0, -1e300, 2.0, 4.0][group.rank], "exact_sum") == 7
        assert group.all_reduce(np.float16(60000), "mean") == 60000

    on_ranks(5, body)


def test_each_collective_puts_blocks_along_the_first_axis():
    blocks = np.arange(3 * 6 * 2).reshape(3, 6, 2)

    def body(group):
        rank, own = group.rank, blocks[group.rank]
        mine = slice(2 * rank, 2 * rank + 2)
        assert_array_equal(group.broadcast(own.copy(), root=2), blocks[2])
        assert_array_equal(group.scan(own.copy()), blocks[: rank + 1].sum(0))
        assert_array_equal(group.all_gather(own), blocks.reshape(18, 2), strict=True)
        assert_array_equal(group.all_gather(rank), [0, 1, 2])
        assert_array_equal(group.scatter(own, root=1), blocks[1, mine], strict=True)
        assert_array_equal(group.reduce_scatter(own), blocks.sum(0)[mine], strict=True)
        assert_array_equal(group.all_to_all(own), blocks[:, mine].reshape(6, 2), strict=True)
        out = np.zeros((2, 2), own.dtype)
        assert group.scatter(own if rank == 0 else None, out=out) is out
        assert_array_equal(out, blocks[0, mine])
        kept = own.copy()
        reduced, gathered = group.reduce(kept, root=1), group.gather(own, root=1)
        assert_array_equal(kept, blocks.sum(0) if rank == 1 else own)
        assert reduced is (kept if rank == 1 else None)
        assert_array_equal(gathered, blocks.reshape(18, 2) if rank == 1 else None)
        assert group.all_reduce(np.empty((0, 3))).shape == (0, 3)

    on_ranks(3, body)


def test_counts_are_rows():
    whole = np.arange(10).reshape(5, 2) * (1 + 1j)
    counts, bounds = [3, 0, 2], [0, 3, 3, 5]

    def body(group):
        own = whole[bounds[group.rank] : bounds[group.rank + 1]]
        assert_array_equal(group.all_gather(own, counts=counts), whole)
        assert_array_equal(group.scatter(whole, counts=counts), own)
        assert_array_equal(group.reduce_scatter(whole, counts=counts), 3 * own)
        received = group.all_to_all(whole, send_counts=counts, receive_counts=[len(own)] * 3)
        assert_array_equal(received, np.tile(own, (3, 1)))

    on_ranks(3, body)


def test_ranks_may_differ_in_layout():
    values = np.arange(12.0).reshape(3, 4)

    def layouts():
        yield np.asfortranarray(values)
        yield np.zeros((3, 8))[::-1, ::2]
        yield np.zeros(97, np.uint8)[1:].view(np.float64).reshape(3, 4)
        yield np.zeros((3, 4), values.dtype.newbyteorder())

    def body(group):
        for odd in layouts():
            odd[...] = values
            own = odd if group.rank == 0 else values.copy()
            assert group.all_reduce(own) is own
            assert_array_equal(own, 2 * values)
            assert_array_equal(group.all_gather(own), np.tile(2 * values, (2, 1)))

    on_ranks(2, body)


def test_buffers_numbers_records_and_dlpack():
    def body(group):
        rank = group.rank
        assert group.all_reduce(array.array("i", [rank, 2])) == array.array("i", [1, 4])
        assert group.broadcast(b"hello" if rank == 0 else bytearray(5)) == b"hello"
        access = mmap.ACCESS_READ if rank == 0 else mmap.ACCESS_WRITE
        group.broadcast(mmap.mmap(-1, 1 << 21, access=access))  # a write to the root's would crash
        for number in (True, 3, 1.5, 1j, np.float32(2)):
            result = group.all_reduce(number)
            assert type(result) is type(number) and result == type(number)(2 * number)
        assert group.broadcast(rank + 0.5, root=1) == 1.5
        record = np.array([(rank, "né")], dtype=[("id", "i2"), ("name", "U2")])
        assert group.all_gather(record).tolist() == [(0, "né"), (1, "né")]
        for dtype in ("bool", "int16", "float16", "float32", "complex128"):
            values = np.ones(6, dtype)
            group.all_reduce(OnlyDLPack(values[::2]) if rank == 0 else values[::2])
            assert_array_equal(values, np.array([2, 1] * 3, dtype))
        assert_array_equal(group.all_gather(OnlyDLPack(np.full(1, rank))), [0, 1])

    on_ranks(2, body)


def read_only():
    values = np.ones(4)
    values.flags.writeable = False
    return values


REFUSALS = [
    (ValueError, "read-only", lambda g: g.all_reduce(read_only())),
    (ValueError, "read-only", lambda g: g.all_reduce(OnlyDLPack(read_only()))),
    (ValueError, "read-only", lambda g: g.all_reduce(b"abc")),
    (ValueError, "device type 2", lambda g: g.all_reduce(OnlyDLPack(np.ones(1), device=2))),
    (ValueError, "one place", lambda g: g.all_reduce(np.ndarray(3, "f8", bytearray(8), 0, [0]))),
    (TypeError, "not list", lambda g: g.all_reduce([1.0])),
    (TypeError, "not NoneType", lambda g: g.all_reduce(None)),
    (TypeError, "array of object", lambda g: g.broadcast(np.array([None]))),
    (TypeError, "mask", lambda g: g.all_reduce(np.ma.ones(2))),
    (TypeError, "no mean of int64", lambda g: g.all_reduce(1, "mean")),
    (TypeError, "no max of complex128", lambda g: g.all_reduce(1j, "max")),
    (TypeError, "no bit_or of float64", lambda g: g.all_reduce(1.0, "bit_or")),
    (TypeError, "no sum of <U1", lambda g: g.all_reduce(np.array(["a"]))),
    (ValueError, "'avg' is none of the operations: sum,", lambda g: g.all_reduce(1.0, "avg")),
    (TypeError, "op must be a name", lambda g: g.reduce(1.0, 0)),
    (TypeError, "as an integer", lambda g: g.split("odd")),
    (ValueError, "root is -1", lambda g: g.broadcast(1.0, -1)),
    (TypeError, "holds float32", lambda g: g.all_reduce(np.ones(2), out=np.ones(2, "f4"))),
    (ValueError, r"shape \(3,\)", lambda g: g.all_gather(np.ones(2), out=np.ones(3))),
    (TypeError, "immutable", lambda g: g.all_reduce(1.0, out=2.0)),
    (ValueError, "first axis", lambda g: g.scatter(1.0)),
    (ValueError, "counts must be 1", lambda g: g.all_gather(np.ones(2), counts=[1, 1])),
    (lockstep.Error, "its own count is 3", lambda g: g.all_gather(np.ones(2), counts=[3])),
    (lockstep.Error, "overlap", lambda g: g.all_reduce((x := np.ones(3))[1:], out=x[:2])),
    (TypeError, "cannot be pickled", pickle.dumps),
]


@pytest.mark.parametrize(("kind", "text", "call"), REFUSALS, ids=[case[1] for case in REFUSALS])
def test_a_bad_argument_is_refused_and_the_group_lives_on(alone, kind, text, call):
    with pytest.raises(kind, match=text):
        call(alone)
    assert_array_equal(alone.all_reduce(read_only(), out=np.zeros(4)), 1)


@pytest.mark.parametrize("verb", ["all_reduce", "broadcast"])
def test_ranks_that_differ_in_type_are_told_where(verb):
    def body(group):
        own = np.ones(4, ["float32", "int32"][group.rank])
        with pytest.raises(lockstep.Error) as caught:
            getattr(group, verb)(own)
        assert_array_equal(own, 1)
        return str(caught.value)

    for message in on_ranks(2, body):
        assert "4 float32" in message and "4 int32" in message and f"{__file__}:" in message


def test_split_groups_run_side_by_side():
    def body(group):
        with group.split(group.rank % 2) as part:
            return part.rank, part.size, part.all_reduce(group.rank)

    assert on_ranks(3, body) == [(0, 2, 2), (0, 1, 1), (1, 2, 2)]


def test_threads_take_turns_on_one_group():
    def body(group):
        with ThreadPoolExecutor(3) as pool:
            return set(pool.map(lambda _: group.all_reduce(np.ones(999)).sum(), range(60)))

    assert on_ranks(2, body) == [{1998}, {1998}]


def test_a_timeout_names_who_is_missing_and_fails_the_others():
    first, second = join(2, timeout=0.02)
    with pytest.raises(lockstep.Error, match=r"timed out after 0.02 s.*waiting for process 1"):
        first.barrier()
    with pytest.raises(lockstep.Error, match="timed out"):
        second.barrier()
        second.barrier()
    with pytest.raises(lockstep.Error, match="id 1 did not join"):
        lockstep.ProcessGroup(secrets.token_hex(8), 0, 2, join_timeout=0.02)


def test_an_exception_that_leaves_a_with_block_reaches_the_others():
    first, second = join(2)
    with pytest.raises(KeyError), first:
        raise KeyError("lost")
    with pytest.raises(lockstep.Error, match="KeyError: 'lost'"):
        second.barrier()
    with pytest.raises(lockstep.Error, match="closed"):
        first.barrier()


@pytest.fixture
def keep_signalling():
    """Sends SIGUSR1 until the test ends. The handler acts only inside ProcessGroup's own code."""
    over = threading.Event()
    before = signal.getsignal(signal.SIGUSR1)

    def send():
        while not over.wait(0.005):
            os.kill(os.getpid(), signal.SIGUSR1)

    sender = threading.Thread(target=send)

    def start(action):
        def handle(_, frame):
            if frame.f_code.co_name == "barrier" and frame.f_lasti > 0:
                action()

        signal.signal(signal.SIGUSR1, handle)
        sender.start()

    yield start
    over.set()
    sender.join()
    signal.signal(signal.SIGUSR1, before)


def test_ctrl_c_ends_a_wait(keep_signalling):
    first, _second = join(2, timeout=60)
    keep_signalling(lambda: signal.default_int_handler(0, None))
    with pytest.raises(KeyboardInterrupt):
        first.barrier()


def test_a_handler_may_close_the_group_that_it_interrupted(keep_signalling):
    first, _second = join(2, timeout=60)
    keep_signalling(first.close)
    with pytest.raises(lockstep.Error, match="closed"):
        first.barrier()


def test_closing_ends_another_threads_wait():
    first, _second = join(2, timeout=60)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(first.barrier)
        first.close()
        with pytest.raises(lockstep.Error, match="closed"):
            waiting.result()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_child_of_a_fork_is_refused_and_does_no_harm():
    first, second = join(2, timeout=60)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(first.all_reduce, 1)
        if (child := os.fork()) == 0:
            refusals = 0
            try:
                for group in (first, second):
                    with pytest.raises(lockstep.Error, match="fork"), group:
                        group.barrier()
                    refusals += 1
            finally:
                os._exit(refusals)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2
        assert second.all_reduce(2) == waiting.result() == 3
