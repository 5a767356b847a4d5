"""Each framework's arrays in a process group. The ranks are threads."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
import torch

import lockstep


def on_ranks(size, body):
    name = secrets.token_hex(8)

    def run(rank):
        with lockstep.ProcessGroup(name, rank, size, timeout=60) as group:
            return body(group)

    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(run, range(size)))


@pytest.fixture
def alone():
    with lockstep.ProcessGroup(secrets.token_hex(8), 0, 1) as group:
        yield group


class OnlyDLPack:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32", "int32", "float8_e4m3fn"])
def test_ranks_of_different_frameworks_make_one_sum(dtype):
    values = np.array([[1, 2], [3, 0]]).astype(getattr(ml_dtypes, dtype, dtype))

    def tensor():
        return torch.tensor([[1, 2], [3, 0]]).to(getattr(torch, dtype))

    arrays = [values.copy(), tensor(), OnlyDLPack(tensor()), jnp.array(values)]
    results = on_ranks(4, lambda group: group.all_reduce(arrays[group.rank]))

    total = [[4, 8], [12, 0]]
    assert all(result is given for result, given in zip(results[:3], arrays, strict=False))
    assert arrays[0].tolist() == arrays[1].tolist() == arrays[2].values.tolist() == total
    assert isinstance(results[3], jax.Array) and results[3].dtype == values.dtype
    assert results[3].tolist() == total and arrays[3].tolist() == values.tolist()


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "int32", "bool", "complex64"])
@pytest.mark.parametrize(("make", "kind"), [(jnp.array, jax.Array), (tf.constant, tf.Tensor)])
def test_immutable_arrays_are_never_written(make, kind, dtype):
    values = np.array([[1, 0, 2, 0], [0, 0, 3, 1]]).astype(getattr(ml_dtypes, dtype, dtype))

    def body(group):
        own = make(values[group.rank])
        half = slice(2 * group.rank, 2 * group.rank + 2)
        for result, expected in [
            (group.all_reduce(own), values[0] + values[1]),
            (group.broadcast(own, 1), values[1]),
            (group.all_gather(own), values.ravel()),
            (group.reduce_scatter(own), (values[0] + values[1])[half]),
            (group.all_to_all(own), values[:, half].ravel()),
            (group.all_reduce(own[2]), values[0, 2] + values[1, 2]),
            (group.all_reduce(own[:0]), values[0, :0]),
            (own, values[group.rank]),
        ]:
            assert isinstance(result, kind) and result.dtype == own.dtype
            found = result.numpy() if kind is tf.Tensor else np.asarray(result)
            assert found.tolist() == expected.tolist()
        with pytest.raises(TypeError, match="immutable"):
            group.all_reduce(own, out=own)

    on_ranks(2, body)


def test_a_tensorflow_variable_is_read_and_left(alone):
    variable = tf.Variable([1.0, 2.0])
    assert isinstance(alone.all_reduce(variable), tf.Tensor)
    with pytest.raises(TypeError, match="dense tensor, not IndexedSlices"):
        alone.all_reduce(tf.IndexedSlices(variable, [0, 1]))


def test_tracing_is_refused(alone):
    with pytest.raises(TypeError, match="outside jax.jit"):
        jax.jit(alone.all_reduce)(jnp.ones(2))
    with pytest.raises(TypeError, match="outside tf.function"):
        tf.function(lambda x: alone.all_reduce(x), autograph=False)(tf.ones(2))


def test_tensors_of_any_layout():
    def layouts():
        yield torch.zeros(4, 3).T
        yield torch.zeros(3, 8)[:, 1::2]
        yield torch.zeros(20)[5:17].view(3, 4)
        yield torch.frombuffer(bytearray(49), dtype=torch.float32, offset=1).view(3, 4)
        yield torch.zeros(3, 4, dtype=torch.complex64).conj()
        yield torch.zeros(3, 4, dtype=torch.complex64).conj().imag
        with torch.inference_mode():
            made_for_inference = torch.zeros(4, 3).T
        yield made_for_inference

    def body(group):
        for odd in layouts():
            values = torch.arange(12.0).view(3, 4) * (1j if odd.is_complex() else 1)
            with torch.inference_mode():
                odd.copy_(values)
            own = odd if group.rank == 0 else values.clone()
            address = own.data_ptr()
            assert group.all_reduce(own) is own and own.data_ptr() == address
            assert torch.equal(own, 2 * values)
            assert torch.equal(group.all_gather(own), torch.cat([2 * values] * 2))
        assert group.all_reduce(torch.empty(0, 2)).shape == (0, 2)

    on_ranks(2, body)


def test_autograd_is_never_misled(alone):
    weights = torch.ones(2, requires_grad=True)
    with pytest.raises(ValueError, match="detach"):
        alone.all_reduce(weights * 2)
    loss = weights.square().sum()
    with torch.no_grad():
        assert alone.all_reduce(weights) is weights
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def without_storage():
    tensor = torch.ones(4)
    tensor.untyped_storage().resize_(0)
    return tensor


@pytest.mark.parametrize(
    ("kind", "text", "make"),
    [
        (ValueError, "is on meta", lambda: torch.ones(2, device="meta")),
        (ValueError, "one place", lambda: torch.ones(1).expand(3)),
        (ValueError, "no storage", without_storage),
        (TypeError, "dense", lambda: torch.ones(2).to_sparse()),
        (TypeError, "no sum of float8_e5m2fnuz", lambda: torch.ones(2).to(torch.float8_e5m2fnuz)),
        (TypeError, "not Linear", lambda: torch.nn.Linear(1, 1)),
    ],
)
def test_unfit_tensors_are_refused(alone, kind, text, make):
    with pytest.raises(kind, match=text):
        alone.all_reduce(make())


def test_bfloat16_is_not_mistaken_for_float16():
    def body(group):
        with pytest.raises(lockstep.Error, match="(?=.* bfloat16)(?=.* float16)"):
            group.broadcast(torch.ones(2, dtype=[torch.bfloat16, torch.float16][group.rank]))

    on_ranks(2, body)
