#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <lockstep/detail/collective_call.hpp>

namespace lockstep::detail {

/// A rank's latest collective call in one group, for errors and stall reports. Only that rank
/// writes it. Whoever has read `calls` sees the rest as of that call, or later.
class rank_record {
 public:
  static constexpr std::size_t no_root = SIZE_MAX;

  /// Returns the call's number, counted from 1.
  std::uint64_t begin(const collective_call& call, call_site site) noexcept {
    call_.store(&call, relaxed);
    file_.store(site.file, relaxed);
    line_.store(site.line, relaxed);
    return increment(calls_);
  }

  /// The same, for a call with buffers.
  std::uint64_t begin(const collective_call& call, call_site site, std::size_t count,
                      std::size_t root) noexcept {
    count_.store(count, relaxed);
    root_.store(root, relaxed);
    return begin(call, site);
  }
  std::size_t count() const noexcept { return count_.load(relaxed); }
  std::size_t root() const noexcept { return root_.load(relaxed); }

  /// Which mailboxes and arrays the rank holds. `newest` describes the last of them.
  void hold(std::size_t count, const collective_call* newest, std::size_t extent,
            std::uint64_t signature) noexcept {
    endpoints_.store(count, relaxed);
    newest_endpoint_.store(newest, relaxed);
    newest_extent_.store(extent, relaxed);
    sync_signature_.store(signature, relaxed);
  }
  std::size_t endpoints() const noexcept { return endpoints_.load(relaxed); }
  const collective_call* newest_endpoint() const noexcept { return newest_endpoint_.load(relaxed); }
  std::size_t newest_extent() const noexcept { return newest_extent_.load(relaxed); }
  /// Zero when it holds none.
  std::uint64_t sync_signature() const noexcept { return sync_signature_.load(relaxed); }

  void end_superstep() noexcept { increment(superstep_); }

  /// A group can outlive its run, and the record with it. The run calls this after its ranks end.
  void close() noexcept { is_closed_ = true; }
  bool is_closed() const noexcept { return is_closed_; }

  std::uint64_t calls() const noexcept { return calls_.load(std::memory_order_acquire); }
  std::uint64_t superstep() const noexcept { return superstep_.load(relaxed); }
  const collective_call& call() const noexcept { return *call_.load(relaxed); }
  call_site site() const noexcept {
    return call_site::here(file_.load(relaxed), line_.load(relaxed));
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  static std::uint64_t increment(std::atomic<std::uint64_t>& count) noexcept {
    const std::uint64_t next = count.load(relaxed) + 1;
    count.store(next, std::memory_order_release);  // for `calls`
    return next;
  }

  std::atomic<std::uint64_t> calls_ = 0;
  std::atomic<std::uint64_t> superstep_ = 0;
  std::atomic<const collective_call*> call_ = &sync_call;
  std::atomic<const char*> file_ = nullptr;
  std::atomic<int> line_ = 0;
  bool is_closed_ = false;
  std::atomic<std::uint64_t> sync_signature_ = 0;
  std::atomic<std::size_t> endpoints_ = 0;
  std::atomic<const collective_call*> newest_endpoint_ = nullptr;
  std::atomic<std::size_t> newest_extent_ = 0;
  std::atomic<std::size_t> count_ = 0;
  std::atomic<std::size_t> root_ = no_root;
};

}  // namespace lockstep::detail
