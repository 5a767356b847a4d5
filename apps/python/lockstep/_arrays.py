"""Turns each framework's arrays into the flat, aligned memory that a collective needs, and back.

No framework is imported here unless the caller has already passed one of its arrays.
"""

from __future__ import annotations

import functools
import math
import sys
from typing import Any

import numpy as np

from lockstep import _native

Shape = tuple[int, ...]

_OVERLAPS = (
    "several items of this array share one place in memory, as after broadcast_to or expand, so "
    "it cannot hold a result; pass a copy"
)


class Memory:
    """An array's items in row-major order: its own memory where possible, and otherwise a copy."""

    __slots__ = ("array", "data", "item", "shape")

    is_mutable = True
    """If not, the framework's arrays are only read, and results come in new ones."""

    array: Any
    data: Any
    """For the extension: a buffer, or a DLPack capsule."""
    item: tuple[str, int]
    """The type's name, which is the same in all frameworks, and its size."""
    shape: Shape

    def __init__(self, array: Any, writes: bool) -> None:
        raise NotImplementedError

    def empty(self, shape: Shape) -> Memory:
        """Room for a result of this type, which `result` turns into an array like this one."""
        raise NotImplementedError

    def result(self) -> Any:
        """After a collective has written `data`: the array, with what was written."""
        raise NotImplementedError


@functools.cache
def _numpy_item(dtype: np.dtype[Any]) -> tuple[str, int]:
    if dtype.hasobject or dtype.itemsize == 0:
        raise TypeError(f"an array of {dtype} cannot be sent to another process; pass numbers")
    return str(dtype.newbyteorder("=")), dtype.itemsize


class _NumPy(Memory):
    __slots__ = ("_view",)

    def __init__(self, array: Any, writes: bool) -> None:
        self.array = array
        self.data = self._view = view = self._as_numpy(array)
        self.item = _numpy_item(view.dtype)
        self.shape = view.shape
        flags = view.flags
        if writes and not flags.writeable:
            raise ValueError(
                f"this {type(array).__name__} is read-only, so it cannot hold the result; pass a "
                "copy, or a writable array as out="
            )
        if not (flags.c_contiguous and flags.aligned and view.dtype.isnative):
            if writes and _overlaps(view.shape, view.strides):
                raise ValueError(_OVERLAPS)
            self.data = np.array(view, view.dtype.newbyteorder("="), order="C")

    def _as_numpy(self, array: Any) -> Any:
        return array

    def empty(self, shape: Shape) -> Memory:
        return _NumPy(np.empty(shape, self.data.dtype), True)

    def result(self) -> Any:
        if self.data is not self._view:
            np.copyto(self._view, self.data)
        return self.array


class _Buffer(_NumPy):
    __slots__ = ()

    def _as_numpy(self, array: Any) -> Any:
        return np.asarray(memoryview(array))


class _DLPack(_NumPy):
    __slots__ = ()

    def _as_numpy(self, array: Any) -> Any:
        device = array.__dlpack_device__()[0]
        if device not in (1, 3):  # the CPU's memory, and the same pinned by CUDA
            raise _wrong_device(f"DLPack device type {getattr(device, 'name', device)}")
        bits, name = _native.view_dlpack(array)
        if name.startswith(("bfloat", "float8")):
            return bits.view(_narrow_dtype(name, bits.itemsize))
        return bits.view(name)

    def __init__(self, array: Any, writes: bool) -> None:
        super().__init__(array, writes)
        if names := self._view.dtype.names:
            self.item = names[0], self.item[1]

    def empty(self, shape: Shape) -> Memory:
        if self._view.dtype.names:
            raise TypeError(f"NumPy has no {self.item[0]} to return the result in; pass out=")
        return super().empty(shape)


def _narrow_dtype(name: str, size: int) -> np.dtype[Any]:
    """NumPy has no such type, so a record of one field carries the bits and the name."""
    return np.dtype([(name, f"u{size}")])


class _Immutable(_NumPy):
    """Read through NumPy. `_wrap` makes a result into one of the framework's own."""

    __slots__ = ()
    is_mutable = False

    def __init__(self, array: Any, writes: bool) -> None:
        if writes:
            raise TypeError(f"{type(array).__name__} is immutable, so it cannot be out=")
        super().__init__(array, False)

    def _wrap(self, values: Any) -> Any:
        raise NotImplementedError

    def empty(self, shape: Shape) -> Memory:
        return _Unborn(self, shape)


class _Unborn(Memory):
    """The memory of an immutable array that is yet to be made."""

    __slots__ = ("_like",)
    _ALIGNMENT = 64  # XLA adopts memory that is aligned so, and copies any other

    def __init__(self, like: _Immutable, shape: Shape) -> None:
        size = math.prod(shape) * like.item[1]
        room = np.empty(size + self._ALIGNMENT, np.uint8)
        start = -room.ctypes.data % self._ALIGNMENT
        self.data = room[start : start + size].view(like.data.dtype).reshape(shape)
        self.item, self.shape, self._like = like.item, shape, like

    def result(self) -> Any:
        return self._like._wrap(self.data)


class _Scalar(_Immutable):
    __slots__ = ()

    def _as_numpy(self, array: Any) -> Any:
        return np.asarray(array)

    def _wrap(self, values: Any) -> Any:
        if values.ndim > 0:
            return values
        return values[()] if isinstance(self.array, np.generic) else values.item()


class _Jax(_Immutable):
    __slots__ = ()

    def _as_numpy(self, array: Any) -> Any:
        if isinstance(array, sys.modules["jax"].core.Tracer):
            raise TypeError(
                "a collective cannot be traced; call it outside jax.jit, jax.grad and jax.vmap"
            )
        for device in array.devices():
            if device.platform != "cpu":
                raise _wrong_device(device)
        return np.asarray(array)

    def _wrap(self, values: Any) -> Any:
        devices = self.array.devices()
        is_placed = self.array.committed and len(devices) == 1
        return sys.modules["jax"].device_put(values, next(iter(devices)) if is_placed else None)


class _TensorFlow(_Immutable):
    __slots__ = ()

    def _as_numpy(self, array: Any) -> Any:
        tf = sys.modules["tensorflow"]
        if not isinstance(array, (tf.Tensor, tf.Variable)):
            raise TypeError(
                f"a collective needs a dense tensor, not {type(array).__name__}; pass it through "
                "tf.convert_to_tensor, or its own to_dense or to_tensor"
            )
        tensor = tf.convert_to_tensor(array)
        if tf.is_symbolic_tensor(tensor):
            raise TypeError("a collective cannot be traced; call it outside tf.function")
        if "CPU" not in tensor.device:
            raise _wrong_device(tensor.device)
        # TensorFlow fails to convert a lone bfloat16.
        return np.asarray(tensor if tensor.shape.rank else tensor.numpy())

    def _wrap(self, values: Any) -> Any:
        tf = sys.modules["tensorflow"]
        with tf.device(self.array.device):
            return tf.convert_to_tensor(values)


@functools.cache
def _torch_item(dtype: Any) -> tuple[str, int]:
    return str(dtype).removeprefix("torch."), dtype.itemsize


class TorchMemory(Memory):
    """A tensor's items, whatever autograd thinks of it."""

    __slots__ = ("_copy",)

    def __init__(self, array: Any, writes: bool) -> None:
        torch = sys.modules["torch"]
        if not array.is_cpu:
            raise _wrong_device(array.device)
        if array.layout is not torch.strided or array.is_quantized or array.is_nested:
            raise TypeError(
                "a collective needs a plain dense tensor, not a sparse, quantized or nested one"
            )
        self.array = flat = array
        self.item = _torch_item(array.dtype)
        self.shape = array.shape
        self._copy = None
        is_lazy = array.is_conj() or array.is_neg()
        if is_lazy or not array.is_contiguous() or array.data_ptr() % self.item[1]:
            if writes and _overlaps(array.shape, array.stride()):
                raise ValueError(_OVERLAPS)
            self._copy = flat = torch.empty_like(
                array, memory_format=torch.contiguous_format
            ).copy_(array.detach())
        self.data = torch._C._to_dlpack(flat)

    def empty(self, shape: Shape) -> Memory:
        return TorchMemory(self.array.new_empty(shape), True)

    def result(self) -> Any:
        if self._copy is not None:
            # This thread need not be the one that made the tensor, or be in the same mode.
            with sys.modules["torch"].inference_mode():
                self.array.copy_(self._copy)
        return self.array


class _TorchUnderAutograd(TorchMemory):
    __slots__ = ()

    def __init__(self, array: Any, writes: bool) -> None:
        if array.requires_grad and sys.modules["torch"].is_grad_enabled():
            raise ValueError(
                "this tensor requires a gradient, which would not flow through a collective; pass "
                "tensor.detach(), or call under torch.no_grad()"
            )
        super().__init__(array, writes)

    def result(self) -> Any:
        # So that a backward pass that needs the old values fails, and does not use the new.
        sys.modules["torch"].autograd.graph.increment_version(self.array)
        return super().result()


def _overlaps(shape: Shape, strides: Shape) -> bool:
    return any(length > 1 and step == 0 for length, step in zip(shape, strides, strict=True))


def _wrong_device(device: object) -> ValueError:
    return ValueError(
        f"the array is on {device}, but a group reaches only the CPU's memory; copy it there"
    )


@functools.lru_cache(maxsize=64)
def _kind_of_type(kind: type) -> type[Memory] | None:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if issubclass(kind, np.ndarray):
        return None if hasattr(kind, "mask") else _NumPy
    if issubclass(kind, (int, float, complex, np.generic)):
        return _Scalar
    if "torch" in packages and issubclass(kind, sys.modules["torch"].Tensor):
        return _TorchUnderAutograd
    if packages & {"jax", "jaxlib"}:
        return _Jax
    if "tensorflow" in packages:
        return _TensorFlow
    return _DLPack if hasattr(kind, "__dlpack__") else _Buffer


def kind_of(array: object) -> type[Memory]:
    """The class that handles an array. Raises TypeError if there is none."""
    kind: type = type(array)
    found = _kind_of_type(kind)
    if found is None:
        raise TypeError("a masked array's mask would be left behind; pass array.filled()")
    if found is _Buffer:
        try:
            memoryview(array)  # type: ignore[arg-type]
        except TypeError:
            raise TypeError(
                "a collective takes a number, or an array that offers DLPack or the buffer "
                f"protocol, not {type(array).__name__}"
            ) from None
    return found
