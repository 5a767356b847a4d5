// The arguments of a collective, as Python gives them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <nanobind/ndarray.h>

#include <lockstep/detail/collective_call.hpp>

#include "bindings.hpp"

namespace lockstep::python {

/// What C++ callers get from a template for each pattern, type and operation. Made at run time, it
/// costs no compiling, and its type has the name that Python knows.
class named_call {
 public:
  /// Raises ValueError for an unknown verb or operation, and TypeError if the operation does not
  /// suit the type.
  named_call(const std::string& verb, std::string type, std::size_t bytes,
             const std::optional<std::string>& operation);
  named_call(const named_call&) = delete;
  named_call& operator=(const named_call&) = delete;

  const detail::collective_call& call() const noexcept { return call_; }
  /// How many of the call's items make one of Python's: a complex number is reduced as two.
  std::size_t parts() const noexcept { return parts_; }

 private:
  void choose_kernel(const std::string& operation);

  std::string type_;
  std::size_t parts_ = 1;
  detail::collective_call call_;
};

/// Holds on to the memory of a contiguous buffer or a DLPack capsule. None is an empty one.
class held_memory {
 public:
  held_memory(nb::handle owner, bool writes);
  ~held_memory();
  held_memory(const held_memory&) = delete;
  held_memory& operator=(const held_memory&) = delete;

  void* data() const noexcept { return data_; }
  std::size_t bytes() const noexcept { return bytes_; }

 private:
  Py_buffer buffer_{};
  nb::ndarray<nb::device::cpu, nb::c_contig> tensor_;
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace lockstep::python
