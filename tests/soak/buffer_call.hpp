#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <lockstep/lockstep.hpp>

#include "soak/checks.hpp"

namespace lockstep::soak {

/// One member's side of a random collective over buffers, with its serial answer. Members that give
/// the same seed make the same call. The floats' sums depend on the order of adding.
class buffer_call {
 public:
  buffer_call(std::uint64_t seed, std::size_t id, std::size_t size)
      : seed_(seed), id_(id), size_(size) {
    dice roll(seed);
    shape_ = static_cast<shape>(roll.below(static_cast<std::size_t>(shape::count)));
    root_ = roll.below(size);
    // Every member works out the answer from the inputs of all.
    const std::size_t most = std::max<std::size_t>(600'000 / (size * size), 1);
    block_ = roll.one_in(30) ? 0 : roll.size_up_to(most);
    const bool is_dealt =
        shape_ == shape::reduce_scatter || shape_ == shape::scatter || shape_ == shape::all_to_all;
    const bool is_joined =
        shape_ == shape::gather || shape_ == shape::all_gather || shape_ == shape::all_to_all;
    in_.resize(is_dealt ? block_ * size : block_);
    for (std::size_t i = 0; i < in_.size(); ++i) in_[i] = item(for_parallel(seed), id, i);
    out_ = is_joined || is_dealt ? std::vector<float>(is_joined ? block_ * size : block_) : in_;
  }

  /// On a group, its `async()` or a process group. Returns what that returns.
  template <class Group>
  auto make(Group&& members) {
    switch (shape_) {
      case shape::all_reduce:
        return members.all_reduce(in_, out_, sum);
      case shape::in_place:
        return members.all_reduce(out_, sum);
      case shape::reduce:
        return members.reduce(in_, out_, sum, root_);
      case shape::reduce_scatter:
        return members.reduce_scatter(in_, out_, sum);
      case shape::scan:
        return members.scan(in_, out_, max);
      case shape::broadcast:
        return members.broadcast(out_, root_);
      case shape::gather:
        return members.gather(in_, out_, root_);
      case shape::all_gather:
        return members.all_gather(in_, out_);
      case shape::scatter:
        return members.scatter(in_, out_, root_);
      default:
        return members.all_to_all(in_, out_);
    }
  }

  void check() const {
    if ((shape_ == shape::reduce || shape_ == shape::gather) && id_ != root_) return;
    std::vector<float> serial(out_.size());
    std::vector<float> column;
    for (std::size_t i = 0; i < serial.size(); ++i) serial[i] = answer(i, column);
    expect_same(out_, serial,
                "collective " + std::to_string(static_cast<int>(shape_)) + " of " +
                    std::to_string(block_) + " items among " + std::to_string(size_));
  }

 private:
  enum class shape : std::uint8_t {
    all_reduce,
    in_place,
    reduce,
    reduce_scatter,
    scan,
    broadcast,
    gather,
    all_gather,
    scatter,
    all_to_all,
    count
  };

  static float item(std::uint64_t seed, std::size_t member, std::size_t index) {
    return static_cast<float>(hash_of(seed, member, index) >> 40) / 3;
  }

  float answer(std::size_t i, std::vector<float>& column) const {
    const auto reduced = [&](std::size_t members, std::size_t index, auto operation) {
      column.resize(members);
      for (std::size_t each = 0; each < members; ++each) column[each] = item(seed_, each, index);
      return fold(column, operation);
    };
    switch (shape_) {
      case shape::reduce_scatter:
        return reduced(size_, id_ * block_ + i, std::plus());
      case shape::scan:
        return reduced(id_ + 1, i, [](float left, float right) { return std::max(left, right); });
      case shape::broadcast:
        return item(seed_, root_, i);
      case shape::gather:
      case shape::all_gather:
        return item(seed_, i / block_, i % block_);
      case shape::scatter:
        return item(seed_, root_, id_ * block_ + i);
      case shape::all_to_all:
        return item(seed_, i / block_, id_ * block_ + i % block_);
      default:
        return reduced(size_, i, std::plus());
    }
  }

  std::uint64_t seed_;
  std::size_t id_;
  std::size_t size_;
  shape shape_;
  std::size_t root_;
  std::size_t block_;
  std::vector<float> in_;
  std::vector<float> out_;
};

}  // namespace lockstep::soak
