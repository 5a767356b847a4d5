// The part of a running vertex program that depends on its types.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <lockstep/cache_line.hpp>
#include <lockstep/graph/detail/program_body.hpp>
#include <lockstep/graph/detail/program_inbox.hpp>
#include <lockstep/graph/vertex_context.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::detail::pregel {

template <class T>
concept plain_data = std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T>;

/// With the `routing_state`, all that one superstep hands to the next.
template <class Value, class Message, class Aggregate>
struct typed_state {
  numa_array<Value> values;
  numa_array<Message> posts;  ///< Meaningful only where a vertex is marked as having posted.
  Aggregate aggregate{};
};

template <class Context, class Compute>
class typed_program final : public program_body {
  using value = typename Context::value_type;
  using message = typename Context::message_type;
  using aggregate = typename Context::aggregate_type;
  using inbox = typename Context::inbox;
  static constexpr bool has_aggregate = !std::is_same_v<aggregate, graph::no_aggregate>;

 public:
  typed_program(runtime& rt, const graph::csr_graph& graph, const Compute& compute,
                const std::function<bool(const aggregate&)>& until)
      : graph_(graph),
        compute_(compute),
        until_(until),
        state_{.values = numa_array<value>(rt, graph.vertex_count()), .posts = post_slots(rt)},
        next_posts_(post_slots(rt)) {
    if constexpr (!std::is_trivially_default_constructible_v<value>) {
      rt.for_each(graph.vertex_count(), [this](range vertices) {
        std::fill_n(&state_.values[vertices.start()], vertices.size(), value{});
      });
    }
  }

  typed_state<value, message, aggregate>& state() noexcept { return state_; }

  bool combines() const noexcept override { return !std::is_same_v<inbox, listing_inbox<message>>; }
  std::size_t letter_size() const noexcept override { return sizeof(letter<message>); }

  void make_room(std::size_t tasks, std::size_t blocks, std::size_t pieces) override {
    desks_ = std::vector<desk>(tasks);
    pieces_ = decltype(pieces_)(pieces);
    if constexpr (has_aggregate) contributed_ = decltype(contributed_)(blocks);
  }

  void combine_piece(std::size_t piece, const parcel& contents) override {
    pieces_[piece] = inbox::combine(contents, state_.posts.data());
  }

  group_marks run_group(const group_order& order) override {
    desk& own = desks_[order.task];
    const mask with_mail = own.mail.fill(order, graph_.in(), state_.posts.data(), pieces_.data());
    const auto first = static_cast<vertex>(order.vertices.start());

    const aggregate aggregated = state_.aggregate;  // a copy that no store can alias
    Context self(graph_, order.superstep, state_.values.data(), next_posts_.data(), own.outbox,
                 aggregated);
    self.marks_.awake = order.awake | with_mail;
    for (mask rest = self.marks_.awake; rest != 0; rest = without_first(rest)) {
      const vertex i = first_of(rest);
      const mask bit = rest ^ without_first(rest);
      self.turn_to(first + i, bit,
                   (with_mail & bit) != 0 ? own.mail.messages(i) : std::span<message>());
      compute_(self);
    }
    if constexpr (has_aggregate) contributed_[order.block].add_all(self.contributed_);
    return self.marks_;
  }

  std::span<const std::byte> outbox(std::size_t task) const noexcept override {
    return std::as_bytes(std::span(desks_[task].outbox));
  }

  bool end_superstep(std::size_t tasks, std::span<const std::size_t> blocks) override {
    for (desk& each : std::span(desks_).first(tasks)) each.outbox.clear();
    std::swap(state_.posts, next_posts_);
    if constexpr (has_aggregate) {
      typename Context::partial_aggregate total;
      for (const std::size_t block : blocks) total.add_all(std::exchange(contributed_[block], {}));
      state_.aggregate = total.value;
    }
    return until_ && until_(state_.aggregate);
  }

 private:
  /// What one task works with.
  struct alignas(line_pair) desk {
    inbox mail;
    std::vector<letter<message>> outbox;
  };

  /// They take no memory in a program that never posts.
  numa_array<message> post_slots(runtime& rt) const {
    return {rt, graph_.vertex_count(), {.pages = page_placement::on_demand}};
  }

  const graph::csr_graph& graph_;
  const Compute& compute_;
  const std::function<bool(const aggregate&)>& until_;

  typed_state<value, message, aggregate> state_;
  numa_array<message> next_posts_;
  std::vector<desk> desks_;
  std::vector<typename inbox::partial> pieces_;
  std::vector<typename Context::partial_aggregate> contributed_;  // by block
};

}  // namespace lockstep::detail::pregel
