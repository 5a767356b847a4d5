#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <type_traits>
#include <utility>

#include <lockstep/chunking.hpp>
#include <lockstep/detail/loop_body.hpp>
#include <lockstep/detail/task_body.hpp>
#include <lockstep/function_ref.hpp>
#include <lockstep/node.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/stream.hpp>

namespace lockstep {
namespace detail {

template <class T>
concept extent = std::integral<T> || std::integral<std::decay_t<std::invoke_result_t<T&>>>;

template <extent T>
std::function<std::size_t()> extent_reader(T source) {
  return [source = std::move(source)]() mutable {
    if constexpr (std::integral<T>) {
      return static_cast<std::size_t>(source);
    } else {
      return static_cast<std::size_t>(source());
    }
  };
}

}  // namespace detail

/// A task graph that is built once and run many times. A run starts every node once, each after the
/// nodes that it was ordered after, and ends when all have finished: that is the barrier. Nodes
/// with no order between them may overlap, but need not, so none may wait for another.
///
/// Build it on one thread, between runs. Any thread may run it, and concurrent runs take turns,
/// except that a task or rank that finds it running gets an error. It keeps its runtime's workers
/// alive. Adding a node or an edge while it runs throws `error`. One that was moved from can only
/// be assigned to or destroyed.
class superstep {
 public:
  struct outcome {
    std::size_t steps = 0;   ///< How many times the graph ran.
    bool converged = false;  ///< Whether `is_done()` held after the last.
  };

  explicit superstep(runtime& rt);
  superstep(superstep&&) noexcept;
  superstep& operator=(superstep&&) noexcept;
  ~superstep();

  /// Adds a node that calls `body()` on one worker. Returns a `value_node` if the body returns a
  /// value, and otherwise a `node`.
  template <std::invocable Body>
  auto task(std::string name, Body body) {
    auto work = std::make_unique<detail::task_body<Body>>(std::move(body));
    auto& result = work->result();
    const node added = add(std::move(name), "task", detail::extent_reader(1), {}, std::move(work));
    if constexpr (detail::task_body<Body>::has_value) {
      return value_node(added, result);
    } else {
      return added;
    }
  }

  /// Adds a node that does what `runtime::for_each` does. The extent is a number, or a callable
  /// that gives one each time the node starts.
  template <detail::extent Extent, class Body>
  node for_each(std::string name, Extent extent, Body body, chunking chunks = {}) {
    return add(std::move(name), "for_each", detail::extent_reader(std::move(extent)),
               std::move(chunks), std::make_unique<detail::for_each_body<Body>>(std::move(body)));
  }

  /// Adds a node that does what `runtime::reduce` does.
  template <detail::extent Extent, class Operation, class Body,
            class Identity = detail::chunk_result<Body>>
  auto reduce(std::string name, Extent extent, Identity identity, Operation operation, Body body,
              chunking chunks = {}) -> value_node<detail::chunk_result<Body>> {
    using value = detail::chunk_result<Body>;
    auto work = std::make_unique<detail::reduce_body<value, Operation, Body>>(
        detail::as_identity<value>(std::move(identity)), std::move(operation), std::move(body));
    const auto& result = work->result();
    return {add(std::move(name), "reduce", detail::extent_reader(std::move(extent)),
                std::move(chunks), std::move(work)),
            result};
  }

  /// Adds a node that calls `body(stream&)` to queue work for a device, and that ends when the
  /// device has done it. While other nodes can run, the body and the wait are on a thread that is
  /// not a worker. Host memory that the work uses must outlive the body, since the wait follows it.
  /// A `device_error` comes out of the run with the node's name added.
  node on_device(std::string name, const device& where, std::function<void(stream&)> body);

  /// Adds a node for one `stream::copy`. Host memory must stay in place while the superstep lives.
  template <class From, class To>
    requires detail::copyable_between<From, To>
  node copy(std::string name, From&& from, To&& to) {
    static_assert(detail::outlives_call<From>, "a copy node cannot read from a temporary");
    return add_copy(std::move(name), detail::region_of(from), detail::region_of(to));
  }

  /// Adds a node for one `stream::launch`. The grid and the arguments are copied now, but for
  /// those in a `std::ref`, which are read at each run.
  template <std::convertible_to<const grid&> Grid = grid, class... Arguments>
  node launch(std::string name, const kernel& code, const Grid& size,
              const Arguments&... arguments) {
    return add_for_device(std::move(name), "launch", code.where(),
                          [=](stream& queue) { queue.launch(code, size, arguments...); });
  }

  /// Runs the graph once. When a node throws or `stop` is requested, no further chunk or node
  /// starts; the call waits for those under way and throws that exception, or `cancelled`. The
  /// graph can then run again. Throws `error` if called from one of its own nodes.
  void run(const std::stop_token& stop = {});

  /// Runs the graph until `is_done()` holds after a run, or `max_steps` times. The workers stay
  /// with this call throughout, and `is_done` counts as a task: it must not wait or start ranks.
  template <std::predicate Done>
  outcome run_until(Done is_done, std::size_t max_steps, const std::stop_token& stop = {}) {
    return repeat([&] { return static_cast<bool>(is_done()); }, max_steps, stop);
  }

  /// The graph in Graphviz's DOT language.
  std::string dot() const;

 private:
  node add(std::string name, const char* kind, std::function<std::size_t()> extent, chunking chunks,
           std::unique_ptr<detail::loop_body> body, std::string device = {});
  node add_copy(std::string name, const detail::region& from, const detail::region& to);
  node add_for_device(std::string name, const char* kind, const device& where,
                      std::function<void(stream&)> body);
  outcome repeat(function_ref<bool()> is_done, std::size_t max_steps, const std::stop_token& stop);

  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace lockstep
