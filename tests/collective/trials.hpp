// Random collective calls, with what a serial program says each rank should get.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <lockstep/rank.hpp>

namespace lockstep::test {

using detail::pattern;

/// Pairs off neighbours until one value is left.
template <class T, class Operation>
T in_fixed_order(std::vector<T> values, Operation operation) {
  for (std::size_t step = 1; step < values.size(); step *= 2) {
    for (std::size_t i = 0; i + step < values.size(); i += 2 * step) {
      values[i] = operation(values[i], values[i + step]);
    }
  }
  return values.front();
}

template <class T>
bool have_same_bits(std::span<const T> a, std::span<const T> b) {
  return std::ranges::equal(std::as_bytes(a), std::as_bytes(b));
}

/// How to make an item, and what a column of them, one from each rank, reduces to.
template <class T>
struct arithmetic {
  std::function<T(std::minstd_rand&)> make;
  std::function<T(const std::vector<T>&)> reduce;
};

template <class T>
class trial {
 public:
  trial(std::size_t ranks, const arithmetic<T>& math, std::minstd_rand& random)
      : shape_(static_cast<pattern>(1 + random() % 10)),
        root_(random() % ranks),
        is_uneven_(random() % 2 == 0),
        is_in_place_(random() % 2 == 0),
        is_async_(random() % 3 == 0),
        counts_(ranks, std::vector<std::size_t>(ranks)),
        inputs_(ranks),
        expected_(ranks),
        filler_(math.make(random)) {
    constexpr std::size_t longest[] = {0, 1, 2, 7, 70, 700, 3000};
    const std::size_t most = longest[random() % std::size(longest)];
    length_ = most - random() % (most / 3 + 1);
    const std::size_t block = (length_ + ranks - 1) / ranks;
    for (std::size_t i = 0; i < ranks; ++i) {
      for (std::size_t j = 0; j < ranks; ++j) {
        counts_[i][j] = !is_uneven_ ? block : random() % 4 == 0 ? 0 : random() % (2 * block + 1);
        if (shape_ != pattern::all_to_all && i > 0) counts_[i][j] = counts_[0][j];
        if (shape_ == pattern::all_to_all && is_in_place_ && j < i) counts_[i][j] = counts_[j][i];
      }
    }
    for (std::size_t id = 0; id < ranks; ++id) {
      inputs_[id].resize(input_length(id), filler_);
      for (T& each : inputs_[id]) each = math.make(random);
    }
    for (std::size_t id = 0; id < ranks; ++id) expected_[id] = output_of(id, math);
  }

  std::string name() const {
    return std::string(detail::verb_of(shape_)) + " of " + std::to_string(length_) +
           (is_uneven_ ? ", uneven" : "") + (is_in_place_ ? ", in place" : "") +
           (is_async_ ? ", asynchronous" : "");
  }

  /// Says whether the output was right, and nothing else was written.
  template <class Group, class Operation>
  bool passes(Group& self, Operation operation) const {
    const std::size_t id = self.id();
    const std::vector<T>& input = inputs_[id];
    const std::size_t out_size = shape_ == pattern::exclusive_scan ? length_ : expected_[id].size();

    // The margins vary, and so does the buffers' alignment.
    std::size_t in_at = 1 + id % 3;
    std::size_t out_at = in_at + input.size() + 1;
    if (is_in_place_ || shape_ == pattern::broadcast) {
      out_at = in_at;
      if (is_gathering() && out_size > 0) in_at += offset(id, id);
      if (is_scattering() && !input.empty()) out_at += offset(id, id);
    }
    std::vector<T> memory(std::max(in_at + input.size(), out_at + out_size) + 1, filler_);
    std::ranges::copy(input, memory.data() + in_at);
    std::vector<T> after = memory;
    std::ranges::copy(expected_[id], after.data() + out_at);

    const std::span<const T> in(memory.data() + in_at, input.size());
    const std::span<T> out(memory.data() + out_at, out_size);
    if constexpr (std::derived_from<Group, group>) {
      if (is_async_) {
        call(self.async(), id, in, out, operation).wait();
        return have_same_bits<T>(memory, after);
      }
    }
    call(self, id, in, out, operation);
    return have_same_bits<T>(memory, after);
  }

 private:
  bool is_gathering() const { return shape_ == pattern::gather || shape_ == pattern::all_gather; }
  bool is_scattering() const {
    return shape_ == pattern::scatter || shape_ == pattern::reduce_scatter;
  }
  std::size_t offset(std::size_t from, std::size_t to) const {
    return std::accumulate(counts_[from].data(), counts_[from].data() + to, std::size_t{0});
  }

  std::size_t input_length(std::size_t id) const {
    if (is_gathering()) return counts_[id][id];
    if (shape_ == pattern::scatter && id != root_) return 0;
    return is_scattering() || shape_ == pattern::all_to_all ? offset(id, counts_.size()) : length_;
  }

  std::vector<T> output_of(std::size_t id, const arithmetic<T>& math) const {
    const std::size_t ranks = inputs_.size();
    std::vector<T> out;
    const auto take = [&](std::size_t from, std::size_t first, std::size_t count) {
      out.insert(out.end(), inputs_[from].data() + first, inputs_[from].data() + first + count);
    };
    const auto reduce = [&](std::size_t over, std::size_t first, std::size_t count) {
      for (std::size_t i = first; over > 0 && i < first + count; ++i) {
        std::vector<T> column(over, filler_);
        for (std::size_t from = 0; from < over; ++from) column[from] = inputs_[from][i];
        out.push_back(math.reduce(column));
      }
    };
    if ((shape_ == pattern::reduce || shape_ == pattern::gather) && id != root_) return out;
    if (shape_ == pattern::all_reduce && id > 0) return expected_[0];
    if (shape_ == pattern::all_reduce || shape_ == pattern::reduce) reduce(ranks, 0, length_);
    if (shape_ == pattern::reduce_scatter) reduce(ranks, offset(id, id), counts_[id][id]);
    if (shape_ == pattern::scan) reduce(id + 1, 0, length_);
    if (shape_ == pattern::exclusive_scan) reduce(id, 0, length_);
    if (shape_ == pattern::broadcast) take(root_, 0, length_);
    if (shape_ == pattern::scatter) take(root_, offset(id, id), counts_[id][id]);
    for (std::size_t from = 0; from < ranks; ++from) {
      if (is_gathering()) take(from, 0, counts_[from][from]);
      if (shape_ == pattern::all_to_all) take(from, offset(from, id), counts_[from][id]);
    }
    return out;
  }

  template <class Caller, class Operation>
  auto call(Caller&& self, std::size_t id, std::span<const T> in, std::span<T> out,
            Operation operation) const {
    // A copy, as an asynchronous call must not need it afterwards.
    const std::vector<std::size_t> counts(counts_[id].begin(), counts_[id].end());
    switch (shape_) {
      case pattern::all_reduce:
        return is_in_place_ ? self.all_reduce(out, operation) : self.all_reduce(in, out, operation);
      case pattern::reduce:
        return self.reduce(in, out, operation, root_);
      case pattern::reduce_scatter:
        return is_uneven_ ? self.reduce_scatter(in, out, counts, operation)
                          : self.reduce_scatter(in, out, operation);
      case pattern::scan:
        return is_in_place_ ? self.scan(out, operation) : self.scan(in, out, operation);
      case pattern::exclusive_scan:
        return self.exclusive_scan(in, out, operation);
      case pattern::broadcast:
        return self.broadcast(out, root_);
      case pattern::gather:
        return is_uneven_ ? self.gather(in, out, counts, root_) : self.gather(in, out, root_);
      case pattern::all_gather:
        return is_uneven_ ? self.all_gather(in, out, counts) : self.all_gather(in, out);
      case pattern::scatter:
        return is_uneven_ ? self.scatter(in, out, counts, root_) : self.scatter(in, out, root_);
      default:
        std::vector<std::size_t> incoming(counts.size());
        for (std::size_t from = 0; from < counts.size(); ++from) incoming[from] = counts_[from][id];
        return is_uneven_ ? self.all_to_all(in, out, counts, incoming) : self.all_to_all(in, out);
    }
  }

  pattern shape_;
  std::size_t root_;
  bool is_uneven_;
  bool is_in_place_;
  bool is_async_;
  std::size_t length_ = 0;
  std::vector<std::vector<std::size_t>> counts_;  // by sender and receiver
  std::vector<std::vector<T>> inputs_;
  std::vector<std::vector<T>> expected_;
  T filler_;
};

}  // namespace lockstep::test
