// Turns a group's parcels into the messages that its vertices see.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/graph/detail/program_body.hpp>
#include <lockstep/graph/detail/program_pull.hpp>

namespace lockstep::detail::pregel {

struct no_combiner {};

template <auto Combine>
inline constexpr bool is_combiner = !std::is_same_v<std::decay_t<decltype(Combine)>, no_combiner>;

/// A left fold that starts from its first operand, so that no operation needs an identity.
template <class T, auto Operation>
struct fold {
  T value{};
  bool started = false;

  void add(const T& next) {
    value = started ? static_cast<T>(Operation(value, next)) : next;
    started = true;
  }
  void add_all(const fold& later) {
    if (later.started) add(later.value);
  }
};

/// Calls `visit(message)` by ascending sender, and then in the order of sending.
template <class Message, class Visit>
void unpack(const parcel& contents, const Message* posts, Visit visit) {
  const std::span letters(reinterpret_cast<const letter<Message>*>(contents.letters.data()),
                          contents.letters.size() / sizeof(letter<Message>));
  auto poster = contents.posters.begin();
  const auto end = contents.posters.end();
  for (const letter<Message>& each : letters) {
    for (; poster != end && *poster <= each.envelope.from; ++poster) visit(posts[*poster]);
    visit(each.message);
  }
  for (; poster != end; ++poster) visit(posts[*poster]);
}

/// One message for each vertex of a group, or none.
template <class Message, auto Combine>
class combining_inbox {
  using pull = pull_kernel<Message, Combine>;

 public:
  using partial = fold<Message, Combine>;

  static partial combine(const parcel& contents, const Message* posts) {
    if (contents.letters.empty() && !contents.posters.empty()) {
      return {.value = pull::row(contents.posters, posts), .started = true};
    }
    partial total;
    unpack(contents, posts, [&total](const Message& message) { total.add(message); });
    return total;
  }

  /// Returns the vertices that have a message.
  mask fill(const group_order& order, const graph::adjacency& in, const Message* posts,
            const partial* pieces) {
    if (order.reads_every_arc) return pull::every_arc(order.vertices, in, posts, slots_.data());
    mask filled = 0;
    for (mask rest = order.with_parcel; rest != 0; rest = without_first(rest)) {
      const vertex i = first_of(rest);
      partial total = combine(order.parcels[i], posts);
      for (const std::size_t piece : order.parcels[i].pieces) total.add_all(pieces[piece]);
      slots_[i] = total.value;
      filled |= total.started ? bit_of(i) : 0;
    }
    return filled;
  }

  std::span<Message> messages(vertex i) noexcept { return {&slots_[i], 1}; }

 private:
  std::array<Message, group_size> slots_{};
};

/// All the messages of each vertex of a group.
template <class Message>
class listing_inbox {
 public:
  struct partial {};  // without a combiner, a hub cannot be cut into pieces

  static partial combine(const parcel&, const Message*) noexcept { return {}; }

  /// Returns the vertices that have a message.
  mask fill(const group_order& order, const graph::adjacency&, const Message* posts,
            const partial*) {
    std::size_t count = 0;
    for (mask rest = order.with_parcel; rest != 0; rest = without_first(rest)) {
      const parcel& contents = order.parcels[first_of(rest)];
      count += contents.posters.size() + contents.letters.size() / sizeof(letter<Message>);
    }
    if (count > capacity_) {
      store_ = std::make_unique_for_overwrite<Message[]>(2 * count);
      capacity_ = 2 * count;
    }

    Message* next = store_.get();
    for (mask rest = order.with_parcel; rest != 0; rest = without_first(rest)) {
      const vertex i = first_of(rest);
      Message* const first = next;
      unpack(order.parcels[i], posts, [&next](const Message& message) { *next++ = message; });
      lists_[i] = {first, next};
    }
    return order.with_parcel;
  }

  std::span<Message> messages(vertex i) noexcept { return lists_[i]; }

 private:
  std::unique_ptr<Message[]> store_;  // not a vector, which would pack a `bool`
  std::size_t capacity_ = 0;
  std::array<std::span<Message>, group_size> lists_;
};

template <class Message, auto Combine>
using inbox = std::conditional_t<is_combiner<Combine>, combining_inbox<Message, Combine>,
                                 listing_inbox<Message>>;

}  // namespace lockstep::detail::pregel
