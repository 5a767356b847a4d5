#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "lockstep_round.hpp"
#include "races.hpp"
#include "sweep_parts.hpp"

namespace lockstep::bench {
namespace {

constexpr std::array target_sizes{std::size_t{8}, kib, 64 * kib, mib, 16 * mib, 128 * mib};

struct collective {
  const char* name;
  pattern shape;
  std::array<double, target_sizes.size()> times_open_mpi;
};

constexpr std::array collectives{
    collective{"all_reduce", pattern::all_reduce, {1.3, 2, 4, 3, 3, 4}},
    collective{"broadcast", pattern::broadcast, {0.9, 1.5, 3, 3, 2.5, 2.5}},
    collective{"gather", pattern::gather, {0.9, 1.5, 2.5, 2.5, 2, 2}}};

std::optional<double> open_mpi_target(const collective& kind, std::size_t bytes) {
  for (std::size_t i = 0; i < target_sizes.size(); ++i) {
    if (target_sizes[i] == bytes) return kind.times_open_mpi[i];
  }
  return std::nullopt;
}

std::vector<contender> line_up(const collective& kind, std::size_t bytes, outside_peers& peers,
                               score_sheet& sheet) {
  const job work{kind.shape, bytes / sizeof(float)};
  const message size = kind.shape == pattern::gather ? message{2 * bytes, work.count, 0.5}
                                                     : message{bytes, work.count};
  std::vector<contender> all;
  const auto enter = [&](const char* name, std::optional<double> target, score_sheet::runner run) {
    all.push_back(sheet.enter(race_name(kind.name, bytes), size, name, std::move(run), target));
  };
  const auto data = std::make_shared<payload_pair<float>>(work);

  enter("Lockstep", {}, on_buffers(data, lockstep_round<float>));
  if (const auto& open_mpi = peers.open_mpi.get()) {
    enter("Open MPI", open_mpi_target(kind, bytes),
          [&open_mpi, work](unsigned round) { return open_mpi(work, round); });
    all.back().target_needs_near_cores = true;
  }
  if (const auto& tuned = peers.tuned_open_mpi.get()) {
    enter("Open MPI, tuned", {}, [&tuned, work](unsigned round) { return tuned(work, round); });
  }
  if (kind.shape == pattern::all_reduce) {
    if (const auto& gloo = peers.gloo.get()) {
      enter("Gloo", bytes < mib ? 10 : 5, on_buffers(data, gloo));
    }
    enter("OpenMP reduction", {}, on_buffers(data, openmp_round));
  }

  // The ceiling is the best of these, so the target holds against each.
  const auto enter_bare = [&](const char* name, bare_method method) {
    enter(name, bytes >= 64 * kib ? std::optional(0.8) : std::nullopt, [=](unsigned round) {
      data->place_for(round);
      return bare_round(*data, method, round);
    });
  };
  if (bytes <= most_staged_bytes) enter_bare("bare, staged", bare_method::staged);
  if (bytes >= 256 && bytes <= 4 * mib) enter_bare("bare, pulled", bare_method::pulled);
  if (bytes >= 256) enter_bare("bare, sliced", bare_method::sliced);
  if (bytes >= 64 * kib) enter_bare("bare, streamed", bare_method::streamed);

  if (bytes >= 128 * mib) {
    // It reads and writes as many bytes as the collective must, so the ratio is one of traffic
    // rates.
    const job copy{pattern::local_copy, work.count / (kind.shape == pattern::broadcast ? 2 : 1)};
    enter("memcpy, equal traffic", 0.85,
          on_buffers(std::make_shared<payload_pair<float>>(copy), memcpy_round));
  }
  return all;
}

}  // namespace

std::vector<race> size_sweep(const std::vector<std::size_t>& sizes, score_sheet& sheet) {
  const auto peers = std::make_shared<outside_peers>();
  std::vector<race> races;
  for (const collective& kind : collectives) {
    for (const std::size_t bytes : sizes) {
      races.push_back(
          {race_name(kind.name, bytes),
           [&kind, bytes, peers, &sheet] { return line_up(kind, bytes, *peers, sheet); },
           rounds_for(bytes)});
    }
  }
  return races;
}

}  // namespace lockstep::bench
