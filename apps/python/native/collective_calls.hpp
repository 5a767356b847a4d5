// The arguments of a collective, as Python gives them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include <nanobind/ndarray.h>

#include <lockstep/named_collective.hpp>

#include "bindings.hpp"

namespace lockstep::python {

/// A collective on one of NumPy's or PyTorch's types, under the name that Python knows.
class named_call {
 public:
  /// Raises ValueError for an unknown operation, and TypeError for one that does not suit the type.
  named_call(const std::string& verb, const std::string& type, std::size_t bytes,
             const std::optional<std::string>& operation);

  const named_collective& call() const noexcept { return call_; }
  bool is_broadcast() const noexcept { return is_broadcast_; }
  /// How many of the call's items make one of Python's: a complex number is reduced as two.
  std::size_t parts() const noexcept { return parts_; }

 private:
  named_collective call_;
  bool is_broadcast_;
  std::size_t parts_;
};

/// Holds on to the memory of a contiguous buffer or a DLPack capsule. None is an empty one.
class held_memory {
 public:
  held_memory(nb::handle owner, bool writes);
  ~held_memory();
  held_memory(const held_memory&) = delete;
  held_memory& operator=(const held_memory&) = delete;

  std::span<std::byte> bytes() const noexcept { return {static_cast<std::byte*>(data_), bytes_}; }

 private:
  Py_buffer buffer_{};
  nb::ndarray<nb::device::cpu, nb::c_contig> tensor_;
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace lockstep::python
