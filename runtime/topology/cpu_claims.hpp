#pragma once

#include <cstddef>

#include <lockstep/layout.hpp>

namespace lockstep::detail {

/// Tells other runtimes, in any process, which CPUs this one is pinned to, so that two small jobs
/// do not both take the first cores.
///
/// A claim is a shared lock on one byte of a file that every process can read. Nothing is written,
/// and the kernel drops the claims of a process that dies. Where the locks do not work, placement
/// goes on as if the machine were idle.
class cpu_claims {
 public:
  cpu_claims() noexcept;
  ~cpu_claims();
  cpu_claims(const cpu_claims&) = delete;
  cpu_claims& operator=(const cpu_claims&) = delete;

  /// Lays out workers on the least claimed CPUs, and claims those until this object is destroyed.
  layout claim(const topology& machine, std::size_t workers, placement policy);

 private:
  int file_;
};

}  // namespace lockstep::detail
