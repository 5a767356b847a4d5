// NVIDIA's libraries are loaded when they are first needed, so a missing one costs only its
// feature.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace lockstep::cuda {

/// Stays loaded for good, as these libraries start threads and register handlers for the exit.
class shared_library {
 public:
  /// Loads the file that the environment's `variable` names if it is set, and otherwise the first
  /// of the `candidates` that loads. Throws LOCKSTEP_UNAVAILABLE.
  shared_library(const char* title, const char* variable, std::vector<std::string> candidates);

  template <class Function>
  Function* find(const char* name) const noexcept {
    return reinterpret_cast<Function*>(address_of(name));
  }

  /// Throws LOCKSTEP_UNAVAILABLE instead of returning null.
  template <class Function>
  Function* require(const char* name) const {
    if (Function* const found = find<Function>(name)) return found;
    throw_too_old(name);
  }

  std::filesystem::path path() const;

 private:
  void* address_of(const char* name) const noexcept;
  [[noreturn]] void throw_too_old(const char* name) const;

  const char* title_;
  void* handle_ = nullptr;
};

/// Each of the `sonames` alone, for the system's search, and then in the toolkit's usual folders.
std::vector<std::string> in_toolkit(std::span<const std::string> sonames);

}  // namespace lockstep::cuda

// A member that points to the function of the same name in the member `library`. The name is
// expanded first, so it follows cuda.h from cuMemAlloc to cuMemAlloc_v2.
#define LOCKSTEP_IMPORT(name) LOCKSTEP_IMPORT_EXACTLY(name)
#define LOCKSTEP_IMPORT_EXACTLY(name) \
  decltype(::name)* const name = library.require<decltype(::name)>(#name)
