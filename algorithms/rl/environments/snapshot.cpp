#include "environments/snapshot.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

#include <lockstep/error.hpp>

namespace lockstep::rl::detail {
namespace {

void for_each_array(auto& state, const auto& visit) {
  visit(state.rewards);
  visit(state.endings);
  visit(state.last_observations);
  visit(state.is_live);
  visit(state.observations);
  visit(state.allowed);
  visit(state.has_ended);
}

}  // namespace

snapshot_writer::snapshot_writer(std::string_view environment, const batch_state& state) {
  put(environment);
  for_each_array(state, [&](const auto& values) { put(values); });
}

void snapshot_writer::put_bytes(std::span<const std::byte> bytes) {
  const std::uint64_t size = bytes.size();
  bytes_.resize(bytes_.size() + sizeof size + size);
  const std::span room = std::span(bytes_).last(sizeof size + size);
  std::memcpy(room.data(), &size, sizeof size);
  std::ranges::copy(bytes, room.last(size).begin());
}

snapshot_reader::snapshot_reader(std::span<const std::byte> saved, std::string_view environment,
                                 batch_state& state)
    : rest_(saved), environment_(environment) {
  if (!std::ranges::equal(next(), std::as_bytes(std::span(environment)))) {
    refuse("is of another environment");
  }
  for_each_array(state, [&](auto& values) { get(values); });
}

std::span<const std::byte> snapshot_reader::next() {
  std::uint64_t size = 0;
  std::memcpy(&size, take(sizeof size).data(), sizeof size);
  return take(size);
}

void snapshot_reader::finish() const {
  if (!rest_.empty()) refuse("goes on past its end");
}

void snapshot_reader::get_bytes(std::span<std::byte> bytes) {
  const std::span stored = next();
  if (stored.size() != bytes.size()) refuse("has other spaces or another number of instances");
  std::ranges::copy(stored, bytes.begin());
}

std::span<const std::byte> snapshot_reader::take(std::size_t size) {
  if (size > rest_.size()) refuse("is cut short");
  return std::exchange(rest_, rest_.subspan(size)).first(size);
}

void snapshot_reader::refuse(const char* why) const {
  throw error("cannot restore " + std::string(environment_) + ": the saved batch " + why);
}

}  // namespace lockstep::rl::detail
