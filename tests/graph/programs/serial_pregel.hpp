// Pregel on one thread, with a list of messages for every vertex.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <lockstep/graph/vertex_program.hpp>

namespace lockstep::test {

template <class Program>
class serial_pregel;

/// It is also the context that it gives to a program.
template <class Value, class Message, auto Combine, class Aggregate, auto Merge>
class serial_pregel<graph::vertex_program<Value, Message, Combine, Aggregate, Merge>> {
 public:
  template <class Compute>
  serial_pregel(const graph::csr_graph& graph, const Compute& compute, std::size_t max_supersteps)
      : values(graph.vertex_count()),
        graph_(graph),
        awake_(values.size(), true),
        inbox_(values.size()),
        next_inbox_(values.size()) {
    for (; !converged() && supersteps < max_supersteps; ++supersteps) {
      for (id_ = 0; id_ < values.size(); ++id_) {
        if (!awake_[id_] && inbox_[id_].empty()) continue;
        awake_[id_] = true;
        compute(*this);
        inbox_[id_].clear();
      }
      std::swap(inbox_, next_inbox_);
      total = std::exchange(next_total_, std::nullopt).value_or(Aggregate{});
    }
  }

  bool converged() const {
    return std::ranges::count(awake_, true) == 0 &&
           std::ranges::all_of(inbox_, [](const auto& list) { return list.empty(); });
  }

  graph::vertex id() const { return id_; }
  std::size_t superstep() const { return supersteps; }
  Value& value() { return values[id_]; }
  std::size_t out_degree() const { return graph_.out().degree(id_); }
  std::vector<graph::weighted_arc> out_arcs() const {
    std::vector<graph::weighted_arc> arcs;
    for (const std::size_t arc : graph_.out().arcs(id_)) {
      arcs.push_back({graph_.out().targets()[arc], graph_.out().weights()[arc]});
    }
    return arcs;
  }

  std::span<Message> messages() { return inbox_[id_]; }
  Message received_or(Message otherwise) {
    return inbox_[id_].empty() ? otherwise : inbox_[id_][0];
  }

  void send(std::size_t to, Message message) {
    std::vector<Message>& list = next_inbox_.at(to);
    if constexpr (std::is_invocable_v<decltype(Combine), Message, Message>) {
      if (!list.empty()) {
        list[0] = Combine(list[0], message);
        return;
      }
    }
    list.push_back(message);
  }
  void send_to_out_neighbours(Message message) {
    for (const graph::vertex to : graph_.out().neighbours(id_)) send(to, message);
  }
  void send_to_in_neighbours(Message message) {
    for (const graph::vertex to : graph_.in().neighbours(id_)) send(to, message);
  }
  void send_to_all_neighbours(Message message) {
    send_to_out_neighbours(message);
    if (graph_.directed()) send_to_in_neighbours(message);
  }

  void aggregate(Aggregate more) { next_total_ = next_total_ ? Merge(*next_total_, more) : more; }
  Aggregate aggregated() const { return total; }
  void halt() { awake_[id_] = false; }

  std::vector<Value> values;
  Aggregate total{};
  std::size_t supersteps = 0;

 private:
  const graph::csr_graph& graph_;
  graph::vertex id_ = 0;
  std::vector<bool> awake_;
  std::vector<std::vector<Message>> inbox_;
  std::vector<std::vector<Message>> next_inbox_;
  std::optional<Aggregate> next_total_;
};

}  // namespace lockstep::test
