#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>

#include <lockstep/stall.hpp>

#include "sync/stall_reporter.hpp"

namespace lockstep::detail {

/// Reports a runtime's call that has stopped making progress. It has a thread of its own, because
/// every worker may be stuck; the thread looks four times in a timeout, and not at all when idle.
class watchdog {
 public:
  /// Both functions are called on the watchdog's thread while the work goes on.
  class subject {
   public:
    /// Changes whenever any work gets done.
    virtual std::uint64_t progress() const noexcept = 0;
    /// Who is holding things up, if anyone is.
    virtual std::optional<stall> diagnose() const = 0;

   protected:
    ~subject() = default;
  };

  /// Keeps a subject under watch for its own lifetime.
  class watch {
   public:
    watch(watchdog& dog, const subject& work) : dog_(dog) { dog_.turn_to(&work); }
    ~watch() { dog_.turn_to(nullptr); }
    watch(const watch&) = delete;
    watch& operator=(const watch&) = delete;

   private:
    watchdog& dog_;
  };

  explicit watchdog(const stall_options& options);
  ~watchdog();
  watchdog(const watchdog&) = delete;
  watchdog& operator=(const watchdog&) = delete;

 private:
  void turn_to(const subject* work);
  void patrol();

  stall_reporter stalls_;
  std::mutex mutex_;
  std::condition_variable alarm_;
  const subject* subject_ = nullptr;
  std::uint64_t turns_ = 0;
  bool is_dozing_ = false;
  bool is_dismissed_ = false;
  std::thread thread_;
};

}  // namespace lockstep::detail
