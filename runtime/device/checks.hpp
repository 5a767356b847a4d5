// What the files of the conformance suite share. A check fails by throwing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

#include <lockstep/function_ref.hpp>
#include <lockstep/stream.hpp>

namespace lockstep::detail::checks {

struct subjects {
  const device& main;
  const device& partner;
};

struct does_not_apply : std::runtime_error {
  using runtime_error::runtime_error;
};

inline void expect(bool holds, const std::string& otherwise) {
  if (!holds) throw error(otherwise);
}

/// Returns the message.
std::string expect_failure(device_error::reason why, const std::string& deed,
                           function_ref<void()> action);

template <class T>
device_buffer<T> uploaded(const device& where, const std::vector<T>& items) {
  device_buffer<T> buffer(where, items.size());
  stream work(where);
  work.copy(items, buffer);
  work.wait();
  return buffer;
}

template <class T>
std::vector<T> downloaded(stream& work, const device_buffer<T>& buffer) {
  std::vector<T> items(buffer.size());
  work.copy(buffer, items);
  work.wait();
  return items;
}

template <class T>
void expect_items(const std::vector<T>& found, const std::vector<T>& due, const std::string& deed) {
  const auto [wrong, right] = std::ranges::mismatch(found, due);
  if (wrong == found.end()) return;
  throw error("after " + deed + ", item " + std::to_string(wrong - found.begin()) + " is " +
              std::to_string(*wrong) + " and should be " + std::to_string(*right));
}

template <class T>
void reductions(const subjects& devices);
void products(const subjects& devices);
void vendor_collectives(const subjects& devices);

void kernel_grids(const subjects& devices);
void kernel_arguments(const subjects& devices);
void kernel_arithmetic(const subjects& devices);
void launches_from_threads(const subjects& devices);
void bad_programs(const subjects& devices);

}  // namespace lockstep::detail::checks
