#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <lockstep/graph/arc_range.hpp>
#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/graph/detail/program_body.hpp>
#include <lockstep/graph/detail/program_inbox.hpp>

namespace lockstep::detail::pregel {
template <class Context, class Compute>
class typed_program;
}  // namespace lockstep::detail::pregel

namespace lockstep::graph {

/// In place of a vertex program's combiner: a vertex sees each of its messages.
inline constexpr detail::pregel::no_combiner uncombined;

/// The aggregate of a vertex program that has none.
struct no_aggregate {};

/// What a `vertex_program` can see and do at one vertex in one superstep. Only the call that was
/// given it may use it.
template <class Value, class Message, auto Combine, class Aggregate, auto Merge>
class vertex_context {
 public:
  using value_type = Value;
  using message_type = Message;
  using aggregate_type = Aggregate;

  vertex_context(const vertex_context&) = delete;
  vertex_context& operator=(const vertex_context&) = delete;

  vertex id() const noexcept { return id_; }
  /// From 0.
  std::size_t superstep() const noexcept { return superstep_; }
  Value& value() const noexcept { return values_[id_]; }

  /// In an undirected graph, out and in are the same.
  arc_range out_arcs() const noexcept { return {graph_.out(), id_}; }
  arc_range in_arcs() const noexcept { return {graph_.in(), id_}; }
  std::uint32_t out_degree() const noexcept { return narrow(graph_.out().degree(id_)); }
  std::uint32_t in_degree() const noexcept { return narrow(graph_.in().degree(id_)); }

  /// What was sent here in the last superstep, by ascending sender and then in the order of
  /// sending. A combiner leaves at most one. They are this call's to reorder or overwrite.
  std::span<Message> messages() const noexcept { return messages_; }

  /// The combination of the messages, or `otherwise` if there were none.
  Message received_or(const Message& otherwise) const noexcept {
    static_assert(detail::pregel::is_combiner<Combine>, "without a combiner, use messages()");
    return messages_.empty() ? otherwise : messages_.front();
  }

  /// Sends to any vertex. Throws `error`, naming this vertex and superstep, if there is no such.
  void send(std::size_t to, const Message& message) {
    if (to >= graph_.vertex_count()) [[unlikely]] {
      detail::pregel::refuse_target(graph_, id_, superstep_, to);
    }
    has_sent_ = true;
    outbox_.push_back({{.to = narrow(to), .from = id_}, message});
  }

  /// These send one copy along each arc. If it is the first thing that the vertex sends in this
  /// superstep, the message is stored only once, whatever the degree.
  void send_to_out_neighbours(const Message& message) { post(message, true, false); }
  void send_to_in_neighbours(const Message& message) {
    post(message, !graph_.directed(), graph_.directed());
  }
  /// In a directed graph, a neighbour with arcs both ways gets two copies.
  void send_to_all_neighbours(const Message& message) { post(message, true, graph_.directed()); }

  /// Contributes to this superstep's aggregate, any number of times.
  void aggregate(const Aggregate& contribution) {
    static_assert(!std::is_same_v<Aggregate, no_aggregate>, "this program has no Aggregate type");
    contributed_.add(contribution);
  }
  /// The last superstep's aggregate, which is `Aggregate{}` if nothing was contributed.
  const Aggregate& aggregated() const noexcept { return aggregated_; }

  /// From the next superstep, the vertex is not called until a message wakes it.
  void halt() noexcept { marks_.awake &= ~bit_; }

 private:
  template <class, class>
  friend class detail::pregel::typed_program;
  using letter = detail::pregel::letter<Message>;
  using inbox = detail::pregel::inbox<Message, Combine>;
  using partial_aggregate = detail::pregel::fold<Aggregate, Merge>;

  vertex_context(const csr_graph& graph, std::size_t superstep, Value* values, Message* posts,
                 std::vector<letter>& outbox, const Aggregate& aggregated)
      : graph_(graph),
        superstep_(superstep),
        values_(values),
        posts_(posts),
        outbox_(outbox),
        aggregated_(aggregated) {}

  static std::uint32_t narrow(std::size_t count) noexcept {
    return static_cast<std::uint32_t>(count);
  }

  void turn_to(vertex v, detail::pregel::mask bit, std::span<Message> messages) noexcept {
    id_ = v;
    bit_ = bit;
    messages_ = messages;
    has_sent_ = false;
  }

  void post(const Message& message, bool out, bool in) {
    if (has_sent_) [[unlikely]] {
      if (out) write_to_each(outbox_, graph_.out(), id_, message);
      if (in) write_to_each(outbox_, graph_.in(), id_, message);
      return;
    }
    has_sent_ = true;
    posts_[id_] = message;
    if (out) marks_.to_out |= bit_;
    if (in) marks_.to_in |= bit_;
  }

  // Static, so that the context's address does not escape and its members can live in registers.
  [[gnu::noinline]] static void write_to_each(std::vector<letter>& outbox, const adjacency& lists,
                                              vertex from, Message message) {
    for (const vertex to : lists.neighbours(from)) outbox.push_back({{to, from}, message});
  }

  const csr_graph& graph_;
  std::size_t superstep_;
  Value* values_;
  Message* posts_;
  std::vector<letter>& outbox_;
  const Aggregate& aggregated_;

  detail::pregel::group_marks marks_;
  partial_aggregate contributed_;

  vertex id_ = 0;
  detail::pregel::mask bit_ = 0;
  std::span<Message> messages_;
  bool has_sent_ = false;
};

}  // namespace lockstep::graph
