#include "collective_calls.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <lockstep/error.hpp>

namespace lockstep::python {
namespace {

using dlpack_code = nb::dlpack::dtype_code;

struct item_type {
  std::string_view name;
  dlpack_code code;
  std::uint8_t bits;
  std::string_view format;
};

constexpr std::array<item_type, 17> item_types = {{
    {"bool", dlpack_code::Bool, 8, "uint8"},
    {"int8", dlpack_code::Int, 8, "int8"},
    {"int16", dlpack_code::Int, 16, "int16"},
    {"int32", dlpack_code::Int, 32, "int32"},
    {"int64", dlpack_code::Int, 64, "int64"},
    {"uint8", dlpack_code::UInt, 8, "uint8"},
    {"uint16", dlpack_code::UInt, 16, "uint16"},
    {"uint32", dlpack_code::UInt, 32, "uint32"},
    {"uint64", dlpack_code::UInt, 64, "uint64"},
    {"float8_e4m3fn", dlpack_code::Float8_E4M3FN, 8, "float8_e4m3"},
    {"float8_e5m2", dlpack_code::Float8_E5M2, 8, "float8_e5m2"},
    {"bfloat16", dlpack_code::Bfloat, 16, "bfloat16"},
    {"float16", dlpack_code::Float, 16, "float16"},
    {"float32", dlpack_code::Float, 32, "float32"},
    {"float64", dlpack_code::Float, 64, "float64"},
    {"complex64", dlpack_code::Complex, 64, "float32"},
    {"complex128", dlpack_code::Complex, 128, "float64"},
}};

constexpr std::array<std::string_view, 9> operation_names = {
    "sum", "product", "min", "max", "mean", "exact_sum", "bit_and", "bit_or", "bit_xor"};

void require_known(const std::string& operation) {
  if (std::ranges::count(operation_names, operation) > 0) return;
  std::string known;
  for (const auto name : operation_names) known += (known.empty() ? "" : ", ") + std::string(name);
  throw nb::value_error(("'" + operation + "' is none of the operations: " + known).c_str());
}

bool is_reduction(std::string_view verb) {
  return verb.find("reduce") != std::string_view::npos || verb.ends_with("scan");
}

// As in NumPy and PyTorch, a sum of bools is their "or".
std::string_view for_bools(std::string_view operation) {
  if (operation == "sum" || operation == "max") return "bit_or";
  return operation == "product" || operation == "min" ? "bit_and" : operation;
}

named_collective reduction_of(const std::string& verb, const std::string& name,
                              const std::string& operation) {
  require_known(operation);
  const auto unsuitable = [&] {
    return nb::type_error(
        ("there is no " + operation + " of " + name + "; convert the array to a type that has one")
            .c_str());
  };
  const auto* const type = std::ranges::find(item_types, name, &item_type::name);
  if (type == item_types.end()) throw unsuitable();
  const bool is_complex = type->code == dlpack_code::Complex;
  if (is_complex && !operation.ends_with("sum") && operation != "mean") throw unsuitable();
  try {
    return named_collective::reduction(
        verb, is_complex ? "halves of " + name : name, type->format,
        type->code == dlpack_code::Bool ? for_bools(operation) : operation);
  } catch (const error&) {
    throw unsuitable();
  }
}

// A NumPy view of the bits of any DLPack array, which keeps it alive, and the name of its type.
nb::tuple view_dlpack(nb::handle array) {
  nb::ndarray<nb::device::cpu> writable;
  nb::ndarray<nb::device::cpu, nb::ro> source;
  if (nb::try_cast(array, writable, false)) {
    source = decltype(source)(writable);
  } else if (!nb::try_cast(array, source, false)) {
    array.attr("__dlpack__")();  // for the producer's own reason, which nanobind has dropped
    throw nb::type_error("this array's DLPack export is not in the CPU's memory, or is malformed");
  }
  const nb::dlpack::dtype given = source.dtype();
  const auto* const type = std::ranges::find_if(item_types, [&](const item_type& known) {
    return given == nb::dlpack::dtype{static_cast<std::uint8_t>(known.code), known.bits, 1};
  });
  if (type == item_types.end()) {
    throw nb::type_error(("DLPack's type " + std::to_string(given.code) + " of " +
                          std::to_string(given.bits) + " bits is not supported")
                             .c_str());
  }

  const nb::dlpack::dtype bits =
      given.bits > 16
          ? given
          : nb::dlpack::dtype{static_cast<std::uint8_t>(dlpack_code::UInt), given.bits, 1};
  const std::vector<std::size_t> shape(source.shape_ptr(), source.shape_ptr() + source.ndim());
  const nb::capsule owner(new auto(source),
                          [](void* held) noexcept { delete static_cast<decltype(source)*>(held); });
  const nb::object view =
      nb::cast(nb::ndarray<nb::numpy>(const_cast<void*>(source.data()), shape.size(), shape.data(),
                                      owner, source.stride_ptr(), bits));
  if (!writable.is_valid()) view.attr("setflags")(false);
  return nb::make_tuple(view, std::string(type->name));
}

}  // namespace

named_call::named_call(const std::string& verb, const std::string& type, std::size_t bytes,
                       const std::optional<std::string>& operation)
    : call_(is_reduction(verb) ? reduction_of(verb, type, operation.value_or("None"))
                               : named_collective::movement(verb, type, bytes)),
      is_broadcast_(verb == "broadcast"),
      parts_(is_reduction(verb) && type.starts_with("complex") ? 2 : 1) {}

held_memory::held_memory(nb::handle owner, bool writes) {
  if (owner.is_none()) return;
  if (PyCapsule_CheckExact(owner.ptr())) {
    if (!nb::try_cast(owner, tensor_, false)) {
      throw nb::type_error("this tensor is not a plain array in the CPU's memory");
    }
    data_ = tensor_.data();
    bytes_ = tensor_.nbytes();
    if (data_ == nullptr && bytes_ > 0) throw nb::value_error("this tensor has no storage");
    return;
  }
  // Asking for no format lets NumPy export the types that the protocol has no letter for.
  if (PyObject_GetBuffer(owner.ptr(), &buffer_, writes ? PyBUF_WRITABLE : PyBUF_SIMPLE) != 0) {
    nb::raise_python_error();
  }
  data_ = buffer_.buf;
  bytes_ = static_cast<std::size_t>(buffer_.len);
}

held_memory::~held_memory() { PyBuffer_Release(&buffer_); }

void bind_collective_calls(nb::module_& module) {
  nb::class_<named_call>(module, "Call")
      .def(nb::init<const std::string&, const std::string&, std::size_t,
                    const std::optional<std::string>&>(),
           nb::arg("verb"), nb::arg("type"), nb::arg("item_bytes"), nb::arg("operation").none());
  module.def("view_dlpack", view_dlpack, nb::arg("array"),
             nb::sig("def view_dlpack(array: object) -> tuple[typing.Any, str]"));
}

}  // namespace lockstep::python
