#include "collective_calls.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

namespace lockstep::python {
namespace {

using detail::format;
using detail::opcode;
using detail::pattern;
using dlpack_code = nb::dlpack::dtype_code;

struct item_type {
  std::string_view name;
  dlpack_code code;
  std::uint8_t bits;
  format numbers;

  bool is_integer() const noexcept { return code == dlpack_code::Int || code == dlpack_code::UInt; }
};

constexpr std::array<item_type, 17> item_types = {{
    {"bool", dlpack_code::Bool, 8, format::uint8},
    {"int8", dlpack_code::Int, 8, format::int8},
    {"int16", dlpack_code::Int, 16, format::int16},
    {"int32", dlpack_code::Int, 32, format::int32},
    {"int64", dlpack_code::Int, 64, format::int64},
    {"uint8", dlpack_code::UInt, 8, format::uint8},
    {"uint16", dlpack_code::UInt, 16, format::uint16},
    {"uint32", dlpack_code::UInt, 32, format::uint32},
    {"uint64", dlpack_code::UInt, 64, format::uint64},
    {"float8_e4m3fn", dlpack_code::Float8_E4M3FN, 8, format::float8_e4m3},
    {"float8_e5m2", dlpack_code::Float8_E5M2, 8, format::float8_e5m2},
    {"bfloat16", dlpack_code::Bfloat, 16, format::bfloat16},
    {"float16", dlpack_code::Float, 16, format::float16},
    {"float32", dlpack_code::Float, 32, format::float32},
    {"float64", dlpack_code::Float, 64, format::float64},
    {"complex64", dlpack_code::Complex, 64, format::float32},
    {"complex128", dlpack_code::Complex, 128, format::float64},
}};

pattern pattern_named(const std::string& verb) {
  for (auto shape = static_cast<int>(pattern::all_reduce);
       shape <= static_cast<int>(pattern::all_to_all); ++shape) {
    if (verb_of(static_cast<pattern>(shape)) == "called " + verb)
      return static_cast<pattern>(shape);
  }
  throw nb::value_error(("there is no collective called " + verb).c_str());
}

opcode opcode_named(const std::string& operation) {
  std::string known;
  for (auto code = static_cast<int>(opcode::sum); code <= static_cast<int>(opcode::bit_xor);
       ++code) {
    const std::string_view name = name_of(static_cast<opcode>(code));
    if (name == operation) return static_cast<opcode>(code);
    known += (known.empty() ? "" : ", ") + std::string(name);
  }
  throw nb::value_error(("'" + operation + "' is none of the operations: " + known).c_str());
}

bool suits(opcode code, const item_type& type) {
  const bool is_whole = type.is_integer() || type.code == dlpack_code::Bool;
  if (code == opcode::sum) return true;
  if (code == opcode::mean) return !is_whole;
  if (code == opcode::exact_sum) return !is_whole && !is_narrow(type.numbers);
  return is_bitwise(code) ? is_whole : type.code != dlpack_code::Complex;
}

// As in NumPy and PyTorch, a sum of bools is their "or".
opcode for_bools(opcode code) {
  if (code == opcode::sum || code == opcode::max) return opcode::bit_or;
  return code == opcode::product || code == opcode::min ? opcode::bit_and : code;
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

named_call::named_call(const std::string& verb, std::string type, std::size_t bytes,
                       const std::optional<std::string>& operation)
    : type_(std::move(type)) {
  call_.shape = pattern_named(verb);
  call_.verb = verb_of(call_.shape);
  call_.bytes = bytes;
  if (call_.shape < pattern::broadcast) choose_kernel(operation.value_or("None"));
  if (call_.bytes == 0) throw nb::value_error("an item cannot be empty");
  call_.type = type_;
  call_.signature = call_.hash();
}

void named_call::choose_kernel(const std::string& operation) {
  const opcode code = opcode_named(operation);
  const auto* const type = std::ranges::find(item_types, type_, &item_type::name);
  if (type == item_types.end() || !suits(code, *type)) {
    throw nb::type_error(
        ("there is no " + operation + " of " + type_ + "; convert the array to a type that has one")
            .c_str());
  }
  call_.operation = name_of(code);
  call_.code = type->code == dlpack_code::Bool ? for_bools(code) : code;
  call_.numbers = type->numbers;
  call_.bytes = type->bits / 8;
  if (type->code == dlpack_code::Complex) {
    call_.bytes /= 2;
    type_ = "halves of " + type_;
    parts_ = 2;
  }
}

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
      .def(nb::init<const std::string&, std::string, std::size_t,
                    const std::optional<std::string>&>(),
           nb::arg("verb"), nb::arg("type"), nb::arg("item_bytes"), nb::arg("operation").none());
  module.def("view_dlpack", view_dlpack, nb::arg("array"),
             nb::sig("def view_dlpack(array: object) -> tuple[typing.Any, str]"));
}

}  // namespace lockstep::python
