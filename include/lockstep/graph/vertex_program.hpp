#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/graph/delivery.hpp>
#include <lockstep/graph/detail/typed_program.hpp>
#include <lockstep/graph/vertex_context.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/operations.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {

/// An algorithm written from one vertex's point of view, as in Malewicz et al., "Pregel", 2010.
///
///     using components = vertex_program<vertex, vertex, lockstep::min>;
///     const auto found = components::run(rt, g, [](components::context& self) {
///       const vertex least = self.received_or(self.id());
///       if (self.superstep() == 0 || least < self.value()) {
///         self.value() = least;
///         self.send_to_all_neighbours(least);
///       }
///       self.halt();
///     });
///
/// Each vertex keeps a `Value` and sends `Message`s. `Combine`, unless it is `uncombined`, makes
/// one message of all those for a vertex. `Merge` makes one `Aggregate` of all that the vertices
/// contribute in a superstep; for several aggregators, use a struct.
///
/// The types are plain data. The operations are associative and need not commute: they see their
/// operands in the order of the vertices that they came from, bracketed in a way that the workers
/// and the delivery do not change. So every result has the same bits, also in floating point.
template <class Value, class Message, auto Combine = uncombined, class Aggregate = no_aggregate,
          auto Merge = sum>
struct vertex_program {
  static_assert(detail::pregel::plain_data<Value> && detail::pregel::plain_data<Message> &&
                    detail::pregel::plain_data<Aggregate>,
                "values, messages and aggregates are trivially copyable and default-constructible");

  using context = vertex_context<Value, Message, Combine, Aggregate, Merge>;

  struct options {
    std::optional<std::size_t> max_supersteps = {};
    /// Ends the run if it holds for a superstep's aggregate. The calling thread asks it after each.
    std::function<bool(const Aggregate&)> until = {};
    /// A request makes `run` throw `cancelled`, without finishing the superstep.
    std::stop_token stop = {};
    graph::delivery delivery = graph::delivery::automatic;
  };

  struct result {
    numa_array<Value> values;
    Aggregate aggregate{};  ///< Of the last superstep.
    std::size_t supersteps = 0;
    bool converged = false;  ///< False if it was `max_supersteps` that ended the run.
  };

  /// Runs supersteps until every vertex has halted and no message is on its way. A superstep calls
  /// `compute(context&)` for each vertex that has not halted or has a message, on several workers
  /// at once. All vertices start awake, with `Value{}`.
  ///
  /// Any thread may call this. If `compute` throws, the exception of the least such vertex comes
  /// out here as itself, and the runtime stays usable.
  template <class Compute>
  static result run(runtime& rt, const csr_graph& graph, const Compute& compute,
                    const options& how = {}) {
    static_assert(std::is_invocable_v<const Compute&, context&>,
                  "a vertex program takes its context&, and cannot be `mutable` because several "
                  "workers call it at once");
    detail::pregel::typed_program<context, Compute> program(rt, graph, compute, how.until);
    const detail::pregel::outcome end = detail::pregel::run_supersteps(
        rt, graph, program,
        {.max_supersteps = how.max_supersteps, .stop = how.stop, .delivery = how.delivery});
    return {.values = std::move(program.state().values),
            .aggregate = program.state().aggregate,
            .supersteps = end.supersteps,
            .converged = end.converged};
  }
};

}  // namespace lockstep::graph
