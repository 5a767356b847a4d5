#include "name_table.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <utility>

#include <lockstep/graph/load.hpp>

namespace lockstep::graph::readers {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);

/// One-to-one among names of one length that fit in a word, so those are told apart by hash alone.
std::uint64_t hash_of(std::string_view name) {
  if (name.size() > word_bytes) return std::hash<std::string_view>()(name);
  std::uint64_t word = 0;
  for (const char c : name) word = word << 8 | static_cast<unsigned char>(c);
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;  // SplitMix64's finaliser
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  return word ^ word >> 31;
}

/// A name as a stem and the digits that end it. Fewer digits come first, so numbers ascend. Most
/// comparisons are settled by two words, without a cache miss on the name itself.
class sort_key {
 public:
  sort_key(std::string_view name, vertex ticket)
      : name_(name),
        stem_length_(static_cast<std::uint32_t>(name.find_last_not_of("0123456789") + 1)),
        ticket_(ticket) {
    for (std::size_t i = 0; i < word_bytes; ++i) {
      stem_start_ =
          stem_start_ << 8 | (i < stem_length_ ? static_cast<unsigned char>(name[i]) : 0U);
    }
    constexpr std::size_t most_digits = 18;
    if (stem_length_ > word_bytes || name.size() - stem_length_ > most_digits) return;
    digits_ = 1;
    for (const char c : name.substr(stem_length_))
      digits_ = digits_ * 10 + static_cast<unsigned>(c - '0');
  }

  std::string_view name() const { return name_; }
  vertex ticket() const { return ticket_; }

  friend bool operator<(const sort_key& left, const sort_key& right) {
    if (left.stem_start_ != right.stem_start_) return left.stem_start_ < right.stem_start_;
    if (left.digits_ != 0 && right.digits_ != 0) return left.digits_ < right.digits_;
    if (const int stems = left.stem().compare(right.stem()); stems != 0) return stems < 0;
    return left.name_.size() != right.name_.size() ? left.name_.size() < right.name_.size()
                                                   : left.name_ < right.name_;
  }

 private:
  std::string_view stem() const { return name_.substr(0, stem_length_); }

  std::uint64_t stem_start_ = 0;
  std::uint64_t digits_ = 0;  // with a 1 before them, or 0 if the stem or the digits are too long
  std::string_view name_;
  std::uint32_t stem_length_;
  vertex ticket_;
};

void merge_sort(runtime& rt, std::vector<sort_key>& keys) {
  constexpr std::size_t first_run = std::size_t{1} << 14;
  const auto at = [&](std::size_t i) { return keys.data() + std::min(i, keys.size()); };
  rt.for_each(keys.size(), [&](range r) { std::sort(at(r.start()), at(r.stop())); },
              {.grain = first_run});
  std::vector<sort_key> merged = keys;
  for (std::size_t run = first_run; run < keys.size(); run *= 2) {
    const auto merge_pair = [&](range r) {
      sort_key* const middle = at(r.start() + run);
      std::merge(at(r.start()), middle, middle, at(r.stop()), &merged[r.start()]);
    };
    rt.for_each(keys.size(), merge_pair, {.grain = 2 * run});
    keys.swap(merged);
  }
}

}  // namespace

std::uint32_t name_table::shard::find_or_add(std::string_view name, std::uint64_t hash) {
  std::size_t at = home(hash);
  for (; slots_[at].length != 0; at = (at + 1) & (slots_.size() - 1)) {
    const slot& taken = slots_[at];
    if (taken.hash == hash && taken.length == name.size() &&
        (name.size() <= word_bytes || this->name(taken.index) == name)) {
      return taken.index;
    }
  }
  const auto index = static_cast<std::uint32_t>(size());
  if (index == 2 * (max_vertices / shard_count)) {  // tickets would overflow
    throw load_error("there are more than " + std::to_string(max_vertices) + " vertices", 0);
  }
  slots_[at] = {hash, static_cast<std::uint32_t>(name.size()), index};
  text_ += name;
  starts_.push_back(text_.size());
  if (2 * size() > slots_.size()) grow();
  return index;
}

void name_table::shard::grow() {
  for (const slot& old : std::exchange(slots_, std::vector<slot>(2 * slots_.size()))) {
    if (old.length == 0) continue;
    std::size_t at = home(old.hash);
    while (slots_[at].length != 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = old;
  }
}

void name_table::look_up(name_pairs& batch, std::span<edge> edges) {
  if (edges.empty()) return;
  const std::size_t names = 2 * batch.size();
  batch.hashes_.resize(names);
  batch.by_shard_.resize(names);

  std::array<std::size_t, shard_count + 1> start = {};
  for (std::size_t i : range(0, names)) {
    batch.hashes_[i] = hash_of(batch.name(i));
    ++start[batch.hashes_[i] % shard_count + 1];
  }
  std::partial_sum(start.begin(), start.end(), start.begin());
  auto place = start;
  for (std::size_t i : range(0, names)) {
    batch.by_shard_[place[batch.hashes_[i] % shard_count]++] = {batch.hashes_[i], i};
  }

  // Batches set out from different shards, so that they do not queue for one lock after another.
  const std::size_t first =
      std::accumulate(batch.hashes_.begin(), batch.hashes_.end(), std::size_t{0});
  for (std::size_t turn : range(0, shard_count)) {
    constexpr std::size_t lookahead = 8;
    const std::size_t s = (first + turn) % shard_count;
    shard& table = shards_[s];
    const std::scoped_lock lock(table.mutex);
    for (std::size_t k : range(start[s], start[s + 1])) {
      if (k + lookahead < start[s + 1]) table.prefetch(batch.by_shard_[k + lookahead].hash);
      const auto [hash, i] = batch.by_shard_[k];
      (i % 2 == 0 ? edges[i / 2].from : edges[i / 2].to) =
          static_cast<vertex>(table.find_or_add(batch.name(i), hash) * shard_count + s);
    }
  }
}

vertex name_table::look_up(std::string_view name) {
  const std::uint64_t hash = hash_of(name);
  const std::size_t s = hash % shard_count;
  return static_cast<vertex>(shards_[s].find_or_add(name, hash) * shard_count + s);
}

std::size_t name_table::size() const {
  std::size_t count = 0;
  for (const shard& table : shards_) count += table.size();
  return count;
}

std::size_t name_table::bytes() const {
  std::size_t count = 0;
  for (const shard& table : shards_) count += table.bytes();
  return count;
}

name_table::numbering name_table::sort(runtime& rt) const {
  std::vector<sort_key> keys;
  keys.reserve(size());
  std::size_t fullest = 0;
  std::size_t characters = 0;
  for (std::size_t s : range(0, shard_count)) {
    fullest = std::max(fullest, shards_[s].size());
    for (std::size_t i : range(0, shards_[s].size())) {
      const std::string_view name = shards_[s].name(i);
      characters += name.size();
      keys.emplace_back(name, static_cast<vertex>(i * shard_count + s));
    }
  }
  merge_sort(rt, keys);

  std::vector<vertex> by_ticket(fullest * shard_count);
  std::vector<std::size_t> starts(keys.size() + 1);
  std::string text;
  text.reserve(characters);
  for (std::size_t v : range(0, keys.size())) {
    by_ticket[keys[v].ticket()] = static_cast<vertex>(v);
    text += keys[v].name();
    starts[v + 1] = text.size();
  }
  return {std::move(by_ticket), {vertex_words::adopt(std::move(text), std::move(starts))}};
}

}  // namespace lockstep::graph::readers
