// One process's part in a group whose ranks span several. It turns collectives into a transport's
// rounds, and keeps the fixed order of arithmetic: a process folds the complete subtrees that its
// own ranks make up, and only those travel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <lockstep/detail/byte_buffer.hpp>
#include <lockstep/function_ref.hpp>
#include <lockstep/range.hpp>

#include "collective/job.hpp"
#include "transport/transport.hpp"

namespace lockstep::detail {

struct quay;

/// One of the threads that carry out a call for a process's ranks. The first does all the talking,
/// and all share the work on buffers. As it stands, it is a thread that works alone.
class emissary {
 public:
  emissary(std::span<const desk> local, workspace& own, lookout& waits) noexcept
      : desks(local), room(own), watch(waits) {}
  emissary(const emissary&) = delete;
  emissary& operator=(const emissary&) = delete;
  virtual ~emissary() = default;

  /// As in `delegate`. The first meeting finds out whether this process's ranks made the same call.
  virtual bool meet() { return true; }
  virtual bool reach_out(function_ref<void()> work) { return work(), true; }

  std::span<const desk> desks;  ///< Of this process's ranks, admitted by their ids in the group.
  std::span<const std::size_t> ids_in_run;  ///< For errors, if they are not those in the group.
  workspace& room;
  lookout& watch;
  std::size_t index = 0;
  std::size_t count = 1;
  /// There is one desk, and its buffers outlive the call whatever happens. So the transport may use
  /// them directly, outside `reach_out`.
  bool owns_buffers = false;
};

/// Its calls throw what the transport throws, and `error` for counts that do not match. After any
/// exception, or a result of false, the caller fails the transport.
class gateway {
 public:
  /// `starts` has each process's first rank and then the total. Every process has a rank.
  gateway(std::unique_ptr<transport> wire, std::vector<std::size_t> starts);
  ~gateway();
  gateway(const gateway&) = delete;
  gateway& operator=(const gateway&) = delete;

  transport& wire() const noexcept { return *wire_; }
  std::size_t id() const noexcept { return wire_->about().id; }
  std::size_t processes() const noexcept { return starts_.size() - 1; }
  std::size_t total() const noexcept { return starts_.back(); }
  range ranks_of(std::size_t process) const noexcept {
    return {starts_[process], starts_[process + 1]};
  }
  range own_ranks() const noexcept { return ranks_of(id()); }
  std::size_t process_of(std::size_t rank) const noexcept;

  /// A barrier, which also compares signatures.
  void meet(std::uint64_t signature, lookout& watch);

  /// Every emissary calls it. `pattern::none` is an all-reduce. Returns false if `self` does.
  bool collect(emissary& self, const terms& agreed);

  /// A barrier at which `out[p]` becomes process p's `in[id()]`, whose length it need not know.
  /// Both have an entry for each process, and this one's own are left alone.
  void exchange(std::uint64_t signature, std::span<const std::span<const std::byte>> out,
                std::span<byte_buffer> in, lookout& watch);

 private:
  std::unique_ptr<transport> wire_;
  std::vector<std::size_t> starts_;
  std::unique_ptr<quay> quay_;
};

}  // namespace lockstep::detail
