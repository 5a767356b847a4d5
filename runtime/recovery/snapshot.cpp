#include "recovery/snapshot.hpp"

#include <algorithm>
#include <cstring>

#include <sys/mman.h>

#include <lockstep/detail/kept_item.hpp>
#include <lockstep/recovery_options.hpp>

namespace lockstep {

std::span<const std::byte> state_reader::take(std::size_t count) {
  if (count > rest_.size()) refuse("ends too soon");
  return std::exchange(rest_, rest_.subspan(count)).first(count);
}

void state_reader::refuse(std::string_view why) const {
  throw checkpoint_error("the checkpoint's \"" + std::string(name_) + "\" " + std::string(why) +
                         "; resume with the program and input that wrote it");
}

namespace detail {
namespace {

// Below this, a copy takes less time than waking a worker does.
constexpr std::size_t least_shared_copy = std::size_t{256} << 10;

// The contents are lost. The memory is kept, so only growth costs page faults.
std::span<std::byte> resized(state_writer& buffer, std::size_t size) {
  constexpr std::size_t huge = std::size_t{2} << 20;
  const std::byte* const old = buffer.bytes().data();
  buffer.clear();
  std::byte* const first = buffer.extend(size).data();
  if (first != old && size >= 2 * huge) {
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(first) % huge;
    madvise(first + skipped, (size - skipped) / huge * huge, MADV_HUGEPAGE);
  }
  return {first, size};
}

std::span<const std::byte> saved_for(const kept_item& item, const snapshot::part& part) {
  const auto found = std::ranges::find(part, item.name, &snapshot::section::name);
  if (found == part.end()) state_reader(item.name, {}).refuse("is missing");
  return found->contents.bytes();
}

void require_fit(std::span<const kept_item> items, const snapshot::part& part) {
  for (const kept_item& item : items) {
    const std::size_t size = saved_for(item, part).size();
    if (!item.bytes || (item.resize ? size % item.unit == 0 : size == item.bytes().size()))
      continue;
    state_reader(item.name, {})
        .refuse("has " + std::to_string(size) + " bytes, not " +
                (item.resize ? "a multiple of " + std::to_string(item.unit)
                             : std::to_string(item.bytes().size())));
  }
  for (const snapshot::section& each : part) {
    if (std::ranges::find(items, each.name, &kept_item::name) == items.end()) {
      state_reader(each.name, {}).refuse("is not kept by this run");
    }
  }
}

}  // namespace

void copy_list::add(std::span<std::byte> to, const std::byte* from) {
  if (to.size() >= least_shared_copy) return copies_.push_back({to, from});
  if (from == nullptr) {
    std::ranges::fill(to, std::byte{0});
  } else {
    std::copy_n(from, to.size(), to.data());
  }
}

void copy_list::run(std::size_t first, std::size_t last, std::size_t slices) const noexcept {
  for (const auto& [to, from] : copies_) {
    const std::size_t size = to.size();
    const std::size_t stride = size / slices / line_pair * line_pair;
    const std::size_t start = first * stride;
    const std::size_t length = (last == slices ? size : last * stride) - start;
    if (from == nullptr) {
      std::memset(to.data() + start, 0, length);
    } else {
      std::memcpy(to.data() + start, from + start, length);
    }
  }
}

void reserve(std::span<const kept_item> items, snapshot::part& part, copy_list& copies) {
  part.resize(items.size());
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (items[at].bytes) copies.add(resized(part[at].contents, items[at].bytes().size()), nullptr);
  }
}

void capture(std::span<const kept_item> items, snapshot::part& part, copy_list& copies) {
  part.resize(items.size());
  for (std::size_t at = 0; at < items.size(); ++at) {
    const kept_item& item = items[at];
    part[at].name = item.name;
    if (item.bytes) {
      const std::span<const std::byte> live = item.bytes();
      copies.add(resized(part[at].contents, live.size()), live.data());
    } else {
      part[at].contents.clear();
      item.save(part[at].contents);
    }
  }
}

void restore(std::span<const kept_item> items, const snapshot::part& part, copy_list& copies) {
  require_fit(items, part);
  for (const kept_item& item : items) {
    if (!item.bytes) continue;
    const auto saved = saved_for(item, part);
    if (item.resize) item.resize(saved.size() / item.unit);
    copies.add(item.bytes(), saved.data());
  }
}

void load(std::span<const kept_item> items, const snapshot::part& part) {
  for (const kept_item& item : items) {
    if (!item.load) continue;
    state_reader in(item.name, saved_for(item, part));
    item.load(in);
    if (!in.is_at_end()) in.refuse("has more bytes than this run reads");
  }
}

}  // namespace detail
}  // namespace lockstep
