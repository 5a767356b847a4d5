#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <lockstep/buffer_collectives.hpp>
#include <lockstep/stall.hpp>

namespace lockstep {
namespace detail {
class transport;
struct process_access;
}  // namespace detail

class named_collective;
struct collective_arguments;

struct process_group_options {
  /// How long to wait for the others to join.
  std::chrono::duration<double> join_timeout = std::chrono::minutes(1);

  stall_options stall = {};

  /// For a thread that waits to join, or in one of the group's own calls. If it throws, the group
  /// fails.
  wait_callback while_waiting = {};
};

/// This process's place among several: on one machine through shared memory, or on many through
/// `mpi::join`. Pass it as `run_options::across` to spread a run's ranks over the processes, or
/// call its own collectives, in which each process is one rank. It starts no thread and needs no
/// runtime.
///
/// One thread uses it at a time. The processes make the same calls in the same order, each call is
/// a barrier, and the results have the bits that they would have in one process. If a process dies,
/// leaves or makes a different call, the others' calls throw an `error` that names it, and so do
/// all later ones. In the child of a `fork()`, calls throw `error` and destruction leaves the group
/// be.
class process_group : public buffer_collectives<process_group, void> {
 public:
  /// Joins the `size` processes of this user, on this machine, that give the same name, and returns
  /// once all have. Throws `error` if one does not come in time, if two have the same `id`, if they
  /// differ in `size` or in Lockstep's version, or if /dev/shm has no room.
  process_group(std::string_view name, std::size_t id, std::size_t size,
                const process_group_options& options = {});

  /// One that was moved from can only be assigned to or destroyed.
  process_group(process_group&&) noexcept;
  process_group& operator=(process_group&&) noexcept;
  /// Leaves, without waiting for the others.
  ~process_group();

  std::size_t id() const noexcept { return id_; }
  std::size_t size() const noexcept { return size_; }

  /// Only waits for the others.
  void barrier(call_site at = call_site::here());

  using buffer_collectives::all_reduce;
  using buffer_collectives::broadcast;

  /// For one value, as in `group`.
  template <detail::single_value T, class Operation>
  [[nodiscard]] T all_reduce(const T& value, Operation operation,
                             call_site at = call_site::here()) {
    T result = value;
    all_reduce(detail::as_buffer<Operation>(result), std::move(operation), at);
    return result;
  }
  template <detail::single_value T>
  [[nodiscard]] T broadcast(const T& value, std::size_t root, call_site at = call_site::here()) {
    T result = value;
    broadcast(std::span(&result, 1), root, at);
    return result;
  }

  /// Any collective over buffers, chosen at run time; see <lockstep/named_collective.hpp>. All the
  /// processes make the call in this form. Bad arguments throw `error`, and then it has not
  /// happened.
  void call(const named_collective& which, const collective_arguments& given,
            call_site at = call_site::here());

  /// A collective call that makes a group of each set of processes with the same colour, in the
  /// order that they have here. It may be used on another thread, and fails when this one does.
  [[nodiscard]] process_group split(std::int64_t colour, call_site at = call_site::here());

  /// Makes the calls of all the processes throw an `error` that names this one and gives the cause.
  /// Any thread may call it.
  void fail(std::string_view cause) noexcept;

  /// Only from `while_waiting`, during a call of this group: that call and whom it waits for, in
  /// the words of a stall.
  std::string describe_wait() const;

  /// The bytes of data that this process has sent since it joined, also in runs and split groups.
  std::uint64_t bytes_sent() const noexcept;

 private:
  friend buffer_collectives;
  friend detail::process_access;
  process_group(std::unique_ptr<detail::transport> wire, const process_group_options& options);

  void submit(const detail::request& asked);

  template <class Operation>
  void submit(detail::request& asked, Operation& operation) {
    asked.operation = static_cast<void*>(&operation);
    submit(asked);
  }

  struct state;
  std::size_t id_;
  std::size_t size_;
  std::unique_ptr<state> state_;
};

}  // namespace lockstep
