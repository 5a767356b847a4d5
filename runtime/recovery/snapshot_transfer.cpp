#include "recovery/snapshot_transfer.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <lockstep/detail/chunk_plan.hpp>
#include <lockstep/detail/kept_item.hpp>

#include "recovery/checkpoint_file.hpp"

namespace lockstep::detail {
namespace {

void pack_part(state_writer& out, const snapshot::part& part) {
  out.put(part.size());
  for (const auto& [name, contents] : part) {
    out.put(name);
    out.put(contents.bytes());
  }
}

void unpack_part(state_reader& in, snapshot::part& part) {
  part.resize(in.get<std::size_t>());
  for (auto& [name, contents] : part) {
    in.get(name);
    const auto bytes = in.take(in.get<std::uint64_t>());
    contents.clear();
    std::ranges::copy(bytes, contents.extend(bytes.size()).begin());
  }
}

void pack_ranks(state_writer& out, const snapshot& state, range ranks) {
  for (const std::size_t id : ranks) {
    if (id >= state.ranks.size()) return;  // the rest are spares
    out.put(id);
    pack_part(out, state.ranks[id]);
  }
}

void unpack_ranks(const state_writer& packed, snapshot& state) {
  for (state_reader in("ranks", packed.bytes()); !in.is_at_end();) {
    unpack_part(in, state.ranks.at(in.get<std::size_t>()));
  }
}

}  // namespace

range ranks_in(std::size_t process, std::size_t processes, std::size_t ranks) noexcept {
  return even_part(ranks, processes, process);
}

std::vector<snapshot::setting> settings_of_first(council& all,
                                                 const std::vector<snapshot::setting>& own) {
  state_writer packed;
  for (const auto& [name, value] : own) {
    packed.put(name);
    packed.put(value);
  }
  all.broadcast(packed);
  std::vector<snapshot::setting> first;
  for (state_reader in("settings", packed.bytes()); !in.is_at_end();) {
    auto& [name, value] = first.emplace_back();
    in.get(name);
    in.get(value);
  }
  return first;
}

void require_same_shared_state(council& all, const snapshot::part& shared) {
  std::vector<snapshot::setting> sums;
  for (const auto& [name, contents] : shared) {
    sums.emplace_back(name, std::to_string(checksum_of(contents.bytes())));
  }
  const std::vector<snapshot::setting> first = settings_of_first(all, sums);
  all.together([&] {
    for (const snapshot::setting& each : sums) {
      if (std::ranges::count(first, each) > 0) continue;
      throw checkpoint_error(
          "the shared state \"" + each.first + "\" of process " + std::to_string(all.id()) +
          " is not that of process 0, so one checkpoint cannot restore both; keep what differs in "
          "a rank's own state, or in process 0 alone");
    }
  });
}

void gather_ranks(council& all, snapshot& state, range own) {
  state_writer packed;
  if (all.id() != 0) pack_ranks(packed, state, own);
  state_writer others;
  all.gather(packed.bytes(), others);
  unpack_ranks(others, state);
}

void hand_out(council& all, snapshot& state, std::size_t ranks, std::span<const kept_item> items) {
  const bool leads = all.id() == 0;
  state_writer packed;
  if (leads) {
    packed.put(state.step);
    packed.put(state.ranks.size());
    pack_part(packed, state.shared);
  }
  all.broadcast(packed);
  if (!leads) {
    state_reader in("shared state", packed.bytes());
    in.get(state.step);
    state.ranks.resize(in.get<std::size_t>());
    unpack_part(in, state.shared);
    std::erase_if(state.shared, [&](const snapshot::section& each) {
      return std::ranges::count(items, each.name, &kept_item::name) == 0;
    });
  }

  packed.clear();
  std::vector<std::size_t> counts(all.size());
  for (std::size_t process = 1; leads && process < all.size(); ++process) {
    const std::size_t before = packed.bytes().size();
    pack_ranks(packed, state, ranks_in(process, all.size(), ranks));
    counts[process] = packed.bytes().size() - before;
  }
  all.scatter(packed, std::move(counts));
  unpack_ranks(packed, state);
}

}  // namespace lockstep::detail
