#include "rank/allotment.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include <unistd.h>

#include <lockstep/detail/chunk_plan.hpp>
#include <lockstep/error.hpp>

#include "sync/stall_reporter.hpp"
#include "trace/recorder.hpp"
#include "transport/process_access.hpp"

namespace lockstep::detail {
namespace {

/// What a process tells the others before a run.
struct bid {
  std::uint64_t has_number;
  std::uint64_t ranks;  // in the run if it has a number, and otherwise in the process
  std::uint64_t host;
  std::uint64_t trace_path;
};

std::string count_of_ranks(std::size_t ranks) {
  return std::to_string(static_cast<std::ptrdiff_t>(ranks)) + " ranks";
}

void require_possible(std::size_t ranks) {
  if (ranks == 0 || ranks > INT32_MAX) throw error("cannot run " + count_of_ranks(ranks));
}

std::uint64_t hash_of_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return std::hash<std::string_view>()(name.data());
}

void require_same_number(std::span<const bid> bids, const transport& wire) {
  const auto differs = [&](const bid& each) {
    return each.has_number != bids[0].has_number ||
           (each.has_number != 0 && each.ranks != bids[0].ranks);
  };
  const auto odd = std::ranges::find_if(bids, differs);
  if (odd == bids.end()) return;
  const auto wish_of = [&](std::size_t process) {
    return wire.name_of(process) + " asked for " +
           (bids[process].has_number != 0 ? count_of_ranks(bids[process].ranks)
                                          : "a rank for each worker");
  };
  throw error("processes disagree in run: " + wish_of(0) + "; " +
              wish_of(static_cast<std::size_t>(odd - bids.begin())) +
              "; pass the number of ranks in the whole run");
}

std::vector<std::size_t> starts_from(std::span<const bid> bids) {
  const bool has_number = bids[0].has_number != 0;
  if (has_number) require_possible(bids[0].ranks);
  if (has_number && bids[0].ranks < bids.size()) {
    throw error("cannot run " + count_of_ranks(bids[0].ranks) + " across " +
                std::to_string(bids.size()) + " processes; each needs at least one");
  }
  std::vector<std::size_t> starts{0};
  for (std::size_t process = 0; const bid& each : bids) {
    starts.push_back(has_number ? even_part(each.ranks, bids.size(), process++).stop()
                                : starts.back() + each.ranks);
  }
  return starts;
}

}  // namespace

std::string allotment::name() const {
  const std::vector<std::size_t> ids(own.begin(), own.end());
  return name_indexes("rank", ids) + " of " + gate->wire().name_of(gate->id());
}

allotment allot_ranks(std::optional<std::size_t> ranks, std::size_t workers,
                      process_group* across) {
  const std::size_t count = ranks.value_or(workers);
  if (across == nullptr || across->size() == 1) {
    require_possible(count);
    return {count, {0, count}};
  }
  std::unique_ptr<transport> wire = process_access::open_run(*across);
  const bid own{ranks ? 1U : 0U, count, hash_of_host(), tracing::hash_of_path()};
  std::vector<bid> bids(across->size());
  across->all_gather(std::span(&own, 1), bids);
  require_same_number(bids, *wire);

  auto gate = std::make_shared<gateway>(std::move(wire), starts_from(bids));
  auto spare = std::make_shared<gateway>(process_access::open_run(*across), starts_from(bids));
  const auto neighbour = std::ranges::find(bids, own.host, &bid::host);
  return {.total = gate->total(),
          .own = gate->own_ranks(),
          .gate = gate,
          .spare_gate = std::move(spare),
          .machine = static_cast<std::size_t>(neighbour - bids.begin()),
          .shares_trace_path = own.trace_path != 0 &&
                               std::ranges::count(bids, own.trace_path, &bid::trace_path) > 1};
}

}  // namespace lockstep::detail
