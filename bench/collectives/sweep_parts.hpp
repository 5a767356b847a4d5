// What the sweeps over sizes have in common, among threads and among processes.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "harness/race.hpp"
#include "peers.hpp"

namespace lockstep::bench {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = kib * kib;

/// Adds `--sizes`, which replaces `sizes` with others that whole floats fill.
void add_sizes_flag(CLI::App& flags, std::vector<std::size_t>& sizes, const std::string& help);

inline std::string race_name(std::string_view call, std::size_t bytes) {
  if (bytes % mib == 0) return fmt::format("{}/{}MiB", call, bytes / mib);
  if (bytes % kib == 0) return fmt::format("{}/{}KiB", call, bytes / kib);
  return fmt::format("{}/{}B", call, bytes);
}

inline int rounds_for(std::size_t bytes) {
  if (bytes <= 2 * mib) return 61;
  return bytes <= 32 * mib ? 21 : 11;
}

/// A peer that is started when it is first wanted, and is empty if it cannot be.
template <class Peer>
class on_demand {
 public:
  on_demand(const char* name, Peer (*start)()) : name_(name), start_(start) {}

  const Peer& get() {
    try {
      if (start_ != nullptr) peer_ = std::exchange(start_, nullptr)();
    } catch (const std::exception& failure) {
      fmt::print(stderr, "{} is left out: {}\n", name_, failure.what());
    }
    return peer_;
  }

 private:
  const char* name_;
  Peer (*start_)();
  Peer peer_;
};

struct outside_peers {
  using mpi = on_demand<decltype(start_open_mpi({}))>;
  mpi open_mpi{"Open MPI", [] { return start_open_mpi(mpi_settings::usual); }};
  mpi tuned_open_mpi{"Tuned Open MPI", [] { return start_open_mpi(mpi_settings::tuned); }};
  on_demand<decltype(connect_gloo())> gloo{"Gloo", connect_gloo};
};

}  // namespace lockstep::bench
